"""What surrounds the kernel: short trajectories, threads, and compiling.

python benchmarks/overheads.py
"""

import os
import subprocess
import sys
import tempfile
import time

from problems import neal_problem

import netmc_studio as nm
from netmc_studio.sampling import pool

FIRST_DRAW = """
import time
began = time.perf_counter()
import netmc_studio as nm
from netmc_studio.data.generators import generate
data = generate("wave")
nm.Run(nm.Model.suggest(data), data).sample(1)
drawn = time.perf_counter()
data = generate("moons")
nm.Run(nm.Model.suggest(data, hidden=[7, 5]), data).sample(1)
print(f"first draw {drawn - began:.1f} s, a new architecture {time.perf_counter() - drawn:.2f} s")
"""


def seconds(updates, iterations, chains=1):
    run = nm.Run(*neal_problem("bdata"), chains=chains, seed=1).sample(1, updates=updates)
    times = []
    for _ in range(3):
        began = time.perf_counter()
        run.sample(iterations)
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    step = seconds("heatbath hybrid 10000 0.01", 30) / 300_000
    iteration = seconds("sample-sigmas heatbath hybrid 20", 15_000) / 15_000
    print(f"sample-sigmas heatbath hybrid 20: {iteration / (20 * step):.2f}× its 20 steps")

    for updates, iterations in [("sample-sigmas heatbath hybrid 20", 10_000), ("auto", 150)]:
        times = []
        for pool.CORES in (1, 2):
            times.append(seconds(updates, iterations, chains=4))
        print(f"{updates}: two threads are {times[0] / times[1]:.2f}× as fast as one", flush=True)

    with tempfile.TemporaryDirectory() as cache:
        for start in ("Empty cache:", "Full cache:"):
            print(start, end=" ", flush=True)
            command = [sys.executable, "-c", FIRST_DRAW]
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    main()
