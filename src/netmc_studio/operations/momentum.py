"""Updates of the momentum alone."""

import math

from netmc_studio.compiled.chain import Chain, Step
from netmc_studio.compiled.energy import kinetic_energy
from netmc_studio.compiled.proposals import scale_momentum
from netmc_studio.compiled.random import gamma, normal
from netmc_studio.compiled.routines import routine
from netmc_studio.operations.declaration import Argument, Operation

LARGEST = 1e100  # so that the kinetic energy stays finite


@routine
def mix_momentum(chain: Chain, decay: float) -> None:
    """p ← decay·p + √(1 − decay²)·noise"""
    spread = math.sqrt(1 - decay * decay)
    for k in range(chain.n_weights):
        chain.momentum[k] = decay * chain.momentum[k] + spread * normal(chain)


@routine
def heatbath(chain: Chain, step: Step) -> None:
    mix_momentum(chain, step.values[0])


@routine
def radial_heatbath(chain: Chain, step: Step) -> None:
    factor = math.sqrt(gamma(chain, chain.n_weights / 2) / kinetic_energy(chain))
    if factor < math.inf:
        scale_momentum(chain, factor)
    else:  # a momentum of zero has no direction to keep
        mix_momentum(chain, 0.0)


@routine
def negate(chain: Chain, step: Step) -> None:
    scale_momentum(chain, -1.0)


@routine
def overwrite_momentum(chain: Chain, step: Step) -> None:
    for k in range(chain.n_weights):
        value = step.values[0] * (chain.momentum[k] if step.variant else 1.0)
        chain.momentum[k] = min(max(value, -LARGEST), LARGEST)


_DECAY = Argument("decay", "The share of the old momentum that is kept.", 0, low=-1, high=1)
_MULTIPLIER = Argument("multiplier", "What each momentum is multiplied by.", example=0.9)
_VALUE = Argument("value", "What each momentum becomes.", example=1)

OPERATIONS = tuple(
    Operation(
        name,
        summary,
        kernel,
        arguments,
        family="Momentum",
        exact=kernel is not overwrite_momentum,
        changes=frozenset({"momentum"}),
        variant=name == "multiply-momentum",
    )
    for name, kernel, arguments, summary in [
        ("heatbath", heatbath, (_DECAY,), "Draws new momentum, or mixes some into the old."),
        (
            "radial-heatbath",
            radial_heatbath,
            (),
            "Draws a new size for the momentum, and keeps its direction.",
        ),
        ("negate", negate, (), "Reverses the momentum, so that an accepted trajectory carries on."),
        (
            "multiply-momentum",
            overwrite_momentum,
            (_MULTIPLIER,),
            "Scales the momentum, for tests.",
        ),
        ("set-momentum", overwrite_momentum, (_VALUE,), "Sets the momentum, for tests."),
    ]
)
