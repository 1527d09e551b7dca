"""Random numbers, keyed by chain, iteration and operation.

Each operation starts a SplitMix64 stream of its own. Draws therefore do not depend on threads,
pauses or saving, and chains with the same key are coupled.
"""

import math

import numpy as np

from netmc_studio.compiled.chain import Chain
from netmc_studio.compiled.routines import helper, routine

GOLDEN = 0x9E3779B97F4A7C15


def _ziggurat_edges() -> np.ndarray:
    """Right edges of 128 strips of equal area under exp(−x²/2) (Marsaglia and Tsang, 2000)."""
    tail, area = 3.442619855899, 9.91256303526217e-3
    edges = [area * math.exp(tail**2 / 2), tail]
    while len(edges) < 128:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    return np.array([*edges, 0.0])


EDGES = _ziggurat_edges()


@helper
def scramble(key: int) -> int:
    bits = np.uint64(key)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@helper
def following(key: int) -> int:
    # Unsigned, because the compiler may assume that signed sums never wrap.
    return int(np.int64(np.uint64(key) + np.uint64(GOLDEN)))


@helper
def _bits(chain: Chain) -> int:
    chain.random = following(chain.random)
    return scramble(chain.random)


@helper
def uniform(chain: Chain) -> float:
    """Strictly between 0 and 1."""
    return ((_bits(chain) & (2**52 - 1)) + 0.5) * 2.0**-52


@helper
def random_index(chain: Chain, count: int) -> int:
    return int(uniform(chain) * count)


@helper
def exponential(chain: Chain) -> float:
    return -math.log(uniform(chain))


@routine
def normal(chain: Chain) -> float:
    while True:
        bits = _bits(chain)
        strip = bits & 127
        outer, inner = EDGES[strip], EDGES[strip + 1]
        x = (bits >> 11) * 2.0**-52 * outer
        if abs(x) < inner:
            return x
        if strip == 0:
            while True:
                excess = exponential(chain) / inner
                if 2 * exponential(chain) > excess * excess:
                    return math.copysign(inner + excess, x)
        low, high = math.exp((x * x - outer * outer) / 2), math.exp((x * x - inner * inner) / 2)
        if low + uniform(chain) * (high - low) < 1:
            return x


@routine
def gamma(chain: Chain, shape: float) -> float:
    """Of rate 1 (Marsaglia and Tsang, 2000). The count of numbers used depends on shape alone."""
    if shape <= 0:
        return 0.0
    boost = math.exp(-exponential(chain) / shape) if shape < 1 else 1.0
    centre = shape + 2 / 3 if shape < 1 else shape - 1 / 3
    spread = 1 / math.sqrt(9 * centre)
    while True:
        x, u = normal(chain), uniform(chain)
        root = 1 + spread * x
        cube = root * root * root
        if root > 0 and (
            u < 1 - 0.0331 * x * x * x * x
            or math.log(u) < x * x / 2 + centre * (1 - cube + math.log(cube))
        ):
            return centre * cube * boost


@helper
def _fall(x: float, above: float, below: float) -> float:
    return above * (math.expm1(x) - x) + below * (math.expm1(-x) + x)


@helper
def _reach(above: float, below: float) -> float:
    """A distance to the right of the mode at which the log density has fallen by about 1."""
    x = min(math.sqrt(2 / (above + below)), 1.0)
    while _fall(x, above, below) < 0.7 and x < 400:
        x *= 1.3
    return x


@routine
def inverse_gaussian(chain: Chain, power: float, rate: float, inverse_rate: float) -> float:
    """A draw from the density ∝ τ^(power − 1) · exp(−rate·τ − inverse_rate/τ).

    It is log-concave in log τ, so a flat top with two exponential tails bounds it.
    """
    larger = (abs(power) + math.hypot(power, 2 * math.sqrt(rate) * math.sqrt(inverse_rate))) / 2
    smaller = rate * inverse_rate / larger
    above, below = (larger, smaller) if power > 0 else (smaller, larger)
    right, left = _reach(above, below), _reach(below, above)
    right_scale = right / _fall(right, above, below)
    left_scale = left / _fall(-left, above, below)
    right_tail = right_scale * math.exp(-right / right_scale)
    left_tail = left_scale * math.exp(-left / left_scale)
    total = left + right + left_tail + right_tail
    while total < math.inf:
        x, bound = uniform(chain) * total - left, 0.0
        if x > right + right_tail:
            x = -left - left_scale * exponential(chain)
            bound = -x / left_scale
        elif x > right:
            x = right + right_scale * exponential(chain)
            bound = x / right_scale
        if exponential(chain) > _fall(x, above, below) - bound:
            return above / rate * math.exp(x)
    return math.nan
