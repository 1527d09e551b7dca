"""One correction of a sequence's stepsizes, from how often each block's moves were accepted."""

import math

import numpy as np
from scipy.special import ndtri

from netmc_studio.operations.sequence import Block, Sequence
from netmc_studio.sampling.statistics import OperationStats, operation_stats

_STEP_ARGUMENTS = ("factor", "step")
DYNAMIC_TARGET, RANDOM_WALK_TARGET = 0.85, 0.35
LARGEST_CHANGE = 4.0
STEP_LIMITS = (1e-12, 100.0)


def step_argument(block: Block) -> str | None:
    """The name of the block's stepsize, if it has one that its rejections can tune."""
    named = (name for name in _STEP_ARGUMENTS if name in block.named_values)
    return next(named, None) if block.operation.rejects else None


def adjusted(sequence: Sequence, tallies: np.ndarray, gain: float = 1.0) -> Sequence:
    for path, stats in operation_stats(sequence, tallies).items():
        block = sequence[path]
        if (name := step_argument(block)) and stats.proposals:
            size = abs(block[name]) * _correction(block, stats) ** gain
            size = float(f"{min(max(size, STEP_LIMITS[0]), STEP_LIMITS[1]):.3g}")
            block = block.with_values(**{name: math.copysign(size, block[name])})
            sequence = sequence.replace(path, block)
    return sequence


def _correction(block: Block, stats: OperationStats) -> float:
    """Acceptance is about 2Φ(−c·εᵖ), with p = 2 for a trajectory and 1 for a random walk."""
    dynamic = block.operation.needs_momentum
    target = DYNAMIC_TARGET if dynamic else RANDOM_WALK_TARGET
    acceptance = min(max(stats.acceptance, 1e-6), 1 - 1e-6)
    correction = (ndtri(target / 2) / ndtri(acceptance / 2)) ** (0.5 if dynamic else 1)
    return min(max(correction, 1 / LARGEST_CHANGE), LARGEST_CHANGE)
