# Snakemake reads this profile by itself.
rerun-incomplete: true
# The default scheduler solves an integer program before every job, which takes longer than many of them.
scheduler: greedy
