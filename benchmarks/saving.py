"""Saving and loading a run at a usual size and at ten times that, beside NumPy on the same draws.

python benchmarks/saving.py
"""

import io
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import netmc_studio as nm
from netmc_studio.files.exports import write_draws
from netmc_studio.sampling.table import DrawTable

SIZES = [(1_000, 2_000), (10_000, 20_000), (1_000_000, 2_000)]  # cases, iterations


def long_run(cases, iterations):
    """A few real draws, repeated: what they are makes no difference to the time."""
    random = np.random.default_rng(0)
    data = nm.Data(random.normal(size=(cases, 8)), random.normal(size=cases))
    run = nm.Run(nm.Model.suggest(data, [20]), data, seed=1, start="prior")
    run.sample(2, updates="heatbath")
    rows = np.tile(run.progress.table.rows, (iterations // 2, 1, 1))
    run.progress = replace(run.progress, table=DrawTable(rows, iterations), iteration=iterations)
    run.burn_in = 0
    return run


def least_seconds(work, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - began)
    return min(times)


def save_plainly(run, path):
    with path.open("wb") as stream:
        np.savez(stream, run.progress.table.rows, run.data.table.to_numpy())
        stream.flush()
        os.fsync(stream.fileno())


def load_plainly(path):
    with np.load(path) as arrays:
        return dict(arrays)


def main():
    print("| cases | iterations of 4 chains | file | save | np.savez | load | np.load | CSV |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        ours, plain = Path(folder, "run.netmc"), Path(folder, "plain.npz")
        for cases, iterations in SIZES:
            run = long_run(cases, iterations)
            times = [
                least_seconds(run.save, ours),
                least_seconds(save_plainly, run, plain),
                least_seconds(nm.load, ours),
                least_seconds(load_plainly, plain),
                least_seconds(write_draws, run, io.BytesIO(), repeats=1),
            ]
            cells = [f"{cases:,}", f"{iterations:,}", f"{ours.stat().st_size / 1e6:.0f} MB"]
            print("|", " | ".join([*cells, *(f"{each:.3f} s" for each in times)]), "|")


if __name__ == "__main__":
    main()
