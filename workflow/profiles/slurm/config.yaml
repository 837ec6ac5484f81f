# snakemake --profile workflow/profiles/slurm tables --config scale=paper
# It needs the `slurm` extra. Add your cluster's slurm_account and slurm_partition to default-resources.
executor: slurm
jobs: 50
latency-wait: 60
# A training job that meets its time limit, or is cancelled, is submitted again and resumes from its checkpoint.
retries: 10
keep-going: true

# mem_mb is the host's memory, and runtime is in minutes. Both fit the paper's scale.
default-resources: {mem_mb: 2000, runtime: 20}
set-resources:
  prepare: {mem_mb: 3000, runtime: 30}
  train: {mem_mb: 8000, runtime: 720, gpu: 1}
  sample: {mem_mb: 6000, runtime: 720, gpu: 1}
  score: {mem_mb: 3000, runtime: 60}
  measure: {mem_mb: 8000, runtime: 60, gpu: 1}
  estimate: {mem_mb: 8000, runtime: 60, gpu: 1}
set-threads:
  train: 4
  measure: 1
  estimate: 1
