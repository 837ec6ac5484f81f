# One job on each local GPU: snakemake --profile workflow/profiles/gpu --cores 16 tables --config scale=paper
# It takes every visible GPU. CUDA_VISIBLE_DEVICES chooses among them.
__use_yte__: true
__definitions__:
  - from mongeflow.experiments.gpus import visible_gpus
resources:
  gpu: ?visible_gpus()
set-resources:
  train: {gpu: 1}
  sample: {gpu: 1}
# Threads for the coupling, which runs beside the GPU.
set-threads:
  train: 3
