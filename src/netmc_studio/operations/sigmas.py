"""Gibbs and random-grid updates of the hyperparameters.

Every precision τ has a conditional density ∝ τ^(power − 1) · exp(−rate·τ − inverse_rate/τ).
A lower-level one, which sets the width of Gaussian values, has no inverse rate.
"""

import math

from netmc_studio.compiled.chain import NOISE_TAIL, Adjustments, Chain, Group, Step
from netmc_studio.compiled.energy import moved, refresh
from netmc_studio.compiled.journal import CONDITIONAL, note
from netmc_studio.compiled.network import OUTPUTS
from netmc_studio.compiled.passes import pass_over_cases
from netmc_studio.compiled.prior_draws import bounded
from netmc_studio.compiled.proposals import accepts, choose_stepsize, grid_point
from netmc_studio.compiled.random import gamma, inverse_gaussian
from netmc_studio.compiled.routines import helper, routine
from netmc_studio.compiled.structs import Doubles, shifted
from netmc_studio.operations.declaration import Argument, Operation
from netmc_studio.operations.general import retracing
from netmc_studio.operations.heavy_noise import move_heavy_noise

LOWER, UPPER, GRID = 1, 2, 4
HYPER, NOISE = 8, 16


@routine
def _update(
    chain: Chain, step: Step, how: int, index: int, power: float, rate: float, inverse_rate: float
) -> None:
    before = chain.precisions[index]
    grid = step.values[0] if how == GRID else 0.0
    if how == GRID:
        choose_stepsize(chain, step, grid, 0.0)
        proposed = math.exp(grid_point(chain, math.log(before), grid))
        change = rate * (proposed - before) + inverse_rate * (1 / proposed - 1 / before)
        change -= power * math.log(proposed / before)
        after = proposed if accepts(chain, step, change) else before
    elif inverse_rate:
        after = proposed = inverse_gaussian(chain, power, rate, inverse_rate)
    else:
        after = proposed = gamma(chain, power) / rate
    if not math.isnan(after):
        chain.precisions[index] = bounded(after)
    details = float(index), power, rate, inverse_rate, before, proposed, after, grid
    note(chain, step, CONDITIONAL, details)


@routine
def _row_total(chain: Chain, group: Group, values: Doubles, row: int, beta: float) -> float:
    """The adjusted sum of squares of a row of Gaussian values. For Student-t values, the sum of
    their implicit precisions, drawn so that it is the t density itself that is tempered."""
    floor, total = group.tail / chain.precisions[group.top + 1 + row], 0.0
    for j in range(group.columns if beta else 0):
        value = values[row * group.columns + j]
        square = value * value * group.adjustments[j]
        if group.tail == math.inf:
            total += beta * square
        else:
            total += 2 * gamma(chain, beta * (group.tail + 1) / 2) / (floor + square)
    return total


@routine
def _update_bottom(
    chain: Chain, step: Step, levels: int, group: Group, values: Doubles, beta: float
) -> None:
    """The precisions just above the values: those of the rows, or else the top one."""
    has_units = group.unit_alpha < math.inf
    how = levels & LOWER if group.tail == math.inf else levels & (UPPER | GRID)
    alpha = group.unit_alpha if has_units else group.top_alpha
    if not how or alpha == math.inf:
        return
    mean = chain.precisions[group.top] if has_units else group.mean_precision
    rows_each = 1 if has_units else group.rows
    count = beta * rows_each * group.columns
    for first in range(0, group.rows, rows_each):
        total = 0.0
        for row in range(first, first + rows_each):
            total += _row_total(chain, group, values, row, beta)
        index, rate = group.top + (first + 1 if has_units else 0), alpha / mean / 2
        if group.tail == math.inf:
            _update(chain, step, how, index, (alpha + count) / 2, rate + total / 2, 0.0)
        else:
            power = (alpha - count * group.tail) / 2
            _update(chain, step, how, index, power, rate, group.tail * total / 2)
    for row in range(0 if has_units else group.rows):
        chain.precisions[group.top + 1 + row] = chain.precisions[group.top]


@routine
def _update_group(
    chain: Chain, step: Step, levels: int, group: Group, values: Doubles, beta: float
) -> None:
    upper = levels & (UPPER | GRID)
    if not retracing(chain):
        _update_bottom(chain, step, levels, group, values, beta)
    if upper and max(group.unit_alpha, group.top_alpha) < math.inf:
        total = 0.0
        for row in range(group.rows):
            total += chain.precisions[group.top + 1 + row]
        power = (group.top_alpha - group.rows * group.unit_alpha) / 2
        rate = group.top_alpha / group.mean_precision / 2
        _update(chain, step, upper, group.top, power, rate, group.unit_alpha * total / 2)
    if retracing(chain):
        _update_bottom(chain, step, levels, group, values, beta)


