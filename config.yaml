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
