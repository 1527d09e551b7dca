"""Reading a run: its traces and draws, and the way to what is worked out from them."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from netmc_studio.progress import Progress, uses
from netmc_studio.sampling.burn_in import settling_point
from netmc_studio.sampling.chains import UNTEMPERED
from netmc_studio.sampling.checks import MAX_ITERATIONS, whole_number
from netmc_studio.sampling.draw_errors import errors_of_draws
from netmc_studio.sampling.draws import Columns, Draws
from netmc_studio.sampling.statistics import OperationStats, operation_stats

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas as pd

    from netmc_studio.analysis.diagnosis import Diagnosis
    from netmc_studio.analysis.laplace import Laplace
    from netmc_studio.data import Data
    from netmc_studio.files.container import Target
    from netmc_studio.model import Model
    from netmc_studio.operations.schedule import Schedule
    from netmc_studio.operations.sequence import Path
    from netmc_studio.run import Run
    from netmc_studio.sampling.layout import Layout

POINTS_FOR_BURN_IN = 400


class RunResults:
    model: Model
    data: Data | None
    layout: Layout
    chains: int
    schedule: Schedule | None
    progress: Progress
    laplace: Laplace | None = None  # the evidence procedure's answer, to save with the run
    chosen_burn_in: int | None = None  # None while it is automatic
    _automatic_burn_in = (0, 0)  # the iteration at which it was worked out, and its value

    @property
    def iteration(self) -> int:
        return self.progress.iteration

    @property
    def seconds(self) -> float:
        """The time spent sampling."""
        return self.progress.seconds

    @property
    def gradient_count(self) -> int:
        """Gradient evaluations in all chains."""
        return self.progress.gradient_count

    @property
    def thinning(self) -> int:
        """One iteration in this many is stored."""
        return self.progress.table.thinning

    @property
    def coalesced_at(self) -> int | None:
        return self.progress.coalesced_at

    @property
    def changes(self) -> list[tuple[int, str]]:
        """Each iteration after which the updates changed, with their text. The first is 0."""
        return list(self.progress.changes)

    @property
    def warming_up(self) -> bool:
        """Whether "auto" is tuning, or froze so lately that some of its tuning draws are shown."""
        tuning = self.progress.tuning
        return tuning is not None and self.iteration < tuning.frozen_at * 3 // 2

    @property
    def burn_in(self) -> int:
        """Iterations up to this one are left out. Set it to None to have it chosen again."""
        if self.chosen_burn_in is not None:
            return self.chosen_burn_in
        progress = self.progress
        if self._automatic_burn_in[0] != progress.iteration:
            self._automatic_burn_in = progress.iteration, self._choose_burn_in(progress)
        return self._automatic_burn_in[1]

    @burn_in.setter
    def burn_in(self, iteration: int | None) -> None:
        if iteration is not None:
            iteration = whole_number("burn_in", iteration, 0, MAX_ITERATIONS)
        self.chosen_burn_in = iteration

    def _choose_burn_in(self, progress: Progress) -> int:
        tuning = progress.tuning
        if uses(progress.running, "AIS"):
            return progress.comparable_after  # every annealing run starts afresh
        draws = self._draws(progress, 0, POINTS_FOR_BURN_IN)
        cut = settling_point([draws.get("log_likelihood"), draws.get("energy")])
        settled = int(draws.iterations[0, cut - 1]) if cut else 0
        return max(settled, min(tuning.frozen_at, progress.iteration * 2 // 3) if tuning else 0)

    @cached_property
    def columns(self) -> Columns:
        model, data = self.model, self.data
        errors = partial(errors_of_draws, model, data) if data and data.n_test else None
        return Columns(self.layout, (self.schedule or UNTEMPERED).betas, errors)

    @property
    def trace_names(self) -> list[str]:
        return list(self.columns.places)

    def trace(self, name: str) -> np.ndarray:
        """An array (chain, draw, …) after burn-in, at every temperature."""
        return self._draws(self.progress, self.burn_in).get(name)

    def overview(
        self, name: str, points: int, index: tuple[int, ...] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to so many iterations, from the first to the latest, and the trace there."""
        table = self.progress.table
        rows = np.union1d(table.rows_after(0, points), np.arange(table.n_rows)[-1:])
        draws = Draws(self.columns, table, np.tile(rows, (self.chains, 1)), np.arange(self.chains))
        return draws.iterations[0], draws.get(name, index)

    def posterior(self, limit: int | None = None) -> Draws:
        """The draws after burn-in at β = 1: at most `limit` of each chain's, evenly spaced.

        Under tempering the chains give equally many, and those with too few are left out.
        """
        progress, burn_in = self.progress, self.burn_in
        if self.schedule is None:
            return self._draws(progress, burn_in, limit)
        every = self._draws(progress, max(burn_in, progress.comparable_after))
        cold = every.get("level") == len(self.schedule) - 1
        counts = np.minimum(cold.sum(axis=1), limit or cold.size)
        count = max(sorted(counts), key=lambda each: each * (counts >= each).sum())
        chains = np.flatnonzero(counts >= count)
        own = [every.rows[chain, cold[chain]] for chain in chains]
        rows = [
            each[np.linspace(len(each) - 1, 0, count).round().astype(int)[::-1]] for each in own
        ]
        return Draws(self.columns, progress.table, np.array(rows), chains)

    def _draws(self, progress: Progress, after: int, limit: int | None = None) -> Draws:
        rows = progress.table.rows_after(after, limit)
        every = np.broadcast_to(rows, (self.chains, len(rows)))
        return Draws(self.columns, progress.table, every, np.arange(self.chains))

    def operation_stats(self) -> dict[Path, OperationStats]:
        """For each running block, by its path: what it has done since the sequence changed."""
        progress = self.progress
        if progress.sequence != cast("Run", self).sequence:
            return {}
        return operation_stats(progress.sequence, progress.pooled_tallies)

    # The rest live in higher layers, and load when they are first used.

    def predict(self, inputs: Any) -> pd.DataFrame:
        """A row for each new case: its mean, sd and quantiles, or its class probabilities."""
        from netmc_studio.analysis.predictions import predict

        return predict(cast("Run", self), inputs)

    def predict_draws(self, inputs: Any) -> np.ndarray:
        """(chain, draw, case, output): function values without noise, or probabilities."""
        from netmc_studio.analysis.predictions import predict_draws

        return predict_draws(cast("Run", self), inputs)

    def score(self) -> dict[str, float]:
        """On the test cases: `log_prob`, and `rmse` or `error_rate`."""
        from netmc_studio.analysis.scores import score

        return score(cast("Run", self))

    def diagnose(self) -> Diagnosis:
        """Whether to trust the draws, and why."""
        from netmc_studio.analysis.diagnostics import diagnose

        return diagnose(cast("Run", self))

    def sample_until_converged(
        self, seconds: float = 600, *, executor: Executor | None = None
    ) -> Diagnosis:
        """Sample until the verdict is "converged", the run is stuck, or the time is up."""
        from netmc_studio.analysis.diagnostics import sample_until_converged

        return sample_until_converged(cast("Run", self), seconds, executor)

    def report(self) -> str:
        """One offline HTML page with the model, fit, traces and verdict."""
        from netmc_studio.gui.report import report

        return report(cast("Run", self))

    def save(self, path: Target) -> None:
        """Write a run file, which `load` opens and goes on from."""
        from netmc_studio.files.run_file import save

        save(cast("Run", self), path)

    def to_arviz(self) -> Any:
        from netmc_studio.files.exports import to_arviz

        return to_arviz(cast("Run", self))

    def plot_traces(self, names: list[str] | None = None) -> Any:
        """A HoloViews layout of traces with their histograms."""
        from netmc_studio.gui.figures import plot_traces

        return plot_traces(cast("Run", self), names)

    def plot_fit(self) -> Any:
        """The fit, as a HoloViews object."""
        from netmc_studio.gui.figures import plot_fit

        return plot_fit(cast("Run", self))
