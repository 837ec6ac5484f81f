# Snakemake reads this profile by itself, and looks for it only here, beside the Snakefile.
rerun-incomplete: true
# The default scheduler solves an integer program before every job, which takes longer than many of them.
scheduler: greedy
