"""Hamiltonian dynamics, by whichever integrator the sequence names."""

import math

from netmc_studio.compiled.chain import N_SAVED_POINTS, Chain, Step
from netmc_studio.compiled.energy import (
    energy,
    energy_slope,
    ensure,
    halted,
    moved,
    refresh,
    sigma_energy,
)
from netmc_studio.compiled.journal import POINT, note
from netmc_studio.compiled.network import GRADIENT, LIKELIHOOD
from netmc_studio.compiled.passes import pass_over_cases
from netmc_studio.compiled.proposals import restore_point, save_point
from netmc_studio.compiled.random import random_index
from netmc_studio.compiled.routines import helper, routine
from netmc_studio.compiled.sigma_dynamics import drift_sigmas, kick_sigmas
from netmc_studio.compiled.vectors import LANES, doubles, fused, lane_sum, load, store

DRIFT = -1


@routine
def order_subsets(chain: Chain, shuffled: int) -> None:
    """Choose the order in which a trajectory uses the subsets of cases. Call before `integrate`."""
    order = chain.subset_order
    for k in range(chain.n_subsets):
        other = random_index(chain, k + 1) if shuffled and k else k
        order[k] = order[other]
        order[other] = k


@helper
def _data_gradient(chain: Chain, subset: int, wanted: int) -> float:
    """Make the pass that a kick needs, and return the factor for its gradient."""
    if chain.beta and chain.n_subsets == 1:
        ensure(chain, wanted)
    elif chain.beta:
        n, part = chain.net.n_cases, chain.subset_order[subset]
        first, last = n * part // chain.n_subsets, n * (part + 1) // chain.n_subsets
        pass_over_cases(chain.net, chain.weights, first, last, GRADIENT)
        chain.known &= ~GRADIENT
    return chain.beta * chain.n_subsets


@routine
def _kick_and_drift(chain: Chain, kick: float, subset: int, drift: float) -> None:
    # Only the last kick has no drift after it, and the energy is wanted there.
    wanted = GRADIENT if drift else GRADIENT | LIKELIHOOD
    data_scale = _data_gradient(chain, subset, wanted) if kick else 0.0
    weights, momentum, stepsizes = chain.weights, chain.momentum, chain.stepsizes
    for k in range(0, chain.n_padded, LANES):
        stepsize = load(stepsizes, k)
        pushed = fused(energy_slope(chain, k, data_scale), stepsize * -kick, load(momentum, k))
        store(momentum, k, pushed)
        store(weights, k, fused(pushed, stepsize * drift, load(weights, k)))
    if drift:
        moved(chain)


@routine
def _note_point(chain: Chain, step: Step, kick: float, subset: int, direction: int) -> None:
    """Record the state as it would be after the waiting kick, and leave it as it is."""
    data_scale = _data_gradient(chain, subset, GRADIENT)
    squares = doubles(0.0)
    for k in range(0, chain.n_padded, LANES):
        push = energy_slope(chain, k, data_scale) * load(chain.stepsizes, k) * kick
        momentum = load(chain.momentum, k) - push
        squares = fused(momentum, momentum, squares)
    potential = energy(chain) + (sigma_energy(chain) if chain.joint else 0.0)
    note(chain, step, POINT, (float(direction), potential, lane_sum(squares) / 2))


@routine
def _integrate_jointly(chain: Chain, step: Step, steps: int, direction: int) -> None:
    """Leapfrog, with the sigmas' drift between the two halves of the weights'."""
    length = direction * chain.stepsize
    kick = length / 2
    for _ in range(steps):
        kick_sigmas(chain, kick, GRADIENT)
        _kick_and_drift(chain, kick, 0, length / 2)
        drift_sigmas(chain, length)
        _kick_and_drift(chain, 0.0, 0, length / 2)
        kick = length
        if chain.journal_room:
            refresh(chain)
            save_point(chain, N_SAVED_POINTS - 1)
            kick_sigmas(chain, length / 2, GRADIENT)
            _note_point(chain, step, length / 2, 0, direction)
            restore_point(chain, N_SAVED_POINTS - 1)
        if halted(chain) or not abs(chain.weights[0]) < math.inf:
            return
    kick_sigmas(chain, length / 2, GRADIENT | LIKELIHOOD)
    _kick_and_drift(chain, length / 2, 0, 0.0)
    refresh(chain)


@routine
def integrate(chain: Chain, step: Step, steps: int) -> None:
    """Take that many steps, backwards if negative. Stops early once the weights overflow."""
    direction = 1 if steps > 0 else -1
    kick, subset = 0.0, 0
    if chain.journal_room:
        _note_point(chain, step, kick, subset, 0)
    if chain.joint:
        _integrate_jointly(chain, step, abs(steps), direction)
        return
    for _ in range(abs(steps)):
        for count in range(chain.n_stages):
            stage = count if direction > 0 else chain.n_stages - 1 - count
            length = direction * chain.stepsize * chain.stage_lengths[stage]
            if chain.stage_subsets[stage] == DRIFT:
                _kick_and_drift(chain, kick, subset, length)
                kick = 0.0
            else:
                kick, subset = kick + length, chain.stage_subsets[stage]
        if chain.journal_room:
            _note_point(chain, step, kick, subset, direction)
        if halted(chain) or not abs(chain.weights[0]) < math.inf:
            return
    if kick:
        _kick_and_drift(chain, kick, subset, 0.0)
