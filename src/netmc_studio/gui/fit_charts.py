"""Choosing the picture of a fit that suits the data, and drawing it for a run or for a prior."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from netmc_studio.analysis.ensemble import PriorEnsemble
from netmc_studio.analysis.predictions import stand_in_data
from netmc_studio.analysis.samples import QUICK, THOROUGH, Effort
from netmc_studio.data import Data
from netmc_studio.data.encoding import NumberEncoder
from netmc_studio.gui.charts import Chart
from netmc_studio.gui.fit_classes import ConfusionPicture, SurfacePicture
from netmc_studio.gui.fit_curves import AgreementPicture, CurvePicture, Picture
from netmc_studio.gui.fit_survival import SurvivalPicture
from netmc_studio.model import Model

if TYPE_CHECKING:
    from netmc_studio.run import Run

# The prior is drawn by NumPy on the server's thread, at every move of a slider.
_PRIOR_EFFORT = Effort(200, QUICK.most_cases, 2e7)


def picture_kind(model: Model, data: Data | None, fitted: bool = True) -> type[Picture]:
    kind, encoders = model.likelihood.kind, (data or stand_in_data(model)).encoders.values()
    numeric = all(isinstance(encoder, NumberEncoder) for encoder in encoders)
    if kind == "survival":
        return SurvivalPicture
    if kind != "real" and len(encoders) == 2 and numeric:
        return SurfacePicture
    if len(encoders) == 1 or data is None or not fitted:
        return CurvePicture
    return AgreementPicture if kind == "real" else ConfusionPicture


def picture_for(
    model: Model, data: Data | None, fitted: bool = True, target: int = 0, along: int = 0
) -> Picture:
    data = data if data and data.n_train else None
    return picture_kind(model, data, fitted)(model, data, target, along)


def fit_chart(run: Run, picture: Picture | None = None, effort: Effort = THOROUGH) -> Chart:
    """`chart.with_layers(Band(…), Lines(…))` lays another fit over it. For one input, evaluate
    that at the picture's `inputs`, and draw it along its `grid`."""
    picture = picture or picture_for(run.model, run.data)
    with np.errstate(all="ignore"):  # vague priors overflow, which leaves gaps
        return picture.chart(effort.ensemble(run, picture.n_cases))


def prior_chart(model: Model, picture: Picture) -> Chart:
    draws = _PRIOR_EFFORT.draws(model, picture.n_cases)
    with np.errstate(all="ignore"):
        return picture.chart(PriorEnsemble.drawn(model, picture.outcomes, draws))
