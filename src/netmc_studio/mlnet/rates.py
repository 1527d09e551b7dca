"""How a kernel network learns: its rates, momenta and mode."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from netmc_studio.errors import InputError

MAX_RATE = 1000
MAX_VARIANCE = 1000
DEFAULT_MOMENTUM = 0.5


@dataclass(frozen=True)
class Rates:
    """`p` is for the kernels' positions and `s` for their variances. None is an automatic rate."""

    etap: float | None = None
    alphap: float = DEFAULT_MOMENTUM
    etas: float | None = None
    alphas: float = DEFAULT_MOMENTUM
    batch: bool = False

    def __post_init__(self) -> None:
        for name, rate in {"etap": self.etap, "etas": self.etas}.items():
            if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) <= MAX_RATE):
                raise _refusal(f"The rate '{name}'", f"from 0 to {MAX_RATE}", rate)
        for name, momentum in {"alphap": self.alphap, "alphas": self.alphas}.items():
            if not (isinstance(momentum, Real) and abs(float(momentum)) < 1):
                raise _refusal(f"The momentum '{name}'", "strictly between -1 and 1", momentum)
        if self.batch not in (True, False):
            raise _refusal("'batch'", "True or False", self.batch)


def check_variance(variance: Any) -> float:
    if not (isinstance(variance, Real) and 0 < float(variance) < MAX_VARIANCE):
        raise _refusal("The starting 'variance'", f"above 0 and below {MAX_VARIANCE}", variance)
    return float(variance)


def _refusal(what: str, allowed: str, value: Any) -> InputError:
    shown = f"{float(value):g}" if isinstance(value, Real) else repr(value)[:40]
    return InputError(f"{what} must be {allowed}, not {shown}.")
