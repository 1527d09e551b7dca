"""Well-tried sequences to start from."""

from dataclasses import dataclass

from netmc_studio.operations.sequence import AUTO

# What a block that needs a schedule gets when the user has given none.
STARTER_SCHEDULE = "0.3:10"


@dataclass(frozen=True)
class Preset:
    name: str
    help: str
    updates: str
    coupled: bool = False


PRESETS = (
    Preset("Automatic", "Chooses and tunes its own updates during warm-up.", AUTO),
    Preset(
        "Standard HMC",
        "Gibbs sampling for the sigmas, then one long trajectory with fresh momentum.",
        "sample-sigmas heatbath hybrid 100:10 0.3",
    ),
    Preset(
        "Persistent HMC",
        "Keeps most of the momentum, so the sigmas update often without a random walk.",
        "repeat 10 sample-sigmas heatbath 0.95 hybrid 100:10 0.3 negate",
    ),
    Preset(
        "Joint HMC",
        "Long trajectories that move the weights and their sigmas together.",
        "sample-sigmas heatbath joint-hybrid 600:5:20 0.3:-0.4",
    ),
    Preset(
        "Random-grid upper sigmas",
        "Standard HMC, with random-grid Metropolis moves for the upper-level sigmas.",
        "sample-lower-sigmas repeat 10 rgrid-upper-sigmas 0.5 end heatbath hybrid 100:10 0.3",
    ),
    Preset(
        "Coupled chains",
        "Shared random numbers: HMC brings the chains close, and random grids make them meet.",
        "repeat 20 heatbath joint-hybrid 20 0.15:-0.6 sample-lower-sigmas end"
        " rgrid-met-1 -0.01 rgrid-upper-sigmas 0.5 sample-lower-sigmas",
        coupled=True,
    ),
)
