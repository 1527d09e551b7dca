"""Moves along the tempering schedule: simulated tempering, tempered transitions, and annealing."""

import math

from netmc_studio.compiled.chain import DIRECTION, LEVEL, LOG_WEIGHT, Chain, Step
from netmc_studio.compiled.energy import halted, log_likelihood, moved, refresh
from netmc_studio.compiled.iterations import run_body
from netmc_studio.compiled.prior_draws import draw_from_prior
from netmc_studio.compiled.proposals import accepts, copy, count_proposal
from netmc_studio.compiled.random import uniform
from netmc_studio.compiled.routines import helper, routine
from netmc_studio.operations.declaration import Operation
from netmc_studio.operations.general import RETRACING
from netmc_studio.operations.momentum import mix_momentum


@helper
def _gain(chain: Chain, rise: float) -> float:
    """How much the log density grows when β does, even where the likelihood is zero."""
    return rise * log_likelihood(chain) if rise else 0.0


@routine
def _go_to(chain: Chain, level: int) -> float:
    """Returns the gain in log density."""
    gain = _gain(chain, chain.betas[level] - chain.beta)
    chain.state[LEVEL] = level
    refresh(chain)
    return gain


@routine
def simulated_tempering(chain: Chain, step: Step) -> None:
    level = int(chain.state[LEVEL])
    other = level + int(chain.state[DIRECTION])
    if not 0 <= other < chain.n_levels:
        count_proposal(chain, step, math.inf, 0)
        return
    gain = _gain(chain, chain.betas[other] - chain.beta)
    if accepts(chain, step, chain.biases[other] - chain.biases[level] - gain):
        _go_to(chain, other)
        chain.state[DIRECTION] = -chain.state[DIRECTION]


@routine
def turn(chain: Chain, step: Step) -> None:
    if not step.variant or uniform(chain) < 0.5:
        chain.state[DIRECTION] = -chain.state[DIRECTION]


@routine
def tempered_transition(chain: Chain, step: Step) -> None:
    """Run the body at each hotter level in turn, then retrace those steps (Neal, 1996)."""
    home, direction, gain = int(chain.state[LEVEL]), chain.state[DIRECTION], 0.0
    own_stream = chain.random  # the blocks inside start streams of their own
    copy(chain.state, step.saved_state, chain.n_state)
    for count in range(2 * home):
        if halted(chain):
            return
        returning = count >= home
        chain.state[DIRECTION] = RETRACING if returning else direction
        gain += _go_to(chain, count - home if returning else home - 1 - count)
        run_body(chain, step, returning)
    gain += _go_to(chain, home)
    chain.state[DIRECTION], chain.random = direction, own_stream
    if not accepts(chain, step, -gain):
        copy(step.saved_state, chain.state, chain.n_state)
        moved(chain)
        refresh(chain)


@routine
def anneal(chain: Chain, step: Step) -> None:
    """One step of annealed importance sampling (Neal, 2001). After β = 1 a new run begins."""
    level = int(chain.state[LEVEL]) + 1
    if level < chain.n_levels:
        chain.state[LOG_WEIGHT] += _go_to(chain, level)
    else:
        chain.state[LEVEL] = 0
        draw_from_prior(chain)
        mix_momentum(chain, 0.0)
        chain.state[LOG_WEIGHT] = _gain(chain, chain.beta)


OPERATIONS = tuple(
    Operation(
        name,
        summary,
        kernel,
        family="Tempering",
        has_body=kernel is tempered_transition,
        rejects=kernel in (simulated_tempering, tempered_transition),
        changes=frozenset({"temperature"} if kernel is not tempered_transition else ()),
        needs_schedule=True,
        variant=name == "rand-dir",
    )
    for name, kernel, summary in [
        (
            "sim-temp",
            simulated_tempering,
            "Proposes the next temperature in the present direction.",
        ),
        ("rand-dir", turn, "Picks the direction of sim-temp at random."),
        ("neg-dir", turn, "Reverses the direction of sim-temp, so that an accepted move goes on."),
        (
            "temp-trans",
            tempered_transition,
            "Runs its blocks at each hotter temperature and back, then accepts or rejects it all.",
        ),
        (
            "AIS",
            anneal,
            "Annealed importance sampling: cools by one step, and after β = 1 restarts from the "
            "prior. Draws carry weights.",
        ),
    ]
)
