"""FBM's results on Neal's examples, from his updates and from `auto`."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

import netmc_studio as nm

Q = "ih=0.05:0.5 bh=0.05:0.5 ho=x0.05:0.5 bo=100"
ARD = "ih=x0.2:0.5:1 bh=0.05:0.5 ho=x0.05:0.5 bo=0.05:0.5"
HAZARD = "survival pw-const-hazard 0.05 0.1 0.2 0.35 0.5 0.7 1.0 1.5"
LONG = "sample-sigmas heatbath hybrid 2000:10 0.5"
PERSISTENT = "repeat 10 sample-sigmas heatbath 0.95 hybrid 100:10 0.3 negate"
EXAMPLES = {
    "rdata": (100, f"1 8 1 / {Q}", "real 0.05:0.5", LONG),
    "odata": (100, f"1 8 1 / {Q}", "real 0.05:0.5::4", LONG),
    "bdata": (300, f"2 15 1 / {Q}", "binary", PERSISTENT),
    "cdata": (400, f"4 8 3 / {ARD}", "class", PERSISTENT),
    "vdata": (
        700,
        "2 8 1 / ih=0.05:1:1 bh=0.05:1 ho=x0.05:1 bo=100",
        HAZARD,
        "repeat 4 sample-sigmas heatbath hybrid 500:10 0.4",
    ),
}


@pytest.fixture(params=["Neal's updates", "auto"])
def sampled(request, shared):
    def sample(name, iterations):
        n, network, likelihood, updates = EXAMPLES[name]
        table = np.loadtxt(shared / "data/fbm" / name)
        parts = table[:n, :-1], table[:n, -1], table[n:, :-1], table[n:, -1]
        model, data = nm.Model.parse(network, likelihood), nm.Data(*parts, standardize=False)
        if request.param == "auto":
            return nm.Run(model, data, seed=1).sample(iterations)
        run = nm.Run(model, data, seed=1, start=0.5)
        run.sample(1, updates="repeat 20 sample-noise heatbath hybrid 100:10 0.2")
        return run.sample(iterations, updates=updates)

    return sample


def assert_mean_log(run, name, expected, its_error):
    """Within four standard errors, ours and the reference's together."""
    logs = np.log(run.trace(f"sigma.{name}"))
    error = array_stats.mcse(logs, chain_axis=0, draw_axis=1)
    assert error < 0.2
    assert logs.mean() == pytest.approx(expected, abs=4 * np.hypot(error, its_error))


def test_rdata(sampled):
    run = sampled("rdata", 800)
    assert 0.78 < run.score()["log_prob"] < 0.87
    assert_mean_log(run, "noise", -2.26, 0.003)
    if run.updates == LONG:
        assert run.trace("rejection").mean() == pytest.approx(0.09, abs=0.06)


def test_odata(sampled):
    assert sampled("odata", 800).score()["log_prob"] == pytest.approx(0.505, abs=0.02)


def test_bdata(sampled):
    run = sampled("bdata", 1000)
    assert run.score() == pytest.approx({"log_prob": -0.240, "error_rate": 0.105}, abs=0.011)
    assert_mean_log(run, "ih", -0.60, 0.05)


def test_cdata(sampled):
    run = sampled("cdata", 1000)
    assert run.score() == pytest.approx({"log_prob": -0.470, "error_rate": 0.197}, abs=0.011)
    for name, expected in {"ih": -2.0, "bh": 1.1, "ho": 1.3}.items():
        assert_mean_log(run, name, expected, 0.03)
    medians = np.median(run.trace("sigma.ih.units"), axis=(0, 1))
    assert medians == pytest.approx([2.4, 2.3, 0.15, 0.13], rel=0.25)


def test_vdata(sampled):
    assert sampled("vdata", 60).score()["log_prob"] == pytest.approx(-0.455, abs=0.02)
