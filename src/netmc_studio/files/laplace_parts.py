"""The evidence procedure's answer as fields and arrays: a file of its own, or part of a run's."""

from typing import Any

import numpy as np

from netmc_studio.analysis.laplace import RECORDED, Laplace
from netmc_studio.analysis.laplace_prior import check_suits, starting_alphas
from netmc_studio.files.container import Contents
from netmc_studio.model import Model


def parts_of(answer: Laplace) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    fields = {
        "laplace_network": answer.model.network_spec,
        "laplace_likelihood": answer.model.likelihood_spec,
        "laplace_converged": answer.converged,
    }
    arrays = {"weights": answer.vector, "gammas": answer.gammas, "rounds": answer.records}
    return fields, {f"laplace/{name}": array for name, array in arrays.items()}


def contents_of(answer: Laplace) -> Contents:
    return Contents("laplace", *parts_of(answer), answer.data)


def restore(contents: Contents) -> Laplace:
    value, data = contents.value, contents.data
    model = Model.parse(value("laplace_network", str), value("laplace_likelihood", str))
    if data is None:
        raise ValueError("the data is missing")
    check_suits(model, data)
    alpha, noise = starting_alphas(model), model.likelihood.noise
    weights = contents.array("laplace/weights", (model.network.n_parameters,))
    gammas = contents.array("laplace/gammas", alpha.shape)
    records = contents.array("laplace/rounds", (None, len(RECORDED) + len(alpha)))
    if not all(np.isfinite(array).all() for array in (weights, gammas, records)):
        raise ValueError("the evidence procedure's numbers are not finite")
    if not np.allclose(records[-1, 2:], [noise.width**-2 if noise else 1, *alpha], atol=0):
        raise ValueError("the evidence procedure's alphas are not those of its model")
    return Laplace(model, data, weights, gammas, records, value("laplace_converged", bool))
