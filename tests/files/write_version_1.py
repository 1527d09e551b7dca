"""Wrote version-1.netmc, which every later release must open. Never rerun it after a release."""

from pathlib import Path

import pandas as pd

import netmc_studio as nm

inputs = pd.DataFrame({"dose": [0.5, 1, None, 2, 2.5, 3, 3.5, 4], "diet": list("abababab")})
targets = pd.DataFrame({"growth": [1.1, 2.9, 1.8, 4.2, 3.4, 5.1, 4.3, 6.0]})
data = nm.Data(inputs[:6], targets[:6], inputs[6:], targets[6:])
model = nm.Model.parse("3 2 1 / ih=1:2:2 bh=1:2 ho=1:2 bo=1", "real 0.5:2")
run = nm.Run(model, data, chains=2, seed=7, schedule="0.5")
run.sample(6, updates="sample-sigmas heatbath 0.9 hybrid 10 0.2 negate").sample(6, updates="auto")
run.burn_in = 2
run.save(Path(__file__).with_name("version-1.netmc"))
run.trace("weights.ih").tofile(Path(__file__).with_name("version-1-weights.txt"), sep="\n")
