"""Where chains begin."""

import math
from concurrent.futures import Executor

import numpy as np

from netmc_studio.compiled.chain import LEVEL
from netmc_studio.compiled.prior_draws import draw_from_prior
from netmc_studio.model import Group, Network
from netmc_studio.sampling.batches import Batches
from netmc_studio.sampling.chains import Problem
from netmc_studio.sampling.layout import Layout
from netmc_studio.sampling.sampler import Sampler, Task

Start = str | float

# The sigmas wait, or they would shrink to fit weights that have not yet found the data. Stepsizes
# span two decades, so that some suit any problem.
RUN_IN = "repeat 25 sample-noise heatbath hybrid 20:4 0.1:-2"


def key_from(seed: np.random.SeedSequence) -> int:
    return int(seed.generate_state(1, np.uint64).view(np.int64)[0])


def begin_chains(
    batches: Batches,
    start: Start,
    seeds: list[np.random.SeedSequence],
    keys: list[int],
    executor: Executor | None,
) -> tuple[np.ndarray, int] | None:
    """Each chain's state before its first iteration, and the gradients spent; None if halted.
    The momentum follows from the chain's key, so coupled chains share it."""
    layout = batches.problem.layout
    states = [_first_state(batches.sampler(), start, seed) for seed in seeds]
    gradient_count = 0
    if _needs_run_in(batches.problem, start):
        pairs = zip(states, seeds, strict=True)
        tasks = [Task(RUN_IN, state, key_from(seed), 0, 1) for state, seed in pairs]
        if (results := batches.perform(tasks, executor)) is None:
            return None
        states = [result.state for result in results]
        gradient_count = sum(result.gradient_count for result in results)
    for state, key in zip(states, keys, strict=True):
        state[layout.momentum] = np.random.default_rng(key % 2**64).normal(size=layout.n_weights)
    return np.stack(states), gradient_count


def _needs_run_in(problem: Problem, start: Start) -> bool:
    return start == "warm" and problem.cases.n_rows > 0


def _first_state(sampler: Sampler, start: Start, seed: np.random.SeedSequence) -> np.ndarray:
    problem, layout = sampler.problem, sampler.problem.layout
    random = np.random.default_rng(seed)
    if _needs_run_in(problem, start):
        state = _dispersed_state(problem, random)
    elif isinstance(start, str):
        sampler.state = layout.resting_state()
        sampler.chain.random = key_from(seed)
        draw_from_prior(sampler.chain)
        state = sampler.state
    else:
        state = _state_with_sigmas(layout, dict.fromkeys(layout.weight_slices, start))
    state[LEVEL] = len(problem.schedule) - 1
    return state


def _state_with_sigmas(layout: Layout, sigmas: dict[str, float]) -> np.ndarray:
    """Only free sigmas take these values."""
    state = layout.resting_state()
    precisions = state[layout.precisions]
    for group in layout.model.network.groups:
        if group.prior.alphas[0] < math.inf:
            precisions[layout.tops[group.name]] = sigmas[group.name] ** -2
        if min(group.prior.alphas[0], group.unit_alpha) < math.inf:
            precisions[layout.units[group.name]] = sigmas[group.name] ** -2
    return state


def _dispersed_state(problem: Problem, random: np.random.Generator) -> np.ndarray:
    layout, network = problem.layout, problem.model.network
    lively = {g.name: _lively_sigma(problem, network, g) for g in network.groups}
    sigmas = {}
    for group in network.groups:
        # A firm prior keeps its sigma near the width, and a vague one has no say.
        say = 1 - 1 / (1 + (group.prior.alphas[0] / 8) ** 2)
        centre = group.width**say * lively[group.name] ** (1 - say)
        sigmas[group.name] = centre * math.exp(0.4 * (1 - say) * random.normal())
    state = _state_with_sigmas(layout, sigmas)
    for name, weights in layout.unpack(state[layout.weights]).items():
        own = state[layout.precisions][layout.units[name]] ** -0.5
        spread = np.minimum(own[:, None] if weights.ndim == 2 else own, lively[name])
        weights[:] = spread * random.normal(size=weights.shape)
    return state


def _lively_sigma(problem: Problem, network: Network, group: Group) -> float:
    """A size of weight at which units are neither idle nor saturated."""
    if group.source is None:
        return 0.7
    squares = float(group.shape[0])
    if group.source == 0:
        cases = problem.cases
        squares = cases.input_squares[list(group.source_units)].sum() / cases.n_cases or squares
    return min(max(squares, 1e-20), 1e20) ** -0.5
