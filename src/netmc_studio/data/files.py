"""From a path, uploaded bytes or pasted cells to a sheet."""

import csv
import io
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from netmc_studio.data.layout import SPACES, find_layout, find_separator, split_rows
from netmc_studio.data.limits import check_bytes, check_shape
from netmc_studio.data.numerals import MISSING, OTHER_MARK, decimal_mark
from netmc_studio.data.phrases import listed, quoted
from netmc_studio.data.sheet import Sheet
from netmc_studio.data.tidying import tidy_sheet
from netmc_studio.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_CHARACTERS = 500_000
_NO_TABLE = "is not a table. Save it as CSV, tab-separated text or an Excel workbook."


def read_sheet(
    path: str | os.PathLike,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Sheet:
    """Read a file. The options overrule what would be worked out from its content."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, but got {type(path).__name__}.")
    path = Path(path).expanduser()
    try:
        check_bytes(path.name, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    sheet = sheet_from_bytes(content, path.name, header, decimal, worksheet)
    options = {"header": header, "decimal": decimal, "worksheet": worksheet}
    given = {option: value for option, value in options.items() if value is not None}
    return replace(sheet, origin={"path": str(path.resolve()), **given})


def sheet_from_bytes(
    content: bytes,
    name: str,
    header: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Sheet:
    check_bytes(name, len(content))
    if content.startswith(_WORKBOOK_SIGNATURES):
        text, notes = _workbook_text(content, name, worksheet)
        sheet = _parse(text, name, ",", header, decimal)
        return replace(sheet, notes=notes + sheet.notes, origin={"path": name})
    text = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None:
        raise InputError(f"{name} {_NO_TABLE}")
    return replace(sheet_from_text(str(text), name, header, decimal), origin={"path": name})


def sheet_from_text(
    text: str, name: str = "Pasted cells", header: bool | None = None, decimal: str | None = None
) -> Sheet:
    check_bytes(name, len(text))
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\0" in text or re.match(r'\s*(<[?!a-zA-Z][^\n,;\t]*>|%PDF|\[?\s*\{\s*"|\[\s*\[)', text):
        raise InputError(f"{name} {_NO_TABLE}")
    return _parse(text, name, None, header, decimal)


def _workbook_text(content: bytes, name: str, wanted: str | None) -> tuple[str, tuple[str, ...]]:
    """The largest worksheet as comma-separated text, so that one reader serves both forms."""
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_bytes(f"{name}, unpacked,", sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names
        if wanted is not None and wanted not in titles:
            raise InputError(f"{name} has no worksheet {quoted(wanted)}, only {listed(titles)}.")
        sheets = [book.get_sheet_by_name(title) for title in titles if wanted in (None, title)]
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a table, or is a damaged workbook: {error}") from error
    check_shape(name, sheet.total_height, sheet.total_width)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    )
    others = [other.name for other in sheets if other is not sheet and other.height]
    note = f"Read the worksheet {quoted(sheet.name)}, and not {listed(others)}."
    return text.getvalue(), (note,) if others else ()


def _parse(
    text: str, name: str, separator: str | None, header: bool | None, decimal: str | None
) -> Sheet:
    if decimal is not None and decimal not in OTHER_MARK:
        raise InputError(f"The decimal mark must be '.' or ',', not {quoted(decimal)}.")
    sample = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    try:
        separator = separator or find_separator(sample)
        rows = split_rows(sample, separator)
    except csv.Error as error:
        raise InputError(f"{name} is not a table, or has a quote left open: {error}.") from error
    layout = find_layout(name, rows, header)
    check_shape(name, text.count("\n", 0, -1) + 1 - layout.start, len(layout.names))
    body, notes = rows[layout.start :], layout.notes
    if decimal is None:
        cells = [cell for row in body for cell in row][:20_000]
        decimal, doubt = decimal_mark(cells, usual="," if separator == ";" else ".")
        if doubt:
            meaning = "a decimal mark" if decimal in doubt else "a thousands separator"
            notes += (
                f"The mark in {quoted(doubt)} was read as {meaning}. "
                f"If that is wrong, read the file with decimal='{OTHER_MARK[decimal]}'.",
            )
    width = len(layout.names)
    spare = max([len(row) - width for row in body] + [0])
    check_shape(name, text.count("\n") if spare else 0, width + spare)
    # pandas would otherwise respell TRUE and FALSE, which may be the names of classes.
    truths = {n for row in body for n, cell in enumerate(row) if cell.lower() in ("true", "false")}
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode(errors="replace")),
            sep=r"\s+" if separator == SPACES else separator,
            names=range(width + spare),
            skiprows=layout.start,
            dtype=dict.fromkeys(truths, "str"),
            decimal="." if separator == "," else decimal,
            na_values=MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{name}: {_plain_words(str(error))}") from error
    lines = np.arange(len(frame)) + layout.start + 1
    if (overlong := frame.iloc[:, width:].notna().any(axis=1)).any():
        raise InputError(f"{name}: {_too_long(lines[overlong.argmax()], width)}")
    frame = frame.iloc[:, :width].set_axis(layout.names, axis=1)
    sheet = Sheet(name, frame, lines, decimal, layout.has_header, notes)
    return tidy_sheet(sheet, text, separator)


def _too_long(line: object, width: object) -> str:
    return (
        f"the row on line {line} has more cells than the table's {width} columns. "
        "Put quotes around a cell that holds the separator."
    )


def _plain_words(complaint: str) -> str:
    if found := re.search(r"Expected (\d+) fields in line (\d+)", complaint):
        return _too_long(found[2], found[1])
    if found := re.search(r"EOF inside string starting at row (\d+)", complaint):
        return f"the quote opened on line {int(found[1]) + 1} is never closed."
    return complaint.strip()
