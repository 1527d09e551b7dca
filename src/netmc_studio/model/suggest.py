"""Priors that suit standardised data, for a first model and for parts added to one."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING

from netmc_studio.errors import InputError
from netmc_studio.model.group import Place, places
from netmc_studio.model.likelihood import Likelihood, parse_likelihood
from netmc_studio.model.model import Model, ends_for
from netmc_studio.model.network import check_depth
from netmc_studio.model.network_spec import parse_network
from netmc_studio.model.prior import Prior

if TYPE_CHECKING:
    from netmc_studio.data import Data

DEFAULT_HIDDEN = (16,)
LIKELIHOODS = {"real": "real 0.1:1", "survival": "survival const-hazard"}


def suggest(data: "Data", hidden: Sequence[int] | None, likelihood: str | None) -> Model:
    chosen = suggest_likelihood(likelihood or data.suggested_likelihood)
    inputs, outputs = ends_for(data, chosen)
    hidden = DEFAULT_HIDDEN if hidden is None else hidden
    if isinstance(hidden, Integral | str):
        raise InputError("'hidden' is a list of layer sizes, such as [16] or [20, 10].")
    check_depth(len(hidden))
    sizes = [inputs, *hidden, outputs]
    priors = [
        f"{name}={suggest_prior(place, sizes)}"
        for name, place in places(len(hidden)).items()
        if place.kind == "bias" or place.source == place.destination - 1
    ]
    return Model(parse_network(" ".join([*map(str, sizes), "/", *priors])), chosen)


def suggest_likelihood(text: str) -> Likelihood:
    """The likelihood that a spec describes; a kind alone gets default settings."""
    return parse_likelihood(LIKELIHOODS.get(text, text))


def suggest_prior(place: Place, sizes: Sequence[int]) -> Prior:
    if place.kind == "weights":
        relevance = 2.0 if place.source == 0 and sizes[0] > 1 else math.inf
        return Prior(1.0, (2.0, relevance, math.inf), scaled=True)
    if place.destination == len(sizes) - 1:
        return Prior(1.0)
    return Prior(0.5, (2.0, math.inf, math.inf))
