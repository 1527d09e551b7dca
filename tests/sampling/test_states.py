import json

import numpy as np
import pytest

import netmc_studio as nm


def assert_groups_close(found, expected, tolerance):
    assert found.keys() == expected.keys()
    largest = max(np.abs(values).max() for values in expected.values())
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=0, atol=tolerance * largest)


@pytest.mark.parametrize("spelling", ["network", "network_positional"])
@pytest.mark.parametrize("number", range(15))
def test_a_state_matches_fbm(shared, number, spelling):
    case = json.loads((shared / "reference/states.json").read_text())[number]
    model = nm.Model.parse(case[spelling], case["likelihood"])
    data = nm.Data(case["inputs"], case["targets"], standardize=False)
    found = model.evaluate(data, case["weights"], case["sigmas"])
    if "outputs" in case:
        assert_groups_close({"o": found.outputs}, {"o": case["outputs"]}, 1e-4)
    assert found.log_likelihood == pytest.approx(case["log_likelihood"], rel=1e-4)
    assert found.log_prior == pytest.approx(case["log_prior"], rel=1e-6)
    assert_groups_close(found.gradient, case["gradient"], 1e-4)
    for name, stepsizes in case["stepsizes"].items():
        np.testing.assert_allclose(found.stepsizes[name], stepsizes, rtol=1e-6)
