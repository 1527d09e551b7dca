"""Runs pinned for comparison, as they stood at that moment."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from netmc_studio.analysis.ensemble import NoDraws
from netmc_studio.analysis.samples import QUICK, THOROUGH, Effort, Sample
from netmc_studio.analysis.scores import score_cases
from netmc_studio.errors import InputError
from netmc_studio.gui.charts import Chart
from netmc_studio.gui.fit_charts import fit_chart

if TYPE_CHECKING:
    from netmc_studio.analysis.diagnosis import Diagnosis
    from netmc_studio.run import Run
    from netmc_studio.workspace import Workspace

# Not the chains' colours, since each stands for a whole run.
COLOURS = {"A": "#cc3377", "B": "#2a9d5c", "C": "#ee7733", "D": "#9467d8", "E": "#a08a00"}

_pins: WeakKeyDictionary[Workspace, list[Entry]] = WeakKeyDictionary()


@dataclass(eq=False)
class Entry:
    """`run` is a shallow copy: it shares the draws so far, keeps them in memory whatever becomes of
    the original, and never advances."""

    name: str
    colour: str
    run: Run
    effort: Effort = THOROUGH

    @classmethod
    def current(cls, run: Run, playing: bool) -> Entry:
        return cls("Now", "accent", copy.copy(run), QUICK if playing else THOROUGH)

    def holds(self, run: Run) -> bool:
        own = self.run
        same = own.progress.states is run.progress.states
        return same and own.chosen_burn_in == run.chosen_burn_in

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return self.run.diagnose()

    @cached_property
    def scores(self) -> dict[str, float]:
        data, model = self.run.data, self.run.model
        if data is None or not data.n_test:
            return {}
        cases = Sample.held_out(data, model.likelihood.kind, THOROUGH.cases(model))
        try:
            ensemble = self.effort.ensemble(self.run, len(cases))
        except NoDraws:
            return {}
        return score_cases(ensemble, cases.inputs, cases.targets)

    @cached_property
    def fit(self) -> Chart | None:
        try:
            return fit_chart(self.run, effort=self.effort)
        except NoDraws:
            return None


def pins_of(workspace: Workspace) -> list[Entry]:
    """They belong to the workspace, and so outlive a page."""
    return _pins.setdefault(workspace, [])


def pin(workspace: Workspace, run: Run) -> None:
    pins = pins_of(workspace)
    if any(entry.holds(run) for entry in pins):
        return
    taken = {entry.colour for entry in pins}
    if not (free := [name for name, colour in COLOURS.items() if colour not in taken]):
        raise InputError(f"At most {len(COLOURS)} runs can be pinned. Unpin one first.")
    pins.append(Entry(free[0], COLOURS[free[0]], copy.copy(run)))


def differences(runs: list[Run]) -> list[str]:
    """For each run, the settings in which the runs differ; or if there are none, its updates."""
    data_numbers = dict(zip(dict.fromkeys(run.data for run in runs), count(1)))
    settings = [_settings(run, data_numbers[run.data]) for run in runs]
    differing = [k for k, own in enumerate(zip(*settings, strict=True)) if len(set(own)) > 1]
    if _SHAPE in differing:  # which the whole spec would only repeat
        differing.remove(_SPEC)
    return [" · ".join(filter(None, (own[k] for k in differing or [_UPDATES]))) for own in settings]


_SHAPE, _SPEC, _UPDATES = 1, 2, 4


def _settings(run: Run, data_number: int) -> list[str]:
    return [
        "no data" if run.data is None else f"data {data_number} ({run.data.n_train:,} cases)",
        "-".join(map(str, run.model.network.sizes)),
        run.model.network_spec,
        run.model.likelihood_spec,
        ", then ".join(text for at, text in run.changes[-3:] if at < run.iteration),
        f"{run.chains} {'coupled ' * run.coupled}chain{'s' * (run.chains > 1)}",
        f"seed {run.seed}",
        f"start {run.start}",
        f"schedule {run.schedule}" * (run.schedule is not None),
    ]
