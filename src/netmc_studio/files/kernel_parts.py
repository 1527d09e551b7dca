"""A kernel network as named fields and arrays, and back."""

from dataclasses import asdict

import numpy as np

from netmc_studio.files.container import Contents
from netmc_studio.mlnet import MLNet, Rates
from netmc_studio.mlnet.learnt import COLUMNS, MAX_CYCLES, Learnt
from netmc_studio.mlnet.samples import Samples
from netmc_studio.mlnet.sweeps import LARGEST_VARIANCE


def contents_of(net: MLNet) -> Contents:
    learnt = net.learnt  # one value, though the net may be learning
    samples = learnt.samples
    fields = {"kernels": net.kernels, "variance": net.variance, "seed": net.seed}
    arrays = {"state": learnt.state, "enabled": samples.enabled, "history": learnt.records}
    return Contents("kernel network", fields | {"rates": asdict(net.rates)}, arrays, samples.data)


def restore(contents: Contents) -> MLNet:
    value = contents.value
    net = MLNet(value("kernels", int), value("variance", float), value("seed", int))
    net.rates = value("rates", Rates)
    samples = Samples.of(contents.data, contents.array("enabled", (None,)))
    shape = len(samples.labels), 2, net.kernels, samples.data.n_inputs + 1
    state, history = contents.array("state", shape), contents.array("history", (None, len(COLUMNS)))
    in_range = (abs(state) <= LARGEST_VARIANCE).all() and np.isfinite(history).all()
    if not (in_range and (state[:, 0, :, -1] >= 1 / LARGEST_VARIANCE).all()):
        raise ValueError("the kernels' numbers are out of range")
    if len(history) > MAX_CYCLES:
        raise ValueError("the history is too long")
    net.learnt = Learnt(samples, state, len(history), history.copy())
    return net
