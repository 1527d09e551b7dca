"""Results in the forms that other programs read: CSV and ArviZ."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype
from pyarrow import csv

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
