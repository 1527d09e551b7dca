"""K-fold cross-validation: a run's design, sampled afresh on each split of its training cases."""

from __future__ import annotations

import threading
from collections.abc import Iterator

import pandas as pd

from netmc_studio.analysis.scores import baseline_score
from netmc_studio.data import Data
from netmc_studio.errors import InputError
from netmc_studio.model.edits import with_likelihood
from netmc_studio.run import DEFAULT_ITERATIONS, Run
from netmc_studio.sampling.checks import MAX_ITERATIONS, whole_number
from netmc_studio.sampling.pool import shared_pool

MAX_FOLDS = 100


def cross_validate(run: Run, folds: int = 5, iterations: int | None = None) -> pd.DataFrame:
    """A row of scores for each fold, with those of the baseline as `baseline.<score>`.

    Each fold gets `iterations`, by default as many as the run has had. The run is not changed, and
    its test cases play no part.
    """
    return CrossValidation(run, folds, iterations).scores()


class CrossValidation:
    """Another thread may read `progress`, from 0 to 1, or `stop` it."""

    def __init__(self, run: Run, folds: int = 5, iterations: int | None = None) -> None:
        if run.data is None:
            raise InputError("Cross-validation needs data.")
        self.folds = whole_number("folds", folds, 2, MAX_FOLDS)
        if iterations is None:
            iterations = run.iteration or DEFAULT_ITERATIONS
        self.iterations = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
        self.progress = 0.0
        self._run, self._updates = run, run.updates
        self._splits = run.data.folds(self.folds)
        self._sampling: Run | None = None
        self._stopped = threading.Event()

    def scores(self) -> pd.DataFrame:
        """Blocks until done. If stopped, it gives the folds that were finished."""
        with shared_pool():
            return pd.DataFrame(list(self._rows())).rename_axis("fold")

    def stop(self) -> None:
        self._stopped.set()
        if sampling := self._sampling:
            sampling.interrupt()

    def _rows(self) -> Iterator[dict[str, float]]:
        for fold in range(self.folds):
            data = self._splits.pop(0)  # each holds its own encoded copy of the cases
            run = self._sampling = self._run_on(data)
            run.prepare()
            while run.iteration < self.iterations:
                if self._stopped.is_set():
                    return
                run.advance(self.iterations - run.iteration)
                self.progress = (fold + run.iteration / self.iterations) / self.folds
            baseline = baseline_score(data, run.model.likelihood.kind)
            yield run.score() | {f"baseline.{name}": value for name, value in baseline.items()}

    def _run_on(self, data: Data) -> Run:
        like, model = self._run, self._run.model
        try:
            model.check_fits(data)
        except InputError:  # a fold can lack a rare category, or missing values
            model = with_likelihood(model, model.likelihood, data)
        run = Run(model, data, like.chains, like.seed, like.start, like.schedule, like.coupled)
        run.stages = like.stages
        run.set_updates(self._updates)
        return run
