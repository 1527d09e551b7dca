"""Times to an event, under hazards that are constant on each piece of time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netmc_studio.analysis.mixtures import Mixture
from netmc_studio.analysis.outcomes import QUANTILES
from netmc_studio.analysis.quantiles import solve_cdf

_LARGEST_LOG_HAZARD = 300.0  # so that a hazard times a time stays finite


@dataclass(frozen=True, eq=False)
class TimeMixture(Mixture):
    """`outputs` holds the log hazard on each piece, and `starts` when the pieces begin.
    A negative target is a censored time."""

    starts: np.ndarray

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.quantile(level) for name, level in QUANTILES.items()})

    def survival(self, times: np.ndarray) -> np.ndarray:
        """(draw, case, time): the chance of no event so far."""
        return np.exp(-self._hazards @ self._exposures(times).T)

    def quantile(self, level: float) -> np.ndarray:
        # A constant hazard h gets there at the time −log(1 − level) / h.
        log_times = np.log(-np.log1p(-level)) - self._log_hazards
        low, high = log_times.min(axis=(0, 2)), log_times.max(axis=(0, 2))
        guess = self.average(log_times).mean(axis=1)
        return np.exp(solve_cdf(self._in_log_time, level, guess, low - 0.1, high + 0.1))

    def log_likelihoods(self, targets: np.ndarray) -> np.ndarray:
        total, hazard = self._hazard_until(np.abs(targets[:, 0]), np.arange(len(targets)))
        return (targets[:, 0] > 0) * np.log(hazard) - total

    @cached_property
    def _log_hazards(self) -> np.ndarray:
        return np.clip(self.outputs, -_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD)

    @cached_property
    def _hazards(self) -> np.ndarray:
        return np.exp(self._log_hazards)

    def _exposures(self, times: np.ndarray) -> np.ndarray:
        return np.clip(times[:, None] - self.starts, 0, np.diff(self.starts, append=np.inf))

    def _hazard_until(self, times: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(draw, case): the hazard summed up to each case's time, and the hazard at that time."""
        if len(self.starts) == 1:
            hazard = self._hazards[..., 0].take(cases, axis=1)
            return hazard * times, hazard
        pieces = np.searchsorted(self.starts, times) - 1
        total = np.einsum("dcp,cp->dc", self._hazards[:, cases], self._exposures(times))
        return total, self._hazards[:, cases, pieces]

    def _in_log_time(self, points: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total, hazard = self._hazard_until(np.exp(points), cases)
        alive = np.exp(-total)
        return 1 - self.average(alive), self.average(alive * hazard) * np.exp(points)


def kaplan_meier(signed_times: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The share of cases with no event by each of `times`, allowing for censoring."""
    lived = np.sort(np.abs(signed_times))
    events, counts = np.unique(signed_times[signed_times > 0], return_counts=True)
    at_risk = len(lived) - np.searchsorted(lived, events)
    return np.r_[1, np.cumprod(1 - counts / at_risk)][np.searchsorted(events, times, "right")]
