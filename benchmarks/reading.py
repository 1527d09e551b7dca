"""Reading a table, beside pandas.read_csv. The target is at most twice its time.

Run: python benchmarks/reading.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from netmc_studio.data import read_data

BLOCK = 50_000


def write_table(path, rows, mixed):
    """Ten columns of numbers or, if `mixed`, with an ID, two categories and missing values."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(BLOCK, 10)).round(6)).add_prefix("x")
    if mixed:
        table["x0"] = random.permutation(BLOCK)
        table["x1"] = random.choice(["north", "south", "east", "west"], BLOCK)
        table["x8"] = table["x8"].mask(random.random(BLOCK) < 0.05)
        table["x9"] = random.choice(["setosa", "versicolor", "virginica"], BLOCK)
    header, body = (
        table.rename(columns={"x0": "id"} if mixed else {}).to_csv(index=False).split("\n", 1)
    )
    path.write_text(f"{header}\n{body * (rows // BLOCK)}", newline="")


def seconds(read, path):
    """The least time on the clock of five tries. Both readers use every core."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    print("| rows | columns | pandas.read_csv | read_data | ratio | read_data and encoding |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in (100_000, 1_000_000):
            for mixed in (False, True):
                write_table(path, rows, mixed)
                theirs, ours = seconds(pd.read_csv, path), seconds(read_data, path)
                encoded = seconds(lambda path: read_data(path).train_inputs, path)
                print(
                    f"| {rows:,} | 10, {'mixed' if mixed else 'numbers'} | {theirs:.2f} s "
                    f"| {ours:.2f} s | {ours / theirs:.2f} | {encoded:.2f} s |"
                )


if __name__ == "__main__":
    main()
