"""Cases as JSON and Arrow files, for the run file. Nothing here is a pickle."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from netmc_studio.data.cases import Cases
from netmc_studio.data.choices import Choices
from netmc_studio.data.sheet import Sheet
from netmc_studio.errors import InputError

_SHEETS = ("sheet", "test_sheet")
_ROWS = ("train_rows", "test_rows")


def cases_to_parts(cases: Cases) -> tuple[dict[str, Any], dict[str, bytes]]:
    meta = _without(cases, {*_SHEETS, *_ROWS}) | {"choices": asdict(cases.choices)}
    blobs = {f"{role}.npy": _array_bytes(getattr(cases, role)) for role in _ROWS}
    for role in _SHEETS:
        if sheet := getattr(cases, role):
            meta[role] = _without(sheet, {"frame", "lines"})
            stream = io.BytesIO()
            sheet.frame.to_feather(stream)
            blobs[f"{role}.arrow"] = stream.getvalue()
            if sheet.lines is not None:
                blobs[f"{role}_lines.npy"] = _array_bytes(sheet.lines)
    return meta, blobs


def cases_from_parts(meta: dict[str, Any], blobs: dict[str, bytes]) -> Cases:
    try:
        choices = _with_tuples(meta["choices"])
        choices["missing"] = _with_tuples(choices["missing"])
        parts = _with_tuples(meta) | {"choices": Choices(**choices)}
        parts |= {role: _array(blobs[f"{role}.npy"]) for role in _ROWS}
        parts |= {role: _sheet(role, meta, blobs) if role in meta else None for role in _SHEETS}
        cases = Cases(**parts)
        cases.used.index.take(np.concatenate([cases.train_rows, cases.test_rows]))
    except (LookupError, TypeError, ValueError, AttributeError, EOFError, pa.ArrowException) as why:
        raise InputError(f"The saved data is damaged: {why}") from why
    return cases


def _sheet(role: str, meta: dict[str, Any], blobs: dict[str, bytes]) -> Sheet:
    lines = blobs.get(f"{role}_lines.npy")
    frame = pd.read_feather(io.BytesIO(blobs[f"{role}.arrow"]))
    return Sheet(frame=frame, lines=_array(lines) if lines else None, **_with_tuples(meta[role]))


def _without(value: Cases | Sheet, names: set[str]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__dataclass_fields__ if name not in names}


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(own) if isinstance(own, list) else own for name, own in fields.items()}


def _array_bytes(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _array(blob: bytes) -> np.ndarray:
    return np.load(io.BytesIO(blob), allow_pickle=False)
