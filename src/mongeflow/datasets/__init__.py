"""Data sets: their storage, the synthetic families and molecules."""
