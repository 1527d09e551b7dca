"""What most updates share: a stepsize, saved points to return to, and the decision to accept."""

import math

from netmc_studio.compiled.chain import (
    ACCEPTANCE,
    ENERGY_CHANGE,
    PROPOSALS,
    REJECTIONS,
    STEPSIZE_DRAWS,
    STEPSIZE_SUM,
    Chain,
    Step,
)
from netmc_studio.compiled.energy import refresh
from netmc_studio.compiled.network import GRADIENT
from netmc_studio.compiled.random import gamma, uniform
from netmc_studio.compiled.routines import helper, routine
from netmc_studio.compiled.structs import Doubles, shifted
from netmc_studio.compiled.vectors import LANES, load, store

LARGEST_RECORDED_CHANGE = 1000.0


@routine
def choose_stepsize(chain: Chain, step: Step, factor: float, alpha: float) -> None:
    """Set `chain.stepsize` and `chain.stepsizes` from the arguments `factor[:alpha]`."""
    chain.stepsizes = chain.default_stepsizes if factor > 0 else chain.unit_stepsizes
    chain.stepsize = abs(factor)
    if alpha > 0:
        chain.stepsize /= math.sqrt(max(gamma(chain, alpha / 2) / (alpha / 2), 1e-100))
    elif alpha < 0:
        chain.stepsize *= 10 ** (max(alpha, -100.0) * (uniform(chain) - 0.5))
    step.tally[STEPSIZE_DRAWS] += 1
    step.tally[STEPSIZE_SUM] += chain.stepsize


@routine
def count_proposal(chain: Chain, step: Step, change: float, accepted: int) -> None:
    change = max(change, -LARGEST_RECORDED_CHANGE) if change < math.inf else math.inf
    chain.energy_change = min(change, LARGEST_RECORDED_CHANGE)
    chain.proposals += 1
    chain.rejections += 1 - accepted
    step.tally[PROPOSALS] += 1
    step.tally[REJECTIONS] += 1 - accepted
    step.tally[ACCEPTANCE] += math.exp(min(0.0, -change))
    step.tally[ENERGY_CHANGE] += chain.energy_change


@routine
def accepts(chain: Chain, step: Step, change: float) -> int:
    """Metropolis's decision on a change in energy, counted. NaN is a rejection."""
    accepted = int(uniform(chain) < math.exp(-change))
    count_proposal(chain, step, change, accepted)
    return accepted


@helper
def grid_point(chain: Chain, x: float, half_width: float) -> float:
    """The centre of x's cell in a random grid. Coupled chains in one cell get one point."""
    shift = uniform(chain) - 0.5
    return 2 * half_width * (shift + (x / (2 * half_width) - shift + 0.5) // 1)


@helper
def copy(source: Doubles, target: Doubles, n_padded: int) -> None:
    for k in range(0, n_padded, LANES):
        store(target, k, load(source, k))


@helper
def scratch(chain: Chain, number: int) -> Doubles:
    """One of N_SCRATCH arrays with an entry per weight, free for an update to use."""
    return shifted(chain.scratch, number * chain.n_padded)


@routine
def save_point(chain: Chain, slot: int) -> None:
    """Keep the weights and momentum, with what is known of them, in one of N_SAVED_POINTS slots."""
    n = chain.n_padded
    point = shifted(chain.saved_points, slot * chain.point_size)
    copy(chain.weights, point, 2 * n)
    if chain.known & GRADIENT:
        copy(chain.net.gradient, shifted(point, 2 * n), n)
    point[3 * n], point[3 * n + 1] = chain.known, chain.log_likelihood
    if chain.joint:
        point[3 * n + 2] = chain.jacobian
        copy(chain.state, shifted(point, 3 * n + LANES), chain.n_head)
        copy(chain.sigma_momentum, shifted(point, 3 * n + LANES + chain.n_head), chain.n_head)


@routine
def restore_point(chain: Chain, slot: int) -> None:
    n = chain.n_padded
    point = shifted(chain.saved_points, slot * chain.point_size)
    chain.known, chain.log_likelihood = int(point[3 * n]), point[3 * n + 1]
    copy(point, chain.weights, 2 * n)
    if chain.known & GRADIENT:
        copy(shifted(point, 2 * n), chain.net.gradient, n)
    if chain.joint:
        chain.jacobian = point[3 * n + 2]
        copy(shifted(point, 3 * n + LANES), chain.state, chain.n_head)
        copy(shifted(point, 3 * n + LANES + chain.n_head), chain.sigma_momentum, chain.n_head)
        refresh(chain)


@helper
def scale_momentum(chain: Chain, factor: float) -> None:
    for k in range(0, chain.n_padded, LANES):
        store(chain.momentum, k, load(chain.momentum, k) * factor)
