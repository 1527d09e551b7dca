"""Markov chain updates: their declarations, their kernels, and sequences of them as text."""
