# Every rule, for real, on tiny data with tiny networks. Its numbers mean nothing.
scale: smoke
runtime: {compile: never}
data: {rings: 64, sbm_per_class: 20, molecules: 150}
costs: {pairs: 20, repeats: 2, gm_efforts: [3], reference_effort: 200}

experiments:
  rings:
    model: &tiny {widths: [16, 8, 16], feed_forward: [16, 8, 16], layers: 1}
    training: {epochs: 15}
    sampling: {steps: [4], count: 16}
  sbm:
    extra_couplings: [gm+out]
    seeds: [0]
    model: *tiny
    training: {epochs: 8, batch: 16}
    sampling: {steps: [5, 25], count: 20, repeats: 2}
  qm9:
    couplings: [random, gw+out]
    extra_couplings: []
    model: *tiny
    training: {epochs: 8, batch: 16, rate: 0.02}
    sampling: {steps: [5, 25], count: 30}
  zinc:
    model: *tiny
    training: {epochs: 3, batch: 8}
    sampling: {count: 20}
  qm9_long:
    training: {epochs: 6, fine_tuning: {epochs: 1}}
    sampling: {steps: [25], count: 30}
  zinc_long:
    model: *tiny
    training: {epochs: 3, batch: 4, accumulation: 2, fine_tuning: {epochs: 0.5}}
    sampling: {count: 20}
  zinc_rrwp:
    training: {epochs: 2}
  qm9_few_step:
    model: &tiny_belief {widths: [16, 8], feed_forward: [16, 8], layers: 1}
    training: {epochs: 8, batch: 16}
    sampling: {steps: [1, 5], count: 30, repeats: 1}
  zinc_few_step:
    model: *tiny_belief
    training: {epochs: 3, batch: 8, pool: 16}
  sbm_few_step:
    seeds: [0]
    training: {epochs: 8}
    sampling: {count: 20, repeats: 2}
  sbm_short:
    sampling: {repeats: 2}
  qm9_short:
    sampling: {count: 30}
  zinc_short:
    couplings: [dfs+out, random]
    model: *tiny_belief
    training: {epochs: 1, batch: 8}
    sampling: {count: 20}
  zinc_short_small_pool:
    training: {pool: 8}
