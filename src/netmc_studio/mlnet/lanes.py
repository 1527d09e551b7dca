"""Moving a vector between float64, for distances, and float32, for `exp` and `log`."""

from typing import Any

from netmc_studio.compiled.structs import intrinsic
from netmc_studio.compiled.vectors import DOUBLES, FLOATS


@intrinsic
def narrowed(_: Any, vector: Any) -> Any:
    return FLOATS(DOUBLES), lambda c, b, s, args: b.fptrunc(args[0], c.get_value_type(FLOATS))


@intrinsic
def widened(_: Any, vector: Any) -> Any:
    return DOUBLES(FLOATS), lambda c, b, s, args: b.fpext(args[0], c.get_value_type(DOUBLES))
