"""A record of what happens inside an iteration, kept only when someone asks for it.

A row holds the block's number, the kind of entry, its details and the weights.
"""

from netmc_studio.compiled.chain import Chain, Step
from netmc_studio.compiled.routines import helper
from netmc_studio.compiled.structs import shifted

FINISHED, POINT, CHOICE, CONDITIONAL = range(4)
DETAILS = {
    FINISHED: ("proposals", "rejections", "energy"),
    POINT: ("direction", "energy", "kinetic_energy"),
    CHOICE: ("accepted", "window", "offset", "jump", "energy_change"),
    # The density of log τ is exp(power·log τ − rate·τ − inverse_rate/τ).
    CONDITIONAL: ("index", "power", "rate", "inverse_rate", "before", "proposed", "after", "grid"),
}
HEADER = 2 + max(map(len, DETAILS.values()))


@helper
def note(chain: Chain, step: Step, kind: int, details: tuple[float, ...]) -> None:
    if chain.journal_rows < chain.journal_room:
        row = shifted(chain.journal, chain.journal_rows * (HEADER + chain.n_weights))
        chain.journal_rows += 1
        row[0], row[1] = step.number, kind
        for k in range(len(details)):
            row[2 + k] = details[k]
        for k in range(chain.n_weights):
            row[HEADER + k] = chain.weights[k]
