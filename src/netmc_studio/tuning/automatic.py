"""`auto`: an ordinary sequence, rewritten at fixed iterations during warm-up and then frozen."""

from dataclasses import dataclass, replace

import numpy as np

from netmc_studio.model import Model
from netmc_studio.operations.presets import PRESETS
from netmc_studio.sampling.chains import Problem
from netmc_studio.sampling.sampler import parsed
from netmc_studio.tuning.stepsizes import adjusted

STAGE_ENDS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100)


@dataclass(frozen=True)
class Tuning:
    """`retunes_at` is None once frozen. The fields are plain values, so a run file can hold them."""

    updates: str
    began_at: int
    retunes_at: int | None
    frozen_at: int

    @classmethod
    def begin(cls, model: Model, n_cases: int, coupled: bool, iteration: int) -> "Tuning":
        if coupled:
            updates = next(preset.updates for preset in PRESETS if preset.coupled)
            return cls(updates, iteration, None, iteration)
        updates = "repeat 10 sample-sigmas heatbath 0.9 hybrid 50:5 0.1:-0.5 negate"
        return cls(updates, iteration, iteration + STAGE_ENDS[0], iteration + STAGE_ENDS[-1])

    def retuned(self, problem: Problem, tallies: np.ndarray, states: np.ndarray | None) -> "Tuning":
        ends = (self.began_at + end for end in STAGE_ENDS)
        following = next((end for end in ends if end > (self.retunes_at or 0)), None)
        updates = str(adjusted(parsed(self.updates), tallies))
        return replace(self, updates=updates, retunes_at=following)
