"""Sampling done apart from any run's own chains, which another thread may stop."""

from concurrent.futures import Executor

from netmc_studio.sampling.batches import Batches
from netmc_studio.sampling.chains import Problem
from netmc_studio.sampling.sampler import Result, Task


class Stopped(Exception):
    """The errand was stopped before it had finished."""


class Errand:
    """`stage` says in a few words what it is doing now."""

    def __init__(self, executor: Executor | None = None) -> None:
        self.executor = executor
        self.stage = ""
        self._batches: Batches | None = None
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True
        if batches := self._batches:
            batches.halt[0] = 1

    def perform(self, problem: Problem, tasks: list[Task]) -> list[Result]:
        if self._batches is None or self._batches.problem is not problem:
            self._batches = Batches(problem)
        results = None if self._stopped else self._batches.perform(tasks, self.executor)
        if results is None:
            raise Stopped
        return results
