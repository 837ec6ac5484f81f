"""`train`, `sample` and `evaluate`: what the command line and the functions of the same names run."""
