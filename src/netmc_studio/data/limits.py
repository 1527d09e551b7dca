"""How much data is taken. Each limit is checked before the work that it guards."""

from netmc_studio.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_LEVELS = 1_000
MAX_CELLS = 200_000_000


def check_bytes(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    for count, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"{name} has {count:,} {unit}, over the limit of {limit:,}.")
