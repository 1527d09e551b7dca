"""Each likelihood on one tile: minus its log, and the derivative in the outputs (the deltas)."""

import math

from netmc_studio.compiled.functions import exp, log
from netmc_studio.compiled.network import BINARY, CLASS, REAL, Pass
from netmc_studio.compiled.routines import helper, routine
from netmc_studio.compiled.structs import Floats, shifted
from netmc_studio.compiled.vectors import (
    LANES,
    at_least,
    at_most,
    first_lanes,
    floats,
    fused,
    lane_sum,
    load,
    store,
)


@helper
def _gaussian(outputs: Floats, targets: Floats, deltas: Floats, n: int, precision: float) -> float:
    """τ r² / 2"""
    total = floats(0.0)
    for case in range(0, n, LANES):
        residual = first_lanes(load(outputs, case) - load(targets, case), n - case)
        store(deltas, case, residual * precision)
        total = fused(residual, residual, total)
    return 0.5 * precision * lane_sum(total)


@helper
def _student(
    outputs: Floats, targets: Floats, deltas: Floats, n: int, net: Pass, j: int, scoring: int
) -> float:
    """(ν + 1)/2 · log(1 + τ r² / ν)"""
    tail = net.noise_tail
    ratio = net.noise_precisions[j] / tail
    total = floats(0.0)
    for case in range(0, n, LANES):
        residual = first_lanes(load(outputs, case) - load(targets, case), n - case)
        spread = fused(residual * ratio, residual, 1.0)
        store(deltas, case, residual * (ratio * (tail + 1)) / spread)
        if scoring:
            total += log(spread)
    return 0.5 * (tail + 1) * lane_sum(total)


@helper
def _logistic(outputs: Floats, targets: Floats, deltas: Floats, n: int, scoring: int) -> float:
    """log(1 + e^u), where u is the output for a 0 and minus the output for a 1."""
    total = floats(0.0)
    for case in range(0, n, LANES):
        sign = fused(load(targets, case), -2.0, 1.0)
        against = load(outputs, case) * sign
        capped = at_most(against, 30.0)
        odds = exp(capped)
        store(deltas, case, first_lanes(sign * odds / (odds + 1.0), n - case))
        if scoring:
            total += first_lanes(log(odds + 1.0) + (against - capped), n - case)
    return lane_sum(total)


@helper
def _softmax(
    outputs: Floats, targets: Floats, deltas: Floats, n: int, net: Pass, scoring: int
) -> float:
    """log Σ e^o − o of the true class"""
    classes, row, stride = net.layers[net.n_layers - 1].n_units, net.row_length, net.case_stride
    total = floats(0.0)
    for case in range(0, n, LANES):
        largest = load(outputs, case)
        for j in range(1, classes):
            largest = at_least(largest, load(outputs, j * row + case))
        normaliser = chosen = floats(0.0)
        for j in range(classes):
            output = load(outputs, j * row + case) - largest
            chosen = fused(output, load(targets, j * stride + case), chosen)
            odds = exp(output)
            normaliser += odds
            store(deltas, j * row + case, odds)
        share = 1.0 / normaliser
        for j in range(classes):
            error = load(deltas, j * row + case) * share - load(targets, j * stride + case)
            store(deltas, j * row + case, first_lanes(error, n - case))
        if scoring:
            total += first_lanes(log(normaliser) - chosen, n - case)
    return lane_sum(total)


@helper
def _hazard(outputs: Floats, events: Floats, exposures: Floats, deltas: Floats, n: int) -> float:
    """exposure · e^o − event · o"""
    total = floats(0.0)
    for case in range(0, n, LANES):
        output, event = load(outputs, case), load(events, case)
        # exp saturates, so the excess is charged too, or a huge output would pay for itself.
        expected = exp(output) * load(exposures, case) * at_least(output - 79.0, 1.0)
        store(deltas, case, first_lanes(expected - event, n - case))
        total += first_lanes(expected - event * output, n - case)
    return lane_sum(total)


@routine
def misfit(net: Pass, first: int, n: int, scoring: int) -> float:
    """Set the output deltas for n cases. If `scoring`, the result is minus their log likelihood,
    less the noise's normalising constant."""
    top = net.layers[net.n_layers - 1]
    outputs, deltas = shifted(net.values, top.row), shifted(net.deltas, top.row)
    targets = shifted(net.targets, first)
    if net.likelihood == CLASS:
        return _softmax(outputs, targets, deltas, n, net, scoring)
    total = 0.0
    for j in range(top.n_units):
        if net.likelihood == BINARY:
            total += _logistic(outputs, targets, deltas, n, scoring)
        elif net.likelihood != REAL:
            total += _hazard(outputs, targets, shifted(targets, net.case_stride), deltas, n)
        elif net.noise_tail == math.inf:
            total += _gaussian(outputs, targets, deltas, n, net.noise_precisions[j])
        else:
            total += _student(outputs, targets, deltas, n, net, j, scoring)
        outputs, deltas = shifted(outputs, net.row_length), shifted(deltas, net.row_length)
        targets = shifted(targets, net.case_stride)
    return total


@routine
def log_peak(tail: float) -> float:
    """The log density at zero of a Student-t of unit width; Gaussian if `tail` is infinite."""
    if tail == math.inf:
        return -0.5 * math.log(2 * math.pi)
    return math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - 0.5 * math.log(tail * math.pi)


@routine
def student_log_likelihood(net: Pass, j: int) -> float:
    """Of output j under the present noise, from the outputs that the last pass kept."""
    unused = shifted(net.deltas, net.layers[net.n_layers - 1].row)
    total = net.n_cases * (log_peak(net.noise_tail) + 0.5 * math.log(net.noise_precisions[j]))
    for first in range(0, net.n_cases, net.tile):
        at, n = j * net.case_stride + first, min(net.tile, net.n_cases - first)
        total -= _student(shifted(net.outputs, at), shifted(net.targets, at), unused, n, net, j, 1)
    return total
