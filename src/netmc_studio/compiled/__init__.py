"""Numba code: the pass over the cases, and what every update is built from."""
