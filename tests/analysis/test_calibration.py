"""A model that is right is calibrated, and one that is too sure is seen to be."""

import numpy as np
import pytest
from scipy.special import expit

import netmc_studio as nm
from netmc_studio.analysis.calibration import calibration, residuals

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=4000)
TIMES, FOLLOWED = RANDOM.exponential(np.exp(X)), RANDOM.uniform(0, 6, 4000)
RIGHT = {
    "real 0.5:1": X + 0.5 * RANDOM.normal(size=4000),
    "binary": np.where(RANDOM.random(4000) < expit(2 * X), "yes", "no"),
    "survival const-hazard": np.where(TIMES < FOLLOWED, TIMES, -FOLLOWED),
}


def checked(likelihood, test_inputs):
    y = RIGHT[likelihood]
    data = nm.Data(X[:2000], y[:2000], test_inputs, y[2000:])
    run = nm.Run(nm.Model.parse("1 1 / io=3 bo=3", likelihood), data, chains=2, seed=1)
    return residuals(run.sample(60, updates="sample-sigmas heatbath hybrid 7 0.3"))


def misses(cases):
    """In half-widths of the 90% intervals."""
    curve = calibration(cases)
    return 2 * (curve["observed"] - curve["stated"]).abs() / (curve["high"] - curve["low"])


@pytest.mark.parametrize("likelihood", RIGHT)
def test_calibration_tells_right_from_wrong(likelihood):
    assert misses(checked(likelihood, X[2000:])).max() < 2.5
    assert misses(checked(likelihood, 3 * X[2000:])).max() > 4


def test_residuals_are_in_the_users_units():
    cases = checked("real 0.5:1", X[2000:])
    np.testing.assert_allclose(cases["actual"], RIGHT["real 0.5:1"][2000:])
    assert cases["residual"].std() == pytest.approx(0.5, rel=0.05)
    assert abs(checked("survival const-hazard", X[2000:])["residual"].mean()) < 0.08
