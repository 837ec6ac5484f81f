# The default scale. workflow/scales/NAME.yaml is laid over it by `--config scale=NAME`.
# docs/workflow.md explains every key.
scale: default
score_on: test
checkpoint_seconds: 60
runtime: {device: auto, precision: auto, compile: auto}

data:
  seed: 0
  rings: 4000
  sbm_per_class: 2000
  molecules: null
  qm9_test_list: null

# Your own data. `snakemake --cores 8 own_data` writes results/tables/own_NAME.md for each entry NAME, such as
#   datasets:
#     mine: {path: data/mine.csv, training_steps: 3000}
datasets: {}

costs:
  pairs: 300
  repeats: 30
  batches: {sbm: 16, qm9: 64, zinc: 32}
  gm_efforts: [3, 10, 100, 1000]
  reference_effort: 5000

experiments:
  rings:
    dataset: rings
    couplings: [random, gw, gw+out]
    seeds: [0]
    model: {source: rings, widths: [32, 16, 32], feed_forward: [64, 32, 64], layers: 2, heads: 4,
            time_embedding: 16, input_shift: 0.25}
    # At a rate of 0.01 the network never learns to move nodes sideways, under any coupling.
    training: {epochs: 44, batch: 16, rate: 0.0015, warm_up: 0.03}
    sampling: {steps: [40], count: 200, repeats: 1}

  sbm:
    dataset: sbm
    couplings: [random, minibatch_ot, flb, flb+out, gw, gw+out]
    extra_couplings: [degree, gm, gm+out]
    seeds: [0, 1, 2]
    model: {source: uniform, widths: [32, 16, 32], feed_forward: [64, 32, 64], layers: 5, heads: 4,
            time_embedding: 16, input_shift: 0.5, input_scale: 4}
    training: {epochs: 8, batch: 16, rate: 0.005, warm_up: 0.03}
    sampling: {steps: [5, 25, 125], count: 100, repeats: 5}

  sbm_conditional:
    like: sbm
    dataset: sbm_conditional
    couplings: [random, flb, flb+out, gw, gw+out]
    extra_couplings: []
    training: {epochs: 6}

  qm9:
    dataset: qm9
    couplings: [random, minibatch_ot, gw, gw+out]
    extra_couplings: [gm+out]
    seeds: [0]
    model: {source: gaussian, widths: [64, 32, 32], feed_forward: [128, 64, 64], layers: 5, heads: 4,
            time_embedding: 16, input_scale: 2}
    training: {epochs: 4, batch: 64, rate: 0.005, warm_up: 0.03}
    sampling: {steps: [5, 25, 125], count: 3000, repeats: 1}

  zinc:
    like: qm9
    dataset: zinc
    model: &narrow {widths: [32, 16, 32], feed_forward: [64, 32, 64], layers: 6}
    training: {epochs: 0.8, batch: 16}
    sampling: {count: 1000}

  # GW-CatFlow
  qm9_long:
    like: qm9
    couplings: [gw]
    extra_couplings: []
    model: {rrwp: 12, structural_statistics: true, self_conditioning: true}
    training: {epochs: 6, input_noise: 0.5, fine_tuning: {epochs: 0.3}}
    sampling: {steps: [25, 100, 500], count: 1500}

  zinc_long:
    like: qm9_long
    dataset: zinc
    model: {<<: *narrow, rrwp: 20}
    training: {epochs: 0.45, batch: 16, bond_weight: 5, fine_tuning: {epochs: 0.03}}
    sampling: {count: 400}

  # The ablation: each row adds one setting to the row before it.
  zinc_rrwp:
    like: zinc
    couplings: [gw]
    extra_couplings: []
    model: {rrwp: 20}
    training: {epochs: 0.2}
    sampling: {steps: [25]}
  zinc_input_noise: {like: zinc_rrwp, training: {input_noise: 0.5}}
  zinc_self_conditioning: {like: zinc_input_noise, model: {self_conditioning: true}}
  zinc_bond_weight: {like: zinc_self_conditioning, training: {bond_weight: 5}}

  # The few-step recipe
  qm9_few_step:
    dataset: qm9
    couplings: [gm+out]
    seeds: [0]
    model: {network: belief, source: gaussian, widths: [96, 16], feed_forward: [192, 32], layers: 6, heads: 4,
            time_embedding: 16, walks: true}
    training: {epochs: 15, batch: 128, optimiser: muon, rate: 0.006, warm_up: 0.01, weight_decay: 0.04, clip: 0.01,
               ema: 0.99, loss: joint, horizon: 0.65, pool: 16, node_weight: 6}
    solver: {horizon: 0.6, extrapolation: 0.8, gain: 1.3}
    sampling: {steps: [1, 2, 5, 25], count: 10000, repeats: 3}

  zinc_few_step:
    like: qm9_few_step
    dataset: zinc
    couplings: [dfs+out]
    model: {widths: [128, 16], feed_forward: [256, 32], layers: 8, positions: true}
    training: {epochs: 5.5, batch: 64, rate: 0.004, pool: 512, node_weight: 24}
    solver: {gain: 1.7}

  sbm_few_step:
    like: qm9_few_step
    dataset: sbm
    seeds: [0, 1, 2]
    model: {source: centred, input_shift: 0.5, input_scale: 4}
    training: {epochs: 40, batch: 64, horizon: 1, node_weight: 1}
    solver: {horizon: 1, extrapolation: 0.5, gain: 1}
    sampling: {count: 100, repeats: 5}

  # Its ablation, on a short budget: the couplings, and then one change at a time.
  sbm_short:
    like: sbm_few_step
    couplings: [gm+out, random]
    seeds: [0]
    training: {epochs: 8}
    sampling: {steps: [2, 5], repeats: 20}
  qm9_short:
    like: qm9_few_step
    couplings: [gm+out, random]
    training: {epochs: 1}
    sampling: {steps: [2, 5], count: 3000, repeats: 1}
  zinc_short:
    like: zinc_few_step
    couplings: [dfs+out, dfs, random]
    model: {widths: [96, 16], feed_forward: [192, 32], layers: 6}
    training: {epochs: 0.2, batch: 32, rate: 0.006}
    sampling: {steps: [5], count: 1500, repeats: 1}
  zinc_short_gm:
    {like: zinc_short, couplings: [gm+out], model: {positions: false}, training: {pool: 8, node_weight: 6}}
  zinc_short_small_pool: {like: zinc_short, couplings: [dfs+out], training: {pool: 32}}
  zinc_short_xey:
    like: zinc_short_gm
    model: {network: xey, widths: [32, 16, 32], feed_forward: [64, 32, 64], walks: false, input_scale: 2}
  zinc_short_no_walks: {like: zinc_short, couplings: [dfs+out], model: {walks: false}}
  zinc_short_adamw: {like: zinc_short, couplings: [dfs+out], training: {optimiser: adamw}}
  zinc_short_mean_loss: {like: zinc_short, couplings: [dfs+out], training: {loss: means}}
  zinc_short_all_times: {like: zinc_short, couplings: [dfs+out], training: {horizon: 1}, solver: {horizon: 1}}
  zinc_short_no_extrapolation: {like: zinc_short, couplings: [dfs+out], model_of: zinc_short, solver: {extrapolation: 0}}
  zinc_short_no_gain: {like: zinc_short, couplings: [dfs+out], model_of: zinc_short, solver: {gain: 1}}
