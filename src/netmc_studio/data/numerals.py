"""Numbers as people and spreadsheets spell them: 1,234.5 or 1.234,5 or −3 or 12% or $4."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "<NA>", r"\N"}
)
# These can name a class, so they mean "missing" only among numbers.
MISSING_NUMBER = frozenset({"-", "--", "–", "—", ".", "none", "missing", "na", "n.a.", "n/a"})
OTHER_MARK = {".": ",", ",": "."}

_PLAIN = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
_DECORATION = '^\'|^="|"$|[$€£¥₹%]|\\b(?:USD|EUR|GBP|CHF)\\b'
_GAP = " '’\u00a0\u202f\u2009"
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def parse_numbers(texts: pd.Series, decimal: str) -> np.ndarray:
    """Each cell's number, or NaN where it holds none."""
    numbers = np.full(len(texts), np.nan)
    pending = texts.notna().to_numpy(copy=True)
    if decimal == ".":
        numbers = _parse_plain(texts)
        pending &= np.isnan(numbers)
    if pending.any():
        codes, spellings = pd.factorize(texts[pending])
        numbers[pending] = _parse_decorated(pd.Series(spellings), decimal)[codes]
    return numbers


def _parse_plain(texts: pd.Series) -> np.ndarray:
    plain = texts.where(texts.str.fullmatch(_PLAIN))
    return plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan, copy=True)


def _parse_decorated(texts: pd.Series, decimal: str) -> np.ndarray:
    divisor = np.where(texts.str.endswith("%"), 100, 1)
    texts = texts.str.replace(_DECORATION, "", regex=True).str.strip()
    for pattern, replacement in [
        ("[−–]", "-"),
        (r"^\(\s*(.*?)\s*\)$", r"-\1"),
        (r"^([0-9.,]+)-$", r"-\1"),
        (r"^([+-])\s+", r"\1"),
        (r"([0-9])D([+-][0-9])", r"\1e\2"),
    ]:
        texts = texts.str.replace(pattern, replacement, regex=True)
    group = f"[{OTHER_MARK[decimal]}{_GAP}]"
    grouped = texts.str.fullmatch(
        f"[+-]?[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}(?:[{decimal}][0-9]*)?"
    )
    texts = texts.mask(grouped, texts[grouped].str.replace(group, "", regex=True))
    if decimal == ",":
        texts = texts.mask(texts.str.contains(".", regex=False)).str.replace(",", ".")
    return _parse_plain(texts) / divisor


def are_numbers(cells: Iterable[str]) -> np.ndarray:
    """Which cells are numbers, under either decimal mark."""
    texts = pd.Series(list(cells), dtype="str")
    return ~(np.isnan(parse_numbers(texts, ".")) & np.isnan(parse_numbers(texts, ",")))


def decimal_mark(cells: list[str], usual: str) -> tuple[str, str | None]:
    """The mark that reads most cells, and a cell such as 1,234 if nothing settles its meaning."""
    texts = pd.Series(cells, dtype="str")
    read = {mark: np.isfinite(parse_numbers(texts, mark)).sum() for mark in OTHER_MARK}
    if read["."] != read[","]:
        return max(read, key=read.__getitem__), None
    doubtful = (cell for cell in cells if _EITHER_WAY.fullmatch(cell.lstrip("+-")))
    return usual, next((cell for cell in doubtful if "," in cell or usual == ","), None)


def split_numbers(texts: pd.Series, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """A text column's numbers, and a mask of the words that are neither numbers nor blanks."""
    numbers = parse_numbers(texts, decimal)
    words = texts.notna().to_numpy() & np.isnan(numbers)
    words[words] = ~texts[words].str.lower().isin(MISSING_NUMBER).to_numpy()
    # A cell such as 2,5 among points has only one possible meaning.
    numbers[words] = parse_numbers(texts[words], OTHER_MARK[decimal])
    return numbers, words & np.isnan(numbers)
