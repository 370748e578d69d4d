"""Figures with their 95% confidence intervals."""

import math
import random
import statistics
from collections.abc import Sequence

from msgspec import Struct

_Z = statistics.NormalDist().inv_cdf(0.975)
_RESAMPLES = 1000


class Rate(Struct, frozen=True):
    """`rate` and `interval` are None when there was nothing to count."""

    count: int
    of: int
    rate: float | None = None
    interval: tuple[float, float] | None = None


class Amount(Struct, frozen=True):
    """`total` is all that was spent. `mean` is for one finished review, and it takes two to have an `interval`."""

    total: float
    mean: float | None = None
    interval: tuple[float, float] | None = None


def rate(outcomes: Sequence[bool]) -> Rate:
    """With Wilson's interval, which stays honest for few cases and at 0% and 100%."""
    count, of = sum(outcomes), len(outcomes)
    if not of:
        return Rate(0, 0)
    middle = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    return Rate(count, of, round(count / of, 4), (abs(round(middle - reach, 4)), round(middle + reach, 4)))


def amount(finished: Sequence[float], unfinished: Sequence[float] = ()) -> Amount:
    """With a seeded bootstrap interval, since costs are skewed and cannot be negative."""
    total = round(sum(finished) + sum(unfinished), 6)
    if len(finished) < 2:
        return Amount(total, next(iter(finished), None))
    chance = random.Random(0)
    means = [statistics.fmean(chance.choices(finished, k=len(finished))) for _ in range(_RESAMPLES)]
    low, *_, high = statistics.quantiles(means, n=40)
    return Amount(total, round(statistics.fmean(finished), 6), (round(low, 6), round(high, 6)))
