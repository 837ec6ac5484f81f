# From the repository's root: micromamba create --file environment.yml
# conda-forge has no Snakemake, so pip installs the project and all that it needs.
name: mongeflow
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
