"""A kernel network as the app runs it: a set-up that is a plain value, and a run of that set-up."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from netmc_studio.data import Data
from netmc_studio.errors import InputError
from netmc_studio.mlnet.cycles import do_cycles
from netmc_studio.mlnet.learnt import MAX_CYCLES
from netmc_studio.mlnet.net import DEFAULT_KERNELS, DEFAULT_VARIANCE, MLNet
from netmc_studio.mlnet.rates import Rates
from netmc_studio.mlnet.samples import Samples

_MOST_CYCLES_AT_ONCE = 20
_LEAST_SECONDS_FLAT_OUT = 0.02  # small data would otherwise fill the history in seconds


@dataclass(frozen=True)
class KernelSetup:
    """`disabled` holds the numbers of training cases, from 0, in order."""

    data: Data
    kernels: int = DEFAULT_KERNELS
    variance: float = DEFAULT_VARIANCE
    seed: int | None = 1
    rates: Rates = field(default_factory=Rates)
    disabled: tuple[int, ...] = ()

    @cached_property
    def samples(self) -> Samples:
        every = Samples.of(self.data)
        if not all(0 <= case < self.data.n_train for case in self.disabled):
            raise InputError(f"The training cases are numbered 0 to {self.data.n_train - 1}.")
        every.enabled[list(self.disabled)] = False
        return Samples.of(self.data, every.enabled)

    def check(self) -> None:
        net = MLNet(self.kernels, self.variance, self.seed)
        Samples.of(self.data).check_start(net.kernels)
        _ = self.samples.extent

    def new_run(self) -> KernelRun:
        # Starting from every case, so that disabling one leaves the starting centres as they were.
        net = MLNet(self.kernels, self.variance, self.seed).learn(self.data, 0)
        return KernelRun(self, net)

    def changes_for(self, data: Data) -> dict[str, object]:
        """What else must change when the data does."""
        same_cases = data.cases.sheet is self.data.cases.sheet and np.array_equal(
            data.cases.train_rows, self.data.cases.train_rows
        )
        return {} if same_cases else {"disabled": ()}

    def continues(self, earlier: object) -> bool:
        """Whether a run of the earlier set-up can go on under this one."""
        if not isinstance(earlier, KernelSetup):
            return False
        return replace(self, rates=earlier.rates, disabled=earlier.disabled) == earlier

    def apply_to(self, run: KernelRun) -> None:
        run.setup = self


class KernelRun:
    """What a `Runner` needs of a run. An iteration is a cycle."""

    def __init__(self, setup: KernelSetup, net: MLNet) -> None:
        self.setup, self.net, self.seed = setup, net, net.seed
        self.seconds = 0.0

    @classmethod
    def of(cls, net: MLNet) -> KernelRun:
        samples = net.learnt.samples
        disabled = tuple(np.flatnonzero(~samples.enabled).tolist())
        return cls(
            KernelSetup(samples.data, net.kernels, net.variance, net.seed, net.rates, disabled), net
        )

    @property
    def iteration(self) -> int:
        return self.net.cycles

    def prepare(self) -> None:
        do_cycles.link()  # type: ignore[attr-defined]

    def interrupt(self) -> None:
        """A batch of cycles is short, so it is left to finish."""

    def advance(self, most: int | None = None) -> int:
        """Do a few cycles. Divergence raises an InputError, which stops the runner."""
        setup, net, began, first = self.setup, self.net, time.perf_counter(), self.iteration
        if first == MAX_CYCLES:
            raise InputError(f"The limit of {MAX_CYCLES:,} cycles is reached. Press Reset.")
        at_once = net.engine_for(setup.samples).cycles_in_one_call
        cycles = min(most or _MOST_CYCLES_AT_ONCE, at_once, MAX_CYCLES - first)
        net.advance(setup.samples, cycles, setup.rates)
        self.seconds += (seconds := time.perf_counter() - began)
        if net.diverged:
            raise InputError(net.diverged)
        if most is None:
            time.sleep(max(_LEAST_SECONDS_FLAT_OUT - seconds, 0))
        return cycles
