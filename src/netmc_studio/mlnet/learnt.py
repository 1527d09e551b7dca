"""What a kernel network has learnt, as one value that any thread may read."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from netmc_studio.analysis.outcomes import Outcomes
from netmc_studio.analysis.scores import scores_of
from netmc_studio.mlnet.cycles import RECORDED
from netmc_studio.mlnet.engine import log_densities
from netmc_studio.mlnet.rates import Rates
from netmc_studio.mlnet.samples import Samples

COLUMNS = (*RECORDED, "alphap", "alphas", "batch", "enabled")
MAX_CYCLES = 5_000_000


@dataclass(frozen=True, eq=False)
class Learnt:
    """`state` is as in `Engine`. The first `cycles` rows of `room` are the history."""

    samples: Samples
    state: np.ndarray
    cycles: int = 0
    room: np.ndarray = field(default_factory=lambda: np.empty((0, len(COLUMNS))))

    @property
    def centres(self) -> np.ndarray:
        return self.state[:, 0, :, :-1]

    @property
    def variances(self) -> np.ndarray:
        return self.state[:, 0, :, -1]

    @property
    def records(self) -> np.ndarray:
        return self.room[: self.cycles]

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes.of_data(self.samples.data, "class")

    def after(
        self, samples: Samples, state: np.ndarray, records: np.ndarray, rates: Rates
    ) -> "Learnt":
        cycles, room = self.cycles + len(records), self.room
        if cycles > len(room):
            room = np.empty((min(2 * cycles, MAX_CYCLES), len(COLUMNS)))
            room[: self.cycles] = self.records
        added = room[self.cycles : cycles]
        added[:, : len(RECORDED)] = records
        added[:, len(RECORDED) :] = rates.alphap, rates.alphas, rates.batch, samples.n_enabled
        return replace(self, samples=samples, state=state, cycles=cycles, room=room)

    def history(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.records, columns=COLUMNS, copy=True)
        frame.insert(0, "cycle", np.arange(1, self.cycles + 1))
        return frame.astype({"batch": bool, "enabled": int})

    def log_probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """(case, class) at encoded inputs, with the training frequencies as class priors."""
        densities = log_densities(self.state, inputs)
        with np.errstate(divide="ignore"):
            return log_softmax(densities + np.log(self.samples.class_counts), axis=1)

    def frame(self, inputs: np.ndarray) -> pd.DataFrame:
        return self.outcomes.class_frame(np.exp(self.log_probabilities(inputs)))

    def scores(self, inputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        logs = self.log_probabilities(inputs)
        of_targets = np.take_along_axis(logs, targets.astype(int), axis=1)[:, 0]
        return scores_of(self.outcomes, targets, np.exp(logs), of_targets)