@helper
def _update_adjustments(chain: Chain, step: Step, layer: Adjustments) -> None:
    for j in range(layer.groups[0].columns):
        count, total = 0, 0.0
        for index in range(layer.n_groups):
            group = layer.groups[index]
            count += group.rows
            for row in range(group.rows):
                weight = chain.weights[group.first + row * group.columns + j]
                precision = chain.precisions[group.top + 1 + row]
                if group.tail < math.inf:
                    rate = (group.tail / precision + weight * weight * group.adjustments[j]) / 2
                    precision = gamma(chain, (group.tail + 1) / 2) / rate
                total += precision * weight * weight
        power, rate = (layer.alpha + count) / 2, (layer.alpha + total) / 2
        _update(chain, step, LOWER, layer.first + j, power, rate, 0.0)


@helper
def _update_noise(chain: Chain, step: Step, levels: int) -> None:
    net, noise = chain.net, chain.noise
    if chain.beta and (chain.learns_tail or min(noise.top_alpha, noise.unit_alpha) < math.inf):
        pass_over_cases(net, chain.weights, 0, net.n_cases, OUTPUTS)
        for j in range(noise.rows):
            outputs = shifted(net.outputs, j * net.case_stride)
            targets = shifted(net.targets, j * net.case_stride)
            residuals = shifted(chain.residuals, j * net.n_cases)
            for case in range(net.n_cases):
                residuals[case] = outputs[case] - targets[case]
    for turn in range(2):
        if turn == retracing(chain):
            noise.tail = chain.state[NOISE_TAIL]
            _update_group(chain, step, levels, noise, chain.residuals, chain.beta)
        elif chain.state[NOISE_TAIL] < math.inf and levels & (UPPER | GRID):
            move_heavy_noise(chain, levels & UPPER)
    moved(chain)


@routine
def update_sigmas(chain: Chain, step: Step) -> None:
    levels = step.variant
    for turn in range(2 if levels & HYPER else 0):
        if turn == retracing(chain):
            for index in range(chain.n_groups):
                group = chain.groups[index]
                _update_group(chain, step, levels, group, shifted(chain.weights, group.first), 1.0)
        elif levels & LOWER:
            for index in range(chain.n_adjusted):
                _update_adjustments(chain, step, chain.adjusted[index])
    if levels & NOISE and chain.noise.rows:
        _update_noise(chain, step, levels)
    refresh(chain)


_GRID_STEP = Argument(
    "step", "Half the grid's spacing, in log precision.", 0.1, low=1e-12, high=100
)
_OUT_OF_STEP = (
    "drawing an upper-level sigma takes a varying count of random numbers. "
    "Use sample-lower-sigmas and rgrid-upper-sigmas"
)
_METHODS = [
    ("sample", LOWER | UPPER, "Draws {}, given the weights (Gibbs sampling)."),
    ("sample-lower", LOWER, "Draws {} at the lowest level: those that set Gaussian widths."),
    ("sample-upper", UPPER, "Draws {} at upper levels: those above other sigmas or heavy tails."),
    ("rgrid-upper", GRID, "Moves {} at upper levels by random-grid Metropolis."),
]
_SUBJECTS = [
    ("sigmas", HYPER | NOISE, "all sigmas"),
    ("hyper", HYPER, "the weights' sigmas"),
    ("noise", NOISE, "the noise sigmas"),
]

OPERATIONS = tuple(
    Operation(
        f"{method}-{subject}",
        summary.format(words),
        update_sigmas,
        (_GRID_STEP,) if levels == GRID else (),
        aliases=("rgrid--upper-hyper",) if levels | parts == GRID | HYPER else (),
        family="Sigmas",
        rejects=levels == GRID,
        changes=frozenset(
            f"{level}-{part}"
            for level, level_bits in [("lower", LOWER), ("upper", UPPER | GRID)]
            for part, part_bit in [("hyper", HYPER), ("noise", NOISE)]
            if levels & level_bits and parts & part_bit
        ),
        uncoupled=_OUT_OF_STEP if levels & UPPER else "",
        variant=levels | parts,
    )
    for method, levels, summary in _METHODS
    for subject, parts, words in _SUBJECTS
)
