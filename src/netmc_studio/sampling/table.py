"""The draws that a run keeps, thinned evenly to stay within a budget of memory."""

from dataclasses import dataclass, replace

import numpy as np

MEMORY_BUDGET = 500_000_000
_LEAST_ROWS = 4


@dataclass(frozen=True, eq=False)
class DrawTable:
    """Row r holds iteration (r + 1)·thinning. A table is a value: adding to it gives a new one, and
    rows in use are never overwritten, so other threads read it with no lock."""

    room: np.ndarray  # (row, chain, column)
    n_rows: int = 0
    thinning: int = 1

    @property
    def rows(self) -> np.ndarray:
        return self.room[: self.n_rows]

    def added(self, records: np.ndarray, done: int, budget: int) -> "DrawTable":
        """With `records` (iteration, chain, column), which follow the `done` iterations before."""
        # Thinning copies half the rows while the old ones still exist.
        most = max(int(budget / 1.5) // records[0].nbytes, _LEAST_ROWS)
        thinning, total = self.thinning, done + len(records)
        while total // thinning > most:
            thinning *= 2
        table, n_rows = self, total // thinning
        if thinning != self.thinning or n_rows > len(self.room):
            step = thinning // self.thinning
            kept = self.rows[step - 1 :: step]
            table = DrawTable(np.empty((min(2 * n_rows, most), *records.shape[1:])), len(kept))
            table.room[: len(kept)] = kept
        table.room[table.n_rows : n_rows] = records[-(done + 1) % thinning :: thinning]
        return replace(table, n_rows=n_rows, thinning=thinning)

    def rows_after(self, iteration: int, limit: int | None = None) -> np.ndarray:
        """Evenly spaced rows, more than half of `limit` if there are enough. As a run grows the
        same rows keep being chosen, so plots hold still."""
        first = min(iteration // self.thinning, self.n_rows)
        step = 1
        while limit and self.n_rows - first > limit * step:
            step *= 2
        return np.arange(first + -(first + 1) % step, self.n_rows, step)
