"""Which inputs matter, and what each does to the prediction."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netmc_studio.analysis.effects import effect, relevance
from netmc_studio.analysis.outcomes import Outcomes
from netmc_studio.analysis.samples import Effort
from netmc_studio.data.encoding import CategoryEncoder
from netmc_studio.gui.chart_board import ChartBoard
from netmc_studio.gui.charts import Band, Bars, Chart, Lines, Points, Scale, upright_spans
from netmc_studio.gui.results_view import ResultsView

if TYPE_CHECKING:
    from netmc_studio.run import Run
    from netmc_studio.workspace import Workspace

EFFECTS_SHOWN, BARS_SHOWN = 6, 12
OUTPUT, INPUT = "Prediction to show", "Effect to show"
_QUICK, _THOROUGH = Effort(64, 500, 4e7), Effort(512, 10_000, 6e8)  # for each chart


class InputsView(ResultsView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.panel = self.board = ChartBoard(subject="inputs", first_share=0.32)

    def show_setup(self) -> None:
        setup = self.workspace.setup
        self._outputs = Outcomes.of_model(setup.model, setup.data).value_names
        self._inputs = setup.data.input_names if setup.data else []
        each = ["Most relevant", *self._inputs] if len(self._inputs) > 1 else []
        self.board.offer({OUTPUT: self._outputs, INPUT: each})
        if not self.workspace.started:
            self.show_wait("Press Run to see which inputs matter, and what each one does.")

    def choices(self) -> tuple[int, int]:
        return self.board.choice(OUTPUT), self.board.choice(INPUT)

    def work_on(self, run: Run, thorough: bool) -> Callable[[], tuple[list[Chart], str]]:
        (output, chosen), inputs = self.choices(), self._inputs
        shown, effort = self._outputs[output], _THOROUGH if thorough else _QUICK

        def work() -> tuple[list[Chart], str]:
            ranking = relevance(run, effort)
            # In the table's order, so that the charts do not trade places as the draws come in.
            leading = [name for name in inputs if name in ranking.index[:EFFECTS_SHOWN]]
            names = [inputs[chosen - 1]] if chosen else leading
            effects = [effect(run, name, effort)[shown] for name in names]
            y = Scale.around("", np.vstack(effects))
            assert run.data is not None
            named = [isinstance(run.data.encoders[name], CategoryEncoder) for name in names]
            charts = [effect_chart(each, y, own) for each, own in zip(effects, named, strict=True)]
            note = f"The average {shown} as each input varies, with 90% bands"
            return [relevance_chart(ranking), *charts], note

        return work

    def show_result(self, result: tuple[list[Chart], str]) -> None:
        charts, self.board.note = result
        self.board.show(charts)

    def show_wait(self, reason: str) -> None:
        self.show_result(([], reason))


def relevance_chart(ranking: pd.DataFrame) -> Chart:
    top = ranking[:BARS_SHOWN]
    places = np.arange(len(top))
    title = "Relevance" + f": top {len(top)} of {len(ranking):,}" * (len(top) < len(ranking))
    x = Scale("size of its effect", 0, Scale.around("", np.r_[0, top["q95"]]).high)
    bars = Bars(places, top["mean"].to_numpy(), min(0.7, 0.16 * len(top)), sideways=True)
    spans = Lines(top[["q05", "q95"]].to_numpy(), places[:, None], "text", width=1.3)
    return Chart(title, x, Scale.of_names("", top.index, downwards=True), (bars, spans))


def effect_chart(curve: pd.DataFrame, y: Scale, is_category: bool) -> Chart:
    name, (mean, low, high) = str(curve.index.name), curve.to_numpy().T
    if is_category:
        places = np.arange(len(curve))
        spans = upright_spans(places, low, high, width=6, opacity=0.25)
        return Chart(
            name, Scale.of_names("", curve.index), y, (spans, Points(places, mean, "accent"))
        )
    x = curve.index.to_numpy()
    return Chart(
        name, Scale.around("", x, 0), y, (Band(x, low, high, opacity=0.22), Lines(x, mean))
    )
