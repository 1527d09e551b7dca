"""Each integrator as the kicks (changes of momentum) and drifts (of position) in one step.

The two- and four-stage methods are those of McLachlan and Atela, "The accuracy of symplectic
integrators" (1992), as FBM's manual describes them.
"""

import math

from netmc_studio.compiled.trajectories import DRIFT
from netmc_studio.operations.sequence import Trajectory

Stage = tuple[int, float]  # DRIFT or the subset of cases that kicks; the length

_OPT4_KICKS = (0.1344961992774311, -0.2248198030794208, 0.7563200005156683, 0.3340036032863214)
_OPT4_DRIFTS = (0.5153528374311229, -0.0857820194129736, 0.4415830236164665, 0.1288461583653842)


def stages(trajectory: Trajectory) -> list[Stage]:
    if trajectory.method == "leapfrog":
        return _leapfrog(trajectory.approximations, trajectory.first)
    if trajectory.method == "opt4":
        pairs = list(zip(_OPT4_KICKS, _OPT4_DRIFTS, strict=True))
    else:
        a2 = 1 - math.sqrt(0.5) if trajectory.a2 is None else trajectory.a2
        b2 = 0.5 / (1 - a2)
        pairs = [(1 - b2, 1 - a2), (b2, a2)]
    kinds = (0, DRIFT) if trajectory.first == "p" else (DRIFT, 0)
    forward = [stage for pair in pairs for stage in zip(kinds, pair, strict=True)]
    if trajectory.order == "sym":
        return [(kind, length / 2) for kind, length in forward + forward[::-1]]
    return forward[::-1] if trajectory.order == "rev" else forward


def _leapfrog(subsets: int, first: str) -> list[Stage]:
    length = 1 / subsets
    cycle = [stage for subset in range(subsets) for stage in [(subset, length), (DRIFT, length)]]
    if first == "p":
        return [(0, length / 2), *cycle[1:], (0, length / 2)]
    return [(DRIFT, length / 2), *cycle[:-1], (DRIFT, length / 2)]
