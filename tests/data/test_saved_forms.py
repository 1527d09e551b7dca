"""One table, as Excel, R, pandas and Windows save it. Every form must give the same values."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from netmc_studio.data import read_data

_random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "length (µm)": _random.normal(0, 3, 30).round(2),
        "mass": _random.uniform(900, 5000, 30).round(1),
        "count": _random.integers(0, 3000, 30),
        "site": _random.choice(["Zürich", "São Paulo", "Lyon, France"], 30),
        "kind": ["café"] * 15 + ["thé"] * 15,
    }
)
TABLE.loc[4, "length (µm)"] = np.nan
TABLE.loc[7, "site"] = np.nan
FROM_ONE = TABLE.set_axis(range(1, 31))


def text(table=TABLE, **options):
    return table.to_csv(**({"index": False, "lineterminator": "\n"} | options))


def european(**options):
    return text(sep=";", decimal=",", **options)


def as_r(separator, decimal=".", heading=()):
    def cell(value):
        if isinstance(value, str):
            return f'"{value}"'
        return "NA" if pd.isna(value) else str(value).replace(".", decimal)

    rows = [[*heading, *TABLE], *([str(n), *row] for n, *row in FROM_ONE.itertuples())]
    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


def spelt(spell, **options):
    return text(TABLE.assign(mass=TABLE["mass"].map(spell)), **options)


def below_header(line, table):
    return table.replace("\n", f"\n{line}\n", 1)


def workbook(above=(), below=(), notes=False, table=TABLE, **options):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as book:
        if notes:
            pd.DataFrame({"About": ["Weighed in May"]}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Cases", **({"index": False} | options))
        for number, row in enumerate(above, 1):
            for column, cell in enumerate(row, 1):
                book.sheets["Cases"].cell(number, column, cell)
        for row in below:
            book.sheets["Cases"].append(row)
    return stream.getvalue()


WINDOWS = {"lineterminator": "\r\n"}
FORMS = {
    "pandas": text(),
    "pandas with its index": text(index=True),
    "pandas with a named index": text(TABLE.rename_axis("id"), index=True),
    "pandas with no index label": text(index=True, index_label=False),
    "pandas with a filtered index": text(TABLE.set_axis(range(5, 95, 3)), index=True),
    "pandas with a shuffled index": text(TABLE.set_axis(_random.permutation(900)[:30]), index=True),
    "pandas saved twice": text(pd.read_csv(io.StringIO(text(index=True))), index=True),
    "pandas after reset_index": text(TABLE.reset_index()),
    "pandas with exponents": text(float_format="%.6e"),
    "pandas with spaces": text(sep=" ", na_rep="NA"),
    "pandas with bars": text(sep="|"),
    "pandas with nan": text(na_rep="nan"),
    "csv module on Windows": text(lineterminator="\r\r\n"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "R write.csv": as_r(",", heading=[""]),
    "R write.csv2": as_r(";", ",", heading=[""]),
    "R write.table": as_r(" "),
    "R write.table with tabs": as_r("\t"),
    "R write.table with decimal commas": as_r(" ", ","),
    "R read and written again": as_r(",", heading=["X"]),
    "Excel CSV UTF-8": text(**WINDOWS).encode("utf-8-sig"),
    "Excel CSV": text(**WINDOWS).encode("cp1252"),
    "Excel CSV in Germany": european(**WINDOWS).encode("cp1252"),
    "Excel tabs": text(sep="\t", **WINDOWS).encode("cp1252"),
    "Excel tabs in France": text(sep="\t", decimal=",", **WINDOWS).encode("cp1252"),
    "Excel Unicode text": text(sep="\t", **WINDOWS).encode("utf-16"),
    "Excel with #N/A": text(na_rep="#N/A"),
    "Excel with thousands": spelt("{:,.1f}".format),
    "Excel with German thousands": spelt(
        lambda mass: f"{mass:,.1f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","
    ),
    "Excel with French thousands": spelt(
        lambda mass: f"{mass:,.1f}".translate(str.maketrans(",.", "\u202f,")), sep=";", decimal=","
    ),
    "Excel with currency": spelt("${:,.2f}".format),
    "Excel with a sep line": "sep=;\n" + european(),
    "Excel with a title": "Survey of 2024,,,,\n,,,,\n" + text() + ",,,,\n,,,,\n",
    "Excel with spare columns": text().replace("\n", ",,\n"),
    "Excel with a total": text() + "Total,88000.5,41000,,\n",
    "Excel with a footnote": text() + ",,,,\nSource: field notes,,,,\n",
    "Excel with units": below_header("µm,g,,,", text()),
    "Excel with units in brackets": below_header("[µm],[g],[-],[-],[-]", text()),
    "Excel with groups of columns": "Measured,,,Labels,\n" + text(),
    "Sheets in Germany": text(decimal=","),
    "PowerShell": "#TYPE System.Object\r\n" + text(quoting=csv.QUOTE_ALL, **WINDOWS),
    "big-endian": ("\ufeff" + text()).encode("utf-16-be"),
    "old Mac line ends": text(lineterminator="\r"),
    "Mac accents": text().replace("é", "e\u0301", 5),
    "a title with a comma": "Survey, spring 2024\n\n" + european(),
    "details above": "Instrument,XR-2\nOperator,7\nGain,1.5\n\n" + text(),
    "comments above": "# made by a script, version 2\n# seed 4\n" + text(),
    "blank lines": "\n\n" + text().replace("\n", "\n\n"),
    "header repeated": text(TABLE[:10]) + text(TABLE[10:]),
    "spaces after separators": text(sep=";").replace(";", " ; "),
    "a typographic minus": text().replace("-", "−"),
    "full-width digits": text().replace("7", "７"),
    "labels typed unevenly": text().replace("café", "Café ", 1).replace("thé", "thé.", 1),
    "a Markdown table": "".join(
        f"| {line} |\n" for line in below_header("---|--:|---|:--|---", text(sep="|")).splitlines()
    ),
    "workbook": workbook(),
    "workbook with an index": workbook(index=True),
    "workbook with a title": workbook(above=[["Survey of 2024"]], startrow=2),
    "workbook away from the corner": workbook(above=[[None, "Survey"]], startrow=3, startcol=2),
    "workbook with a total": workbook(below=[["Total", 88000.5, 41000]]),
    "workbook with notes first": workbook(notes=True),
    "workbook with numbers as text": workbook(table=TABLE.astype("str")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form, tmp_path):
    content, path = FORMS[form], tmp_path / "saved"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    data = read_data(path)
    assert [*data.input_names, *data.target_names] == list(TABLE)
    pd.testing.assert_frame_equal(data.table[list(TABLE)], TABLE, check_dtype=False, rtol=1e-12)
