"""Numba kernels. They trust their input: `alignment.problem` has checked it."""
