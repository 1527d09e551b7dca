"""A group of parameters that share a prior, and the places in a network where one can be."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from netmc_studio.errors import InputError
from netmc_studio.model.prior import Prior

Kind = Literal["weights", "bias", "offset"]
MIN_SCALED_WIDTH = 1e-30


class Place(NamedTuple):
    """Layers count from the inputs, 0. Only weights have a source."""

    kind: Kind
    source: int | None
    destination: int


def places(n_hidden: int) -> dict[str, Place]:
    """Every group that a network of this depth can have, in the positional spelling's order."""
    found = {"ti": Place("offset", None, 0)}
    for hidden in range(n_hidden):
        if hidden > 0:
            found[f"hh{hidden}"] = Place("weights", hidden, hidden + 1)
        found[f"ih{hidden}"] = Place("weights", 0, hidden + 1)
        found[f"bh{hidden}"] = Place("bias", None, hidden + 1)
        found[f"th{hidden}"] = Place("offset", None, hidden + 1)
    for hidden in reversed(range(n_hidden)):
        found[f"h{hidden}o"] = Place("weights", hidden + 1, n_hidden + 1)
    found["io"] = Place("weights", 0, n_hidden + 1)
    found["bo"] = Place("bias", None, n_hidden + 1)
    return found


def adjustment_layers(n_hidden: int) -> dict[str, int]:
    return {f"ah{hidden}": hidden + 1 for hidden in range(n_hidden)} | {"ao": n_hidden + 1}


def short_names(n_hidden: int) -> dict[str, str]:
    """The long name that each short one stands for."""
    if n_hidden == 0:
        return {}
    names = {"ih": "ih0", "bh": "bh0", "th": "th0", "ah": "ah0", "ho": f"h{n_hidden - 1}o"}
    return names | ({"hh": "hh1"} if n_hidden > 1 else {})


@dataclass(frozen=True)
class Group:
    name: str
    kind: Kind
    source: int | None
    destination: int
    prior: Prior
    source_units: tuple[int, ...]
    shape: tuple[int, ...]

    @classmethod
    def at(
        cls, name: str, sizes: Sequence[int], prior: Prior, omitted: Collection[int] = ()
    ) -> "Group":
        """The group of this long name, between layers of these sizes, less the omitted inputs."""
        kind, source, destination = places(len(sizes) - 2)[name]
        if source is None:
            return cls(name, kind, source, destination, prior, (), (sizes[destination],))
        kept = tuple(sorted(set(range(sizes[source])).difference(omitted)))
        return cls(name, kind, source, destination, prior, kept, (len(kept), sizes[destination]))

    def __post_init__(self) -> None:
        prior = self.prior
        if prior.learnt_tail:
            raise InputError("Only the noise can have a learnt tail ('?').")
        if self.kind != "weights":
            if prior.scaled or prior.unit_widths:
                raise InputError("Only weights can be scaled ('x') or have a list of widths.")
            if math.isfinite(prior.alphas[2]):
                raise InputError("Biases and offsets take at most two alphas, as in 1:0.5:4.")
        elif not self.source_units:
            raise InputError("Every input would be omitted. Remove the connection instead.")
        elif len(prior.unit_widths) not in (0, self.shape[0]):
            raise InputError(
                f"There are {len(prior.unit_widths)} widths for {self.shape[0]} source units."
            )
        elif self.width < MIN_SCALED_WIDTH:
            raise InputError("With so small an alpha, 'x' scales the width down to nothing.")

    @property
    def place(self) -> Place:
        return Place(self.kind, self.source, self.destination)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def width(self) -> float:
        """The top-level width, after `x` scaling."""
        return self.prior.scaled_width(self.shape[0])

    @property
    def unit_alpha(self) -> float:
        """How closely each source unit's precision follows the group's; infinite without ARD."""
        return self.prior.alphas[1] if self.kind == "weights" else math.inf

    @property
    def tail(self) -> float:
        """The values' Student-t degrees of freedom; infinite if they are Gaussian."""
        return self.prior.alphas[2 if self.kind == "weights" else 1]
