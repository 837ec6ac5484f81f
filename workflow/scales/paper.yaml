# The paper's settings: days of GPU time. `make estimate SCALE=paper` says how long they take on your machine.
scale: paper

data:
  rings: 4000
  sbm_per_class: 2000
  molecules: null
  # A path works too. The file's checksum is verified either way.
  qm9_test_list: https://raw.githubusercontent.com/harryjo97/GDSS/24cc490e0c5b39cbd265fda33ab2bc8b528d4454/data/valid_idx_qm9.json

costs:
  pairs: 300
  batches: {sbm: 16, qm9: 64, zinc: 32}

experiments:
  rings:
    model: &network
      {widths: [128, 64, 128], feed_forward: [256, 128, 256], layers: 6, heads: 8, time_embedding: 32,
       input_shift: 0, input_scale: 1}
    training: &optimiser
      {epochs: 200, batch: 16, rate: 2.0e-4, warm_up: 0, weight_decay: 1.0e-4, clip: 1, ema: 0.999}
    sampling: {steps: [100]}

  sbm:
    seeds: [0, 1, 2]
    model: *network
    training: {<<: *optimiser, epochs: 1000, batch: 16}
    sampling: {steps: [5, 25, 125], count: 100, repeats: 5}

  sbm_conditional:
    training: {epochs: 1000}

  qm9:
    seeds: [0]
    model: &molecular {<<: *network, time_embedding: 64}
    training: {<<: *optimiser, epochs: 100, batch: 64}
    sampling: {steps: [5, 25, 125], count: 10000, repeats: 3}

  zinc:
    model: *molecular
    training: {<<: *optimiser, epochs: 100, batch: 32}
    sampling: {count: 10000, repeats: 3}

  qm9_long:
    model: {widths: [256, 64, 64], feed_forward: [256, 128, 128], layers: 9, rrwp: 12}
    training:
      {epochs: 1000, batch: 1024, input_noise: 0.5, fine_tuning: {epochs: 50, rate: 5.0e-5, dropout: 0.1}}
    sampling: {steps: [500], count: 10000, repeats: 3}

  zinc_long:
    model: {widths: [256, 64, 128], feed_forward: [256, 128, 256], layers: 12, rrwp: 20}
    training: {<<: *optimiser, epochs: 300, batch: 128, accumulation: 2, bond_weight: 5, fine_tuning: {epochs: 30}}
    sampling: {count: 10000, repeats: 3}

  zinc_rrwp:
    training: {epochs: 100}
    sampling: {steps: [25]}
