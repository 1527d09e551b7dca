"""Operations that only arrange others."""

from netmc_studio.compiled.chain import Chain, Step
from netmc_studio.compiled.energy import halted
from netmc_studio.compiled.iterations import run_body
from netmc_studio.compiled.routines import routine
from netmc_studio.operations.declaration import Argument, Operation


@routine
def repeat(chain: Chain, step: Step) -> None:
    for _ in range(int(step.values[0])):
        if not halted(chain):
            run_body(chain, step, 0)


OPERATIONS = (
    Operation(
        "repeat",
        "Runs the blocks inside it several times.",
        repeat,
        (Argument("times", "How many times.", whole=True, low=1, example=10),),
        family="General",
        has_body=True,
    ),
)
