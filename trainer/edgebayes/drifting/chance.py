"""How far a difference lies beyond chance, in standard deviations, and whether it matters."""

from statistics import NormalDist

import numpy as np

from edgebayes_runtime import Array

# Half of a share's smallest step: without it, a test on few inputs alerts too often.
_CONTINUITY = 0.25
_SMALL_EFFECT, _FEWEST_POINTS = 0.2, 0.02
_FEWEST_UNITS = 8


def critical(false_alarms: float, tests: int) -> float:
    """The deviation that chance gives any of these two-sided tests that seldom (Bonferroni)."""
    return -NormalDist().inv_cdf(false_alarms / 2 / max(tests, 1))


def _divergence(share: Array, other: Array) -> Array:
    own, rest, common, others = np.maximum([share, 1 - share, other, 1 - other], 1e-300)
    return np.asarray(own * np.log(own / common) + rest * np.log(rest / others))


def share_deviation(usual: Array, usual_count: float, seen: Array, seen_count: float) -> Array:
    """The signed root of a G-test between two samples, which unlike a normal test holds for rare
    events. The counts are of independent inputs."""
    if min(usual_count, seen_count) <= 0:
        return np.zeros(np.shape(seen))
    total = usual_count + seen_count
    pooled = (usual * usual_count + seen * seen_count) / total
    gap = np.abs(seen - usual) - _CONTINUITY * (1 / usual_count + 1 / seen_count)
    gap = np.sign(seen - usual) * np.maximum(gap, 0)
    statistic = usual_count * _divergence(pooled - gap * seen_count / total, pooled)
    statistic += seen_count * _divergence(pooled + gap * usual_count / total, pooled)
    return np.asarray(np.sign(gap) * np.sqrt(2 * np.maximum(statistic, 0)))


def mean_deviation(shift: float, spread: float, usual_count: float, seen_count: float) -> float:
    """Student's t, as the normal deviation that is about as rare (Wallace)."""
    if usual_count <= 1 or seen_count <= 0:
        return 0.0
    t = shift / spread / np.sqrt(1 / usual_count + 1 / seen_count)
    freedom = usual_count - 1
    size = np.sqrt(freedom * np.log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return float(np.sign(t) * size)


def effect(usual: Array, seen: Array) -> Array:
    """Cohen's h."""
    return np.asarray(2 * (np.arcsin(seen.clip(0, 1) ** 0.5) - np.arcsin(usual.clip(0, 1) ** 0.5)))


def matters(usual: Array, seen: Array) -> Array:
    """From 50% to 60%, from 10% to 17%, or from none to 2%."""
    is_large = np.abs(effect(usual, seen)) >= _SMALL_EFFECT
    return np.asarray(is_large & (np.abs(seen - usual) >= _FEWEST_POINTS))


def dependence(values: Array, units: Array | None) -> float:
    """How many values are worth one independent one, where those of a unit resemble each other:
    the variance of their mean by units, over that which independence would give. Too few units
    are cut into stretches."""
    if units is None or len(values) < 2 or np.ptp(values) == 0:
        return 1.0
    units = np.unique(units, return_inverse=True)[1]
    if units.max() + 1 < _FEWEST_UNITS:
        stretches = np.arange(len(values)) * _FEWEST_UNITS // len(values)
        units = np.unique(units * _FEWEST_UNITS + stretches, return_inverse=True)[1]
    centred, count = values - values.mean(), units.max() + 1
    between = (np.bincount(units, centred) ** 2).sum() * count / (count - 1)
    return max(float(between / (centred**2).sum()), 1.0)


def separation(table: Array, class_shares: Array) -> tuple[float, float, float]:
    """How well bins tell classes apart, from counts of classes by bins and at the given mix of
    classes: the mean square contingency, what chance alone adds to it, and its most."""
    sizes = table.sum(axis=1)
    kept = (sizes > 0) & (class_shares > 0)
    if kept.sum() < 2:
        return 0.0, 0.0, 1.0
    mix, shares = class_shares[kept] / class_shares[kept].sum(), table[kept] / sizes[kept, None]
    overall = mix @ shares
    used = overall > 0
    contingency = mix @ ((shares - overall)[:, used] ** 2 / overall[used]).sum(axis=1)
    by_chance = (used.sum() - 1) * (mix * (1 - mix) / sizes[kept]).sum()
    return float(contingency), float(by_chance), float(max(min(used.sum(), kept.sum()) - 1, 1))
