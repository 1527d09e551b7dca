"""Results in the forms that other programs read: CSV and ArviZ."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype
from pyarrow import csv

from netmc_studio.errors import InputError

if TYPE_CHECKING:
    from netmc_studio.run import Run
    from netmc_studio.sampling.draws import Draws

_NUMBERS_AT_ONCE = 2_000_000

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def safe_csv(frame: pd.DataFrame) -> str:
    """CSV without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    columns = [_safe_column(column) for _, column in frame.items()]
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, names=[_as_text(name) for name in frame]), sink)
    return str(sink.getvalue(), "utf-8")


def _safe_column(column: pd.Series) -> pa.Array:
    if is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    codes, values = pd.factorize(column)
    texts = pa.array([_as_text(value) for value in values], pa.string())
    return texts.take(pa.array(codes, mask=np.less(codes, 0)))


def _as_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def write_draws(run: Run, stream: IO[bytes]) -> None:
    """The posterior draws as CSV: a row per draw of each chain, and a column per number."""
    draws = _posterior(run)
    names = ["iteration", *_statistics(run, draws), *_parameters(run)]
    header = ["chain", *(own for name in names for own in _entries(name, draws))]
    stream.write(safe_csv(pd.DataFrame(columns=header)).encode())
    step = _NUMBERS_AT_ONCE // len(header) + 1
    for line, chain in enumerate(draws.chains):
        one_chain = replace(draws, rows=draws.rows[[line]], chains=draws.chains[[line]])
        for first in range(0, draws.shape[1], step):
            part = one_chain.part(slice(first, first + step))
            count = part.shape[1]
            columns = [np.full(count, chain)]
            columns += [own for name in names for own in part.get(name).reshape(count, -1).T]
            csv.write_csv(pa.table(columns, header), stream, csv.WriteOptions(include_header=False))


def to_arviz(run: Run) -> Any:
    """The draws after burn-in at β = 1, as an xarray DataTree: `posterior` and `sample_stats`."""
    import xarray as xr

    draws = _posterior(run)

    def group(names: list[str]) -> xr.Dataset:
        arrays = {name: draws.get(name) for name in names}
        return xr.Dataset(
            {
                name: (["chain", "draw", *(f"{name}_dim_{k}" for k in range(own.ndim - 2))], own)
                for name, own in arrays.items()
            },
            coords={"chain": draws.chains, "draw": np.arange(draws.shape[1])},
            attrs={"network": run.model.network_spec, "likelihood": run.model.likelihood_spec},
        )

    statistics = ["iteration", *_statistics(run, draws)]
    groups = {"posterior": group(_parameters(run)), "sample_stats": group(statistics)}
    return xr.DataTree.from_dict(groups)


def _posterior(run: Run) -> Draws:
    draws = run.posterior()
    if not draws.rows.size:
        raise InputError("There are no draws after burn-in yet. Sample first, or for longer.")
    return draws


def _statistics(run: Run, draws: Draws) -> list[str]:
    from netmc_studio.compiled.chain import RECORDED  # here, so that CSV alone needs no Numba

    tested = ["test_error"] * ("test_error" in run.trace_names)
    return [*RECORDED, *tested, *["log_weight"] * bool(draws.log_weights.any())]


def _parameters(run: Run) -> list[str]:
    """What is sampled. A fixed sigma, or one tied to another, would only repeat itself."""
    network, noise = run.model.network, run.model.likelihood.noise
    alphas = {group.name: (group.prior.alphas[0], group.unit_alpha) for group in network.groups}
    alphas |= {
        network.adjustment_name(k): (math.inf, own) for k, own in network.adjustments.items()
    }
    if noise:
        alphas["noise"] = noise.alphas[:2]
    sigmas = [
        f"sigma.{name}{level}"
        for name, pair in alphas.items()
        for level, alpha in zip(("", ".units"), pair, strict=True)
        if alpha < math.inf
    ]
    tail = ["noise_tail"] * bool(noise and noise.learnt_tail)
    return [*sigmas, *tail, *(f"weights.{group.name}" for group in network.groups)]


def _entries(name: str, draws: Draws) -> Iterator[str]:
    for index in np.ndindex(draws.columns.find(name)[1]):
        yield name + "".join(f"[{k}]" for k in index)
