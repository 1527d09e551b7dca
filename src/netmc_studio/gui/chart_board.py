"""A canvas that paints charts, cheaply enough to refresh beside the sampler."""

import base64
import json
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import param
from panel.custom import JSComponent

from netmc_studio.gui.charts import Band, Chart, Layer, Lines, Points, Scale, Surface
from netmc_studio.gui.view import THEME, read_assets

_STEPS = 4000  # positions travel as 16-bit numbers, from 0 to this along an axis
_FAR, _GAP = 32_000, -32_768


class ChartBoard(JSComponent):
    """Charts in a grid, under a line with `figures`, drop-downs, and a button to save an image."""

    # JSON, because Bokeh walks nested lists in Python, which takes time from the sampler.
    scene = param.String("[]")
    figures = param.List(doc="For each number to show: its label, its text, and what it means")
    note = param.String(doc="Shown beside the figures, or in place of the charts if there are none")
    pickers = param.List(doc="For each drop-down: its label, and the texts of its options")
    picked = param.Dict({}, doc="By the label of a drop-down: the number of its chosen option")
    first_share = param.Number(0, doc="If not 0, the first chart has this share of the width")
    subject = param.String("plot", doc="Names the saved image, and its button")

    _esm = read_assets("chart_layers.js", "chart_frame.js", "chart_board.js")
    _stylesheets: ClassVar[list[str]] = [THEME, "chart_board.css"]

    def __init__(self, **params: Any) -> None:
        super().__init__(**({"sizing_mode": "stretch_both", "margin": 0} | params))

    def show(self, charts: Sequence[Chart]) -> None:  # type: ignore[override]
        self.scene = json.dumps([_packed_chart(chart) for chart in charts], separators=(",", ":"))

    def offer(self, options: dict[str, list[str]]) -> None:
        """A drop-down for each label with a choice to make. New options start at the first."""
        pickers: list[list[Any]] = [
            [label, texts] for label, texts in options.items() if len(texts) > 1
        ]
        same = [label for label, texts in pickers if [label, texts] in self.pickers]
        picked = {label: self.choice(label) for label in same}
        self.param.update(pickers=pickers, picked=picked)

    def choice(self, label: str) -> int:
        number = self.picked.get(label, 0)
        return int(number) if number in range(len(dict(self.pickers).get(label, ()))) else 0


def _packed_chart(chart: Chart) -> dict[str, Any]:
    layers = [_packed_layer(layer, chart.x, chart.y) for layer in chart.layers]
    return {"title": chart.title, "x": vars(chart.x), "y": vars(chart.y), "layers": layers}


def _packed_layer(layer: Layer, x: Scale, y: Scale) -> dict[str, Any]:
    fields = {"kind": type(layer).__name__, **vars(layer)}
    if isinstance(layer, Surface):
        fields |= {"pixels": _text(layer.pixels[::-1]), "columns": layer.pixels.shape[1]}
    elif isinstance(layer, Band):
        outline = np.r_[layer.x, layer.x[::-1]], np.r_[layer.low, layer.high[::-1]]
        fields |= {"x": _along(x, outline[0]), "y": _along(y, outline[1]), "low": 0, "high": 0}
    elif isinstance(layer, Lines | Points):
        across, up = layer.joined() if isinstance(layer, Lines) else (layer.x, layer.y)
        fields |= {"x": _along(x, across), "y": _along(y, up)}
    return {
        name: np.nan_to_num(value).tolist() if isinstance(value, np.ndarray) else value
        for name, value in fields.items()
    }


def _along(scale: Scale, values: np.ndarray) -> str:
    with np.errstate(over="ignore"):
        steps = np.clip((values - scale.low) / (scale.high - scale.low) * _STEPS, -_FAR, _FAR)
    return _text(np.where(np.isnan(steps), _GAP, np.rint(steps)).astype("<i2"))


def _text(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()
