"""Predictive distributions of some cases: a weighted mixture, with a component for each draw."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import betaln, log_expit, log_softmax, stdtrit

from netmc_studio.analysis.outcomes import QUANTILES, Outcomes
from netmc_studio.analysis.quantiles import NoiseTables, solve_cdf


@dataclass(frozen=True, eq=False)
class Mixture(ABC):
    """`outputs` is (draw, case, output), and `shares` sum to 1. Targets are given in the network's
    units, as (case, target)."""

    outcomes: Outcomes
    outputs: np.ndarray
    shares: np.ndarray

    @abstractmethod
    def frame(self) -> pd.DataFrame: ...

    @abstractmethod
    def log_likelihoods(self, targets: np.ndarray) -> np.ndarray:
        """(draw, case), in the user's units."""

    @cached_property
    def mean(self) -> np.ndarray:
        return self.average(self.outcomes.values(self.outputs))

    def average(self, per_draw: np.ndarray) -> np.ndarray:
        return np.einsum("d,d...->...", self.shares, per_draw)

    def log_density(self, targets: np.ndarray) -> np.ndarray:
        """Of all of each case's targets together."""
        logs = self.log_likelihoods(targets)
        peak = np.nan_to_num(logs.max(axis=0))
        logs -= peak
        with np.errstate(divide="ignore"):
            return peak + np.log(self.average(np.exp(logs, out=logs)))


@dataclass(frozen=True, eq=False)
class ClassMixture(Mixture):
    def frame(self) -> pd.DataFrame:
        return self.outcomes.class_frame(self.mean)

    def log_likelihoods(self, targets: np.ndarray) -> np.ndarray:
        if self.outcomes.kind == "binary":
            return log_expit(self.outputs * (2 * targets - 1)).sum(axis=-1)
        return log_softmax(self.outputs, -1)[:, np.arange(len(targets)), targets[:, 0].astype(int)]


@dataclass(frozen=True, eq=False)
class RealMixture(Mixture):
    """The noise has widths `sigmas` (draw, output), and `tails` that are infinite if Gaussian."""

    sigmas: np.ndarray
    tails: np.ndarray
    tables: NoiseTables

    @cached_property
    def mean(self) -> np.ndarray:
        return self.outcomes.in_user_units(self._centre)

    @cached_property
    def _centre(self) -> np.ndarray:
        return self.average(self.outputs)

    @cached_property
    def _function_variance(self) -> np.ndarray:
        deviations = self.outputs - self._centre
        return self.average(np.square(deviations, out=deviations))

    def frame(self) -> pd.DataFrame:
        with np.errstate(divide="ignore"):
            inflation = 1 / np.maximum(1 - 2 / self.tails, 0)  # ν / (ν − 2), if there is a variance
        variance = self._function_variance + self.average(self.sigmas**2 * inflation[:, None])
        quantiles = np.array([self.quantile(level) for level in QUANTILES.values()])
        return self.outcomes.real_frame(self._centre, np.sqrt(variance), quantiles)

    def quantile(self, level: float) -> np.ndarray:
        """(case, target), in the network's units."""
        return np.transpose([self._quantile(j, level) for j in range(self.outputs.shape[-1])])

    def target_quantile(self, target: int, level: float) -> np.ndarray:
        """(case,), in the user's units."""
        centre, scale = self.outcomes.centre[target], self.outcomes.scale[target]
        return centre + scale * self._quantile(target, level)

    def _quantile(self, j: int, level: float) -> np.ndarray:
        sigmas = self.sigmas[:, j]
        reach = sigmas.max() * (abs(stdtrit(self.tails.min(), level)) + 0.1)
        low, high = self._extremes[0][:, j] - reach, self._extremes[1][:, j] + reach
        spread = np.sqrt(self._function_variance[:, j] + self.shares @ sigmas**2)
        guess = self._centre[:, j] + spread * stdtrit(np.median(self.tails), level)
        return solve_cdf(partial(self._cdf_and_density, j), level, guess, low, high)

    def cdf(self, targets: np.ndarray) -> np.ndarray:
        cases = np.arange(len(targets))
        return np.transpose(
            [self._cdf_and_density(j, y, cases)[0] for j, y in enumerate(targets.T)]
        )

    @cached_property
    def _extremes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.outputs.min(axis=0), self.outputs.max(axis=0)

    def _cdf_and_density(
        self, output: int, points: np.ndarray, cases: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        means, sigmas = self.outputs[..., output], self.sigmas[:, output]
        return self.tables.cdf_and_density(means, sigmas, points, cases)

    def log_likelihoods(self, targets: np.ndarray) -> np.ndarray:
        squares = np.square((targets - self.outputs) / self.sigmas[:, None])
        if np.isinf(self.tails).all():
            logs = -0.5 * (squares + np.log(2 * np.pi))
        else:
            tails = self.tails[:, None, None]
            log_peak = -0.5 * np.log(tails) - betaln(0.5, tails / 2)
            logs = log_peak - (tails + 1) / 2 * np.log1p(squares / tails)
        log_widths = np.log(self.sigmas) + np.log(self.outcomes.scale)
        return logs.sum(axis=-1) - log_widths.sum(axis=-1, keepdims=True)
