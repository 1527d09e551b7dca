"""HMC on the weights and their sigmas together. `compiled.sigma_dynamics` has the equations."""

from netmc_studio.compiled.chain import Chain, Step
from netmc_studio.compiled.proposals import choose_stepsize
from netmc_studio.compiled.random import normal
from netmc_studio.compiled.routines import routine
from netmc_studio.operations.declaration import STEPSIZE, Operation
from netmc_studio.operations.hybrid import _JUMP, _WINDOW, STEPS, _check_lengths, _windowed


@routine
def joint_hybrid(chain: Chain, step: Step) -> None:
    values = step.values
    steps, window, jump = int(values[0]), int(values[1]), int(values[2])
    choose_stepsize(chain, step, values[3], values[4])
    for index in range(chain.n_groups):
        group = chain.groups[index]
        for k in range(group.top, group.top + 1 + group.rows):
            chain.sigma_momentum[k] = normal(chain)
    subsets = chain.n_subsets
    chain.joint, chain.jacobian, chain.n_subsets = 1, 0.0, 1
    _windowed(chain, step, steps // jump, window, jump, 1.0)
    chain.joint, chain.n_subsets = 0, subsets


OPERATIONS = (
    Operation(
        "joint-hybrid",
        "HMC on the weights and their sigmas together, with stepsizes that follow the sigmas.",
        joint_hybrid,
        (STEPS, _WINDOW, _JUMP, *STEPSIZE),
        family="Dynamics",
        rejects=True,
        changes=frozenset({"weights"}),
        needs_momentum=True,
        check=_check_lengths,
    ),
)
