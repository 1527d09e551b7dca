"""Updates of the momentum alone."""

import math

from netmc_studio.compiled.chain import Chain, Step
from netmc_studio.compiled.proposals import scale_momentum
from netmc_studio.compiled.random import normal
from netmc_studio.compiled.routines import routine
from netmc_studio.operations.declaration import Argument, Operation


@routine
def heatbath(chain: Chain, step: Step) -> None:
    """p ← decay·p + √(1 − decay²)·noise"""
    decay = step.values[0]
    spread = math.sqrt(1 - decay * decay)
    for k in range(chain.n_weights):
        chain.momentum[k] = decay * chain.momentum[k] + spread * normal(chain)


@routine
def negate(chain: Chain, step: Step) -> None:
    scale_momentum(chain, -1.0)


_DECAY = Argument("decay", "The share of the old momentum that is kept.", 0, low=-1, high=1)
_MOMENTUM = frozenset({"momentum"})

OPERATIONS = (
    Operation(
        "heatbath",
        "Draws new momentum, or mixes some into the old.",
        heatbath,
        (_DECAY,),
        family="Momentum",
        changes=_MOMENTUM,
    ),
    Operation(
        "negate",
        "Reverses the momentum, so that an accepted trajectory carries on.",
        negate,
        family="Momentum",
        changes=_MOMENTUM,
    ),
)
