"""Live traces of every chain, each with the histogram of its draws beside it."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import param
from panel.custom import JSComponent

from netmc_studio.errors import InputError
from netmc_studio.gui.plots import CHAIN_COLOURS
from netmc_studio.gui.trace_quantities import Quantity, families, usual_quantities
from netmc_studio.gui.trace_shapes import RESOLUTION, Axis, round_values, running_mean
from netmc_studio.gui.view import THEME, View, read_assets

if TYPE_CHECKING:
    from netmc_studio.model import Network
    from netmc_studio.workspace import Workspace

POINTS_PER_PLOT = 800
DRAWS_PER_HISTOGRAM = 2000
MAX_PICKED = 24
MAX_MARKS = 50
_UNIT_AXIS = Axis(-0.04, 1.04)


class TracePlots(JSComponent):
    titles = param.List(doc="For each plot: its title, its trace's name, and whether it was picked")
    families = param.List(doc="For each: its title, and the label and last unit of each axis")
    # JSON, because Bokeh walks nested lists in Python, which takes time from the sampler.
    frame = param.String("null")
    problem = param.String()
    colours = param.List(list(CHAIN_COLOURS))
    resolution = param.Integer(RESOLUTION)

    _esm = read_assets("trace_painting.js", "traces.js")
    _stylesheets: ClassVar[list[str]] = [THEME, "traces.css"]


class TracesView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._picked: list[Quantity] = []
        self._network = workspace.setup.model.network
        self.panel = self._plots = TracePlots(sizing_mode="stretch_both", margin=0)
        self._plots.on_msg(lambda message: self._obey(*message.data))

    def show_setup(self) -> None:
        setup = self.workspace.setup
        before, self._network = self._network, setup.model.network
        if _layout(before) != _layout(self._network):
            self._picked = []
        self._families = families(self._network)
        self._quantities = self._picked + usual_quantities(setup)
        self._plots.param.update(
            titles=[[one.title, one.name, one in self._picked] for one in self._quantities],
            families=[
                [family.title, [[label, units[-1] + 1] for label, units in family.axes]]
                for family in self._families
            ],
            problem="",
        )
        if not self.workspace.started:
            self._plots.frame = "null"

    def show_run(self) -> None:
        run = self.workspace.run
        burn_in = run.burn_in
        draws = run.posterior(max(DRAWS_PER_HISTOGRAM // run.chains, 1))
        weights = np.exp(draws.log_weights - np.max(draws.log_weights, initial=-np.inf))
        last = run.iteration
        points = max(POINTS_PER_PLOT // run.chains, 40)
        plots = []
        for quantity in self._quantities:
            iterations, values = run.overview(quantity.name, points, quantity.index)
            if quantity.name == "beta":  # The posterior has only β = 1, so count every visit.
                kept = values[:, iterations > burn_in]
                shares, chains = np.ones(kept.shape), np.arange(run.chains)
            else:
                kept = draws.get(quantity.name, quantity.index)
                shares, chains = weights, draws.chains
            plot = _plot(quantity, iterations / last, values, kept, shares)
            plots.append(plot | {"chains": chains.tolist()})
        frame = {
            "last": last,
            "burnIn": burn_in,
            "automatic": run.chosen_burn_in is None,
            "ticks": [round(tick) for tick in round_values(0, max(last, 3))],
            "marks": [change for change in run.changes[-MAX_MARKS:] if change[0] > 0],
            "note": f"Thinned: 1 draw in {run.thinning:,} is kept" if run.thinning > 1 else "",
            "plots": plots,
        }
        self._plots.frame = json.dumps(frame, separators=(",", ":"))

    def _obey(self, command: str, value: Any) -> None:
        try:
            if command == "burn-in":
                self.workspace.set_burn_in(value)
                return
            if command == "add":
                self._pick(self._families[value[0]].entry(value[1:]))
            else:
                del self._picked[value : value + 1]
        except InputError as error:
            self._plots.problem = str(error)
            return
        self.show_setup()
        if self.workspace.started:
            self.show_run()

    def _pick(self, quantity: Quantity) -> None:
        if len(self._picked) >= MAX_PICKED:
            raise InputError(f"{MAX_PICKED} traces were added already. Remove one first.")
        self._picked = [quantity, *(other for other in self._picked if other != quantity)]


def _layout(network: Network) -> list[tuple]:
    return [(group.name, group.shape, group.source_units) for group in network.groups]


def _plot(
    quantity: Quantity,
    across: np.ndarray,
    values: np.ndarray,
    kept: np.ndarray,
    weights: np.ndarray,
) -> dict[str, Any]:
    if quantity.name == "rejection":  # One iteration's rate is often just 0 or 1.
        axis, values = _UNIT_AXIS, running_mean(values, 20)
    elif quantity.name == "beta":
        axis = _UNIT_AXIS
    else:
        axis = Axis.around(values, quantity.logarithmic)
    bars = axis.histogram(kept, weights)
    tallest = bars.sum(axis=0).max() or 1.0
    mean = np.average(kept, weights=weights) if kept.size else None
    return {
        "across": np.rint(RESOLUTION * across).astype(int).tolist(),
        "lines": axis.positions(values).tolist(),
        "bars": np.rint(RESOLUTION * bars / tallest).astype(int).tolist(),
        "ticks": axis.ticks(),
        "mean": "" if mean is None else f"{mean:.{4 if abs(mean) > 99 else 3}g}".replace("-", "−"),
    }
