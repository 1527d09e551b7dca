"""Every step of the main job, in Python and on the command line, over usual and awkward shapes.

python benchmarks/everything.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import netmc_studio as nm

# Cases, inputs, classes (0 for a real target), and hidden layers (None for the suggestion).
SHAPES = {
    "1,000 × 8": (1000, 8, 0, None),
    "10,000 × 8": (10_000, 8, 0, None),
    "100,000 × 8": (100_000, 8, 0, None),
    "50 × 2,000": (50, 2000, 0, None),
    "six layers": (1000, 8, 0, [20] * 6),
    "20 classes": (3000, 16, 20, None),
}
ITERATIONS = 30
IMPORTS = {"import": "import netmc_studio", "with Run": "from netmc_studio import Run"}


def write_table(path, cases, inputs, classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(cases, inputs))
    table = pd.DataFrame(x.round(5)).add_prefix("x")
    if classes:
        scores = x @ random.normal(size=(inputs, classes)) + random.gumbel(size=(cases, classes))
        table["y"] = [f"class {k}" for k in scores.argmax(axis=1)]
    else:
        table["y"] = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.2 * random.normal(size=cases)
    table.to_csv(path, index=False)


def command(*words):
    words = [sys.executable, "-m", "netmc_studio", *map(str, words)]
    subprocess.run(words, check=True, capture_output=True)


def time_job(folder, cases, inputs, classes, hidden, commands=True):
    table, saved, times = folder / "table.csv", folder / "run.netmc", {}
    write_table(table, cases, inputs, classes)

    def timed(name, work):
        began = time.perf_counter()
        result = work()
        times[name] = time.perf_counter() - began
        return result

    data = timed("read", lambda: nm.read_data(table, test=0.2))
    run = nm.Run(nm.Model.suggest(data, hidden), data, seed=1)
    timed("first draw", lambda: run.sample(1))
    timed(f"{ITERATIONS} iterations", lambda: run.sample(ITERATIONS))
    timed("diagnose", run.diagnose)
    timed("score", run.score)
    timed("predict every row", lambda: run.predict(table))
    timed("plot traces and fit", lambda: (run.plot_traces(), run.plot_fit()))
    timed("report", run.report)
    timed("save", lambda: run.save(saved))
    timed("load", lambda: nm.load(saved))
    if commands:
        timed("`describe`", lambda: command("describe", table))
        timed("`run`, one more iteration", lambda: command("run", saved, "--iterations", 1))
        timed("`predict`", lambda: command("predict", saved, table))
    return times


def main():
    for name, code in [
        ("import", "import netmc_studio"),
        ("nm.Run", "from netmc_studio import Run"),
    ]:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        print(f"{name}: {time.perf_counter() - began:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        time_job(Path(folder), 100, 3, 0, None, commands=False)  # loads and compiles everything
        times = {name: time_job(Path(folder), *shape) for name, shape in SHAPES.items()}
    print("| seconds |", " | ".join(times), "|")
    for step, row in pd.DataFrame(times).iterrows():
        print(f"| {step} |", " | ".join(f"{seconds:.2f}" for seconds in row), "|")


if __name__ == "__main__":
    main()
