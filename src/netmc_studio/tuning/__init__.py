"""Choosing stepsizes: for the automatic sampler, and for a sequence made by hand."""

from netmc_studio.tuning.automatic import Tuning
from netmc_studio.tuning.by_hand import tune_stepsizes

__all__ = ["Tuning", "tune_stepsizes"]
