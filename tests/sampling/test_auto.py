import numpy as np
import pytest
from sampling import twin
from scipy import stats

import netmc_studio as nm
from netmc_studio.data.generators import generate
from netmc_studio.operations.parse import parse_updates
from netmc_studio.tuning import tune_stepsizes

SMALL = "1 3 1 / ih=1:5 bh=0.7:5 ho=x1:5 bo=0.5"


def ranks_of_the_truth(model, replicates):
    """Simulation-based calibration (Talts et al., 2018), with data from SMALL and `real 0.3:5`."""
    random, network, ranks = np.random.default_rng(0), nm.Model.parse(SMALL, "real 1").network, []
    for seed in range(replicates):
        widths = {group.name: group.width for group in network.groups} | {"noise": 0.3}
        free = {
            name: widths[name] / np.sqrt(random.gamma(2.5, 0.4)) for name in widths if name != "bo"
        }
        sigmas = widths | free
        weights = {g.name: sigmas[g.name] * random.normal(size=g.shape) for g in network.groups}
        inputs = random.normal(size=(13, 1))
        outputs = twin.outputs(network, weights, inputs)
        targets = outputs + sigmas["noise"] * random.normal(size=outputs.shape)
        data = nm.Data(inputs[1:], targets[1:], standardize=False)
        run = nm.Run(model, data, chains=1, seed=seed).sample(195)
        run.burn_in = run.progress.tuning.frozen_at
        draws = [*(run.trace(f"sigma.{name}") for name in free), run.predict_draws(inputs[:1])]
        truths = [*free.values(), outputs[0, 0]]
        ranks.append([(own.ravel()[4::5] < x).sum() for own, x in zip(draws, truths, strict=True)])
    return np.array(ranks)


def least_p_value(ranks):
    """Each quantity's ranks, from 0 to 19, should fill five bins evenly."""
    return min(stats.chisquare(np.bincount(own // 4, minlength=5)).pvalue for own in ranks.T)


def test_auto_is_calibrated():
    assert least_p_value(ranks_of_the_truth(nm.Model.parse(SMALL, "real 0.3:5"), 200)) > 1e-3


def test_calibration_notices_a_wrong_prior():
    assert least_p_value(ranks_of_the_truth(nm.Model.parse(SMALL, "real 0.6:5"), 60)) < 1e-3


def test_auto_freezes_into_ordinary_blocks_that_carry_on_the_same():
    data = generate("moons")
    runs = [nm.Run(nm.Model.suggest(data), data, seed=1).sample(100) for _ in range(2)]
    frozen = str(runs[0].sequence)
    runs[0].sample(80), runs[1].sample(80, updates=frozen)
    assert str(runs[0].sequence) == frozen
    assert runs[0].burn_in >= 100
    assert 0.02 < runs[0].trace("rejection").mean() < 0.4
    np.testing.assert_array_equal(runs[0].progress.states, runs[1].progress.states)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("cases", "inputs", "classes"), [(50, 2000, 0), (400, 36, 8)])
def test_awkward_shapes_start_cleanly(cases, inputs, classes, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(cases, inputs))
    y = x[:, :classes].argmax(axis=1) if classes else x[:, 0] + 0.1 * random.normal(size=cases)
    data = nm.Data(x, y)
    model = nm.Model.suggest(data, [30], "class") if classes else nm.Model.suggest(data)
    run = nm.Run(model, data, chains=2, seed=seed).sample(20)
    run.burn_in = 10
    assert np.isfinite(run.trace("energy")).all()
    rejections = run.trace("rejection").mean(axis=1)
    assert rejections.max() < 1
    assert rejections.mean() < 0.7  # it is still tuning
    guessing = -cases * (np.log(classes) if classes else 1.6)
    assert run.trace("log_likelihood").min() > guessing


@pytest.mark.parametrize("unit", [1e-3, 1e7])
def test_survival_starts_cleanly_in_any_unit_of_time(unit):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    data = nm.Data(x, unit * random.exponential(np.exp(-x)))
    run = nm.Run(nm.Model.suggest(data, likelihood="survival"), data, seed=1).sample(30)
    truth = -200 * (1 + np.log(unit)) + x.sum()
    assert run.trace("log_likelihood").mean(axis=1) == pytest.approx([truth] * 4, abs=45)


def test_the_band_widens_in_a_gap():
    random = np.random.default_rng(0)
    x = np.concatenate([random.uniform(-3, -1, 40), random.uniform(1, 3, 40)])
    data = nm.Data(x, np.sin(2 * x) + 0.1 * random.normal(size=80))
    run = nm.Run(nm.Model.suggest(data), data, seed=1).sample(200)
    left, middle, right = run.predict_draws([[-2], [0], [2]]).std(axis=(0, 1))[:, 0]
    assert middle > 3 * max(left, right)


def test_heavy_tailed_noise_finds_its_level_at_once():
    random = np.random.default_rng(0)
    data = nm.Data(np.zeros(2000), 0.01 * random.standard_t(30, 2000), standardize=False)
    run = nm.Run(nm.Model.parse("1 1 / bo=1", "real 1:0.001::30"), data, seed=1, start=1)
    run.sample(20, updates="sample-noise")
    assert run.trace("sigma.noise")[:, -1] == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("factor", [1e-4, 50])
def test_tune_mends_a_stepsize_and_leaves_the_run_alone(factor):
    data = generate("wave")
    run = nm.Run(nm.Model.suggest(data), data, seed=1).sample(3)
    before = run.progress
    tuned = tune_stepsizes(run, f"sample-sigmas heatbath hybrid 30:3 {factor}")
    assert run.progress is before
    assert parse_updates(tuned).blocks[2]["steps"] == 30
    assert 0.01 < run.sample(300, updates=tuned).trace("rejection").mean() < 0.45
