"""A run: chains that sample one model on one set of data."""

from __future__ import annotations

import math
import secrets
import threading
import time
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from tqdm import tqdm

from netmc_studio.compiled.passes import outputs_of_draws
from netmc_studio.data import Data
from netmc_studio.errors import InputError
from netmc_studio.model import Model
from netmc_studio.operations.schedule import Schedule, parse_schedule
from netmc_studio.operations.sequence import AUTO, Sequence, is_auto
from netmc_studio.progress import Progress
from netmc_studio.run_results import RunResults
from netmc_studio.sampling import checks, starts
from netmc_studio.sampling.batches import Batches
from netmc_studio.sampling.cases import training_rows
from netmc_studio.sampling.chains import UNTEMPERED, Problem
from netmc_studio.sampling.layout import Layout
from netmc_studio.sampling.pool import shared_pool
from netmc_studio.sampling.sampler import Task, compile_sequence, parsed
from netmc_studio.sampling.table import MEMORY_BUDGET, DrawTable
from netmc_studio.tuning import Tuning

DEFAULT_ITERATIONS = 1000
MAX_SEED = 2**63 - 1


class _Bar(tqdm):
    monitor_interval = 0  # its watchdog thread would outlive the sampling


class Run(RunResults):
    """Chains that sample a model's posterior, or with no data its prior.

    `start` is "warm", "prior", or a value for every free weight sigma. `schedule` is a tempering
    schedule. Coupled chains share their random numbers. Stored draws are thinned evenly to stay
    within `memory_budget` bytes. Any thread may read a run while another advances it.
    """

    def __init__(
        self,
        model: Model,
        data: Data | None = None,
        chains: int = 4,
        seed: int | None = None,
        start: str | float = "warm",
        schedule: str | Schedule | None = None,
        coupled: bool = False,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError("A run needs a model first, from Model.suggest or Model.parse.")
        if data is not None:
            if not isinstance(data, Data):
                raise InputError("A run's data comes from read_data or Data.")
            model.check_fits(data)
        self.model, self.data, self.layout = model, data, Layout(model)
        self.chains = checks.check_chains(chains, model)
        seed = secrets.randbelow(10**9) if seed is None else seed
        self.seed = checks.whole_number("seed", seed, 0, MAX_SEED)
        self.start = checks.check_start(start)
        is_read = schedule is None or isinstance(schedule, Schedule)
        self.schedule = schedule if is_read else parse_schedule(schedule)  # type: ignore
        self.coupled = bool(coupled)
        self.memory_budget = MEMORY_BUDGET
        self.updates = AUTO
        # Each (last iteration, updates) here runs before `updates` takes over.
        self.stages: tuple[tuple[int, str], ...] = ()
        self.progress = Progress(DrawTable(np.empty((0, self.chains, self.columns.count))))
        self.progress = self._with_updates(self.progress)
        self._advancing = threading.Lock()

    def __repr__(self) -> str:
        layers = "-".join(map(str, self.model.network.sizes))
        cases = "no data" if self.data is None else f"{self.data.n_train:,} cases"
        thinned = f", thinned to 1 draw in {self.thinning:,}" * (self.thinning > 1)
        return (
            f"<Run of a {layers} network on {cases}: {self.chains} chains, seed {self.seed}, "
            f"iteration {self.iteration:,}, burn-in {self.burn_in:,}{thinned}, "
            f"updates {self.updates!r}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        """For copies, and for other processes: compiled memory is made again where it is needed."""
        local = ("_advancing", "_batches", "problem")
        return {name: value for name, value in vars(self).items() if name not in local}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _advancing=threading.Lock())
        table = self.progress.table  # its spare rows are the original's to fill
        self.progress = replace(self.progress, table=replace(table, room=table.rows))

    @cached_property
    def problem(self) -> Problem:
        cases = training_rows(self.model, self.data)
        return Problem(self.model, cases, self.schedule or UNTEMPERED)

    @property
    def sequence(self) -> Sequence:
        """The blocks of the next iteration. Under "auto", those that it has chosen."""
        return self._with_updates(self.progress).sequence

    def set_updates(self, updates: str) -> None:
        """Change the sequence from the next batch of iterations on."""
        if not is_auto(updates):
            sequence = parsed(str(updates))
            checks.check_sequence(sequence, self.model, self.schedule is not None, self.coupled)
        self.updates = AUTO if is_auto(updates) else str(updates)

    def sample(
        self,
        iterations: int | None = None,
        *,
        seconds: float | None = None,
        updates: str | None = None,
        executor: Executor | None = None,
    ) -> Run:
        """Do more iterations, until either limit is reached; with neither, 1,000.

        `updates` stays in force for later calls. Ctrl-C stops it, and keeps the draws so far.
        """
        if seconds is not None and not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"'seconds' must be a number that is not negative, not {seconds!r}.")
        if iterations is None:
            iterations = DEFAULT_ITERATIONS if seconds is None else checks.MAX_ITERATIONS
        left = checks.whole_number("iterations", iterations, 0, checks.MAX_ITERATIONS)
        if updates is not None:
            self.set_updates(updates)
        self.prepare()
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        total = left if left < checks.MAX_ITERATIONS else None
        bar = _Bar(
            desc="Sampling", total=total, unit=" iterations", disable=None, leave=False, miniters=1
        )
        with shared_pool(), bar:
            while left and time.monotonic() < deadline:
                done = self.advance(left, executor)
                left -= done
                bar.update(done)
        return self

    def prepare(self) -> None:
        """Compile what sampling will need. Only the first use on a computer takes long."""
        compile_sequence(self.sequence)
        outputs_of_draws.link()  # type: ignore[attr-defined]

    def advance(self, most: int | None = None, executor: Executor | None = None) -> int:
        """Do one short batch of iterations. Returns how many: none, if it was interrupted."""
        with self._advancing:
            began = time.perf_counter()
            progress = self._started(self._with_updates(self.progress), executor)
            if progress is None:
                return 0
            count = self._batch_size(progress, most)
            results = self._batches.perform(self._tasks(progress, count), executor)
            if results is None:
                return 0
            seconds = time.perf_counter() - began
            progress = progress.after(results, seconds, self.memory_budget, self.coupled)
            if progress.tuning and progress.tuning.retunes_at == progress.iteration:
                assert progress.states is not None
                tuning = progress.tuning.retuned(
                    self.problem, progress.pooled_tallies, progress.states
                )
                progress = replace(progress, tuning=tuning, tallies=None)
            self.progress = progress
            return count

    def interrupt(self) -> None:
        """From another thread: drop the batch under way, or else the next one."""
        self._batches.halt[0] = 1

    def next_tasks(self, count: int = 1) -> list[Task]:
        """What each chain will do next. Performing a task elsewhere leaves the run as it is."""
        with self._advancing:
            while (progress := self._started(self._with_updates(self.progress), None)) is None:
                pass
            return self._tasks(progress, count)

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.problem)

    def _with_updates(self, progress: Progress) -> Progress:
        staged = (text for last, text in self.stages if progress.iteration < last)
        updates = next(staged, self.updates)
        if progress.changes and progress.changes[-1][1] == updates:
            return progress
        tuning = None
        if updates == AUTO:
            n_cases = 0 if self.data is None else self.data.n_train
            tuning = Tuning.begin(self.model, n_cases, self.coupled, progress.iteration)
        return progress.changed_to(updates, tuning, len(self.schedule or UNTEMPERED))

    def _batch_size(self, progress: Progress, most: int | None) -> int:
        """A batch ends wherever the sequence changes."""
        size = self._batches.size(progress.running, self.chains)
        ends = [last for last, _ in self.stages]
        if progress.tuning and progress.tuning.retunes_at:
            ends.append(progress.tuning.retunes_at)
        ahead = (end - progress.iteration for end in ends if end > progress.iteration)
        return min(size, most or size, *ahead)

    def _seed_of(self, chain: int, purpose: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(chain, purpose))

    @cached_property
    def _keys(self) -> list[int]:
        owners = [0] * self.chains if self.coupled else range(self.chains)
        return [starts.key_from(self._seed_of(chain, 0)) for chain in owners]

    def _tasks(self, progress: Progress, count: int) -> list[Task]:
        assert progress.states is not None
        return [
            Task(progress.running, state, key, progress.iteration, count)
            for state, key in zip(progress.states, self._keys, strict=True)
        ]

    def _started(self, progress: Progress, executor: Executor | None) -> Progress | None:
        if progress.states is not None:
            return progress
        seeds = [self._seed_of(chain, 1) for chain in range(self.chains)]
        begun = starts.begin_chains(self._batches, self.start, seeds, self._keys, executor)
        if begun is None:
            return None
        self.progress = replace(progress, states=begun[0], gradient_count=begun[1])
        return self.progress
