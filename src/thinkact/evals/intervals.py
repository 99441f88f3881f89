"""95% confidence intervals that hold for few cases, and for scores near 0 or 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def mean_score(scores: Sequence[float]) -> Estimate:
    """Wilson's interval. With part marks it is wider than it need be."""
    n, mean = len(scores), fmean(scores)
    centre = (n * mean + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(n * mean * (1 - mean) + _Z**2 / 4) / (n + _Z**2)
    return Estimate(mean, max(centre - reach, 0.0), min(centre + reach, 1.0))


def paired_difference(scores: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """Agresti and Min's interval, which adds half a case to each of the four kinds of pair."""
    differences = [ours - theirs for ours, theirs in zip(scores, baseline, strict=True)]
    n = len(differences) + 2
    centre = sum(differences) / n
    reach = _Z * math.sqrt(((sum(d * d for d in differences) + 1) / n - centre**2) / n)
    return Estimate(fmean(differences), max(centre - reach, -1.0), min(centre + reach, 1.0))
