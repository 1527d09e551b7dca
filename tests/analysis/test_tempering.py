import numpy as np
import pytest
from scipy.stats import norm

import netmc_studio as nm

TARGETS = np.random.default_rng(0).normal(2, 0.5, 30)
DATA = nm.Data(np.zeros((30, 1)), TARGETS, standardize=False)
MODEL = nm.Model.parse("1 1 / bo=1", "real 0.5")
SCHEDULE, MOVES = "0 0.005:7", "heatbath hybrid 3 0.6"
GRID = np.linspace(-6, 6, 4001)
FITS = norm(GRID[:, None], 0.5).logpdf(TARGETS).sum(axis=1)
PRECISION = 1 + 30 / 0.25
MEAN = TARGETS.sum() / 0.25 / PRECISION


def test_the_biases_are_the_log_normalising_constants():
    run = nm.Run(MODEL, DATA, seed=1, schedule=SCHEDULE)
    schedule = nm.tune_biases(run)
    logs = np.log([np.sum(norm.pdf(GRID) * np.exp(beta * FITS)) for beta in schedule.betas])
    assert schedule.betas == run.schedule.betas
    assert schedule.biases == pytest.approx(logs - logs[-1], abs=0.3)
    assert logs[0] - logs[-1] > 15
    assert run.iteration == 0


def test_tuned_chains_visit_every_level_and_only_cold_draws_count():
    schedule = str(nm.tune_biases(nm.Run(MODEL, DATA, seed=1, schedule=SCHEDULE)))
    run = nm.Run(MODEL, DATA, seed=2, schedule=schedule)
    run.sample(6000, updates=f"repeat 5 {MOVES} sim-temp neg-dir")
    shares = np.bincount(run.trace("level").astype(int).ravel()) / run.trace("level").size
    assert shares == pytest.approx(1 / 9, rel=0.3)
    cold = run.posterior().get("weights.bo")
    assert cold.mean() == pytest.approx(MEAN, abs=5 / np.sqrt(PRECISION * cold.size / 2))
    assert cold.var() == pytest.approx(1 / PRECISION, rel=0.2)
    assert run.trace("weights.bo").var() > 10 * cold.var()


def test_under_ais_draws_are_whole_runs_with_their_weights():
    run = nm.Run(MODEL, DATA, seed=1, schedule="0.005:19")
    run.sample(7, updates=f"{MOVES} sim-temp neg-dir")
    run.sample(20 * 400 + 3, updates=f"AIS {MOVES}")
    draws = run.posterior()
    assert (draws.iterations == 7 + 20 * np.arange(1, 401)).all()
    weights = np.exp(draws.log_weights)
    exact = np.trapezoid(norm.pdf(GRID) * np.exp(FITS), GRID)
    assert abs(weights.mean() - exact) < 4 * weights.std() / np.sqrt(weights.size) < 0.2 * exact


def test_tempered_transitions_cross_between_mirror_modes():
    inputs = np.linspace(-2, 2, 20)[:, None]
    data = nm.Data(inputs, 2 * np.tanh(1.5 * inputs), standardize=False)
    model, moves = nm.Model.parse("1 1 1 / ih=2 ho=2", "real 0.5"), "heatbath hybrid 10 0.3:-0.5"

    def positive_shares(updates):
        run = nm.Run(model, data, seed=1, schedule="0.003:40").sample(400, updates=updates)
        return (run.posterior().get("weights.ho") > 0).mean(axis=(1, 2, 3))

    assert set(positive_shares(moves)) <= {0, 1}
    assert positive_shares(f"temp-trans {moves}") == pytest.approx(0.5, abs=0.3)


@pytest.mark.parametrize(
    ("schedule", "cause"), [(None, "without a schedule"), ("0.1:5000", "most")]
)
def test_bad_input(schedule, cause):
    with pytest.raises(nm.InputError, match=cause):
        nm.tune_biases(nm.Run(MODEL, DATA, schedule=schedule))
