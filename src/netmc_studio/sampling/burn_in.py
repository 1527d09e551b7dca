"""Choosing how much of a run to leave out."""

import numpy as np

LEAST_SHARE, MOST_SHARE = 0.1, 0.5


def settling_point(traces: list[np.ndarray]) -> int:
    """How many draws to drop from traces (chain, draw), by White's (1997) marginal standard error
    rule: the cut that makes the mean of what is left most precise."""
    n_draws = traces[0].shape[1]
    cuts = np.arange(int(n_draws * LEAST_SHARE), int(n_draws * MOST_SHARE) + 1)
    left = n_draws - cuts
    latest = 0
    for trace in traces if n_draws > 1 else []:
        values = np.clip(trace, -1e100, 1e100)
        backwards = (values - np.median(values, axis=1, keepdims=True))[:, ::-1]
        sums, squares = (np.cumsum(backwards**power, axis=1)[:, left - 1] for power in (1, 2))
        errors = (squares - sums**2 / left).sum(axis=0) / left**2
        latest = max(latest, int(cuts[errors.argmin()]))
    return latest
