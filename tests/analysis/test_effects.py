"""Relevance and effects, where the true function is known."""

import numpy as np
import pandas as pd
import pytest

import netmc_studio as nm
from netmc_studio.analysis import effects


@pytest.fixture(scope="module")
def run():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        random.normal(size=(300, 3)) * [1, 10, 1], columns=["idle", "big", "small"]
    )
    table["kind"] = random.choice(["a", "b", "c"], 300)
    signal = 0.3 * table["big"] + 0.5 * table["small"] + 4.0 * (table["kind"] == "b")
    data = nm.Data(table, (100 + signal + 0.1 * random.normal(size=300)).rename("y"))
    run = nm.Run(nm.Model.parse("6 1 / io=1 bo=1", "real 0.1:1"), data, chains=2, seed=1)
    return run.sample(200, updates="sample-sigmas heatbath hybrid 30 0.3")


def test_relevance_is_the_standard_deviation_of_an_additive_effect(run):
    ranking, table = effects.relevance(run), run.data.train_table
    assert list(ranking.index) == ["big", "kind", "small", "idle"]
    parts = [0.3 * table["big"], 4.0 * (table["kind"] == "b"), 0.5 * table["small"], 0]
    expected = [np.std(part) / table["y"].std() for part in parts]
    np.testing.assert_allclose(ranking["mean"], expected, rtol=0.1, atol=0.01)
    assert (ranking["q05"] < ranking["mean"]).all()
    assert (ranking["mean"] < ranking["q95"]).all()


def test_relevance_is_the_same_in_batches(run, monkeypatch):
    whole = effects.relevance(run)
    monkeypatch.setattr(effects, "_INPUTS_AT_ONCE", 1)
    pd.testing.assert_frame_equal(effects.relevance(run), whole)


def test_effects_are_in_the_users_units(run):
    curve = effects.effect(run, "big")["y"]
    slope, level = np.polyfit(curve.index, curve["mean"], 1)
    assert slope == pytest.approx(0.3, abs=0.003)
    assert level == pytest.approx(101.3, abs=0.5)
    width = (curve["q95"] - curve["q05"]).to_numpy()
    assert width[0] > 2 * width.min() > 0
    levels = effects.effect(run, "kind")["y"]["mean"]
    assert (levels - levels["a"]).to_dict() == pytest.approx({"a": 0, "b": 4, "c": 0}, abs=0.06)


def test_an_unknown_input_is_named(run):
    with pytest.raises(nm.InputError, match="Did you mean 'small'"):
        effects.effect(run, "smal")
