"""Joins the cells of a fine grid into bins."""

import heapq

import numpy as np
from scipy.special import xlogy

from edgebayes_runtime import Array

from .counts import Histogram

_MARGIN_IN_RANGES = 10.0


def _information(counts: Array) -> Array:
    """Rows times class entropy, in nats, along the last axis."""
    totals = counts.sum(axis=-1)
    return np.asarray(xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1))


def _best_cut(counts: Array) -> tuple[float, int]:
    """The best cut, and what it gains beyond the cost of describing it (Fayyad and Irani, 1993)."""
    if len(counts) < 2:
        return 0.0, 0
    running = counts.cumsum(axis=0)
    whole, below = running[-1], running[:-1]
    above = np.maximum(whole - below, 0)
    cut = int(np.argmin(_information(below) + _information(above)))
    parts = np.stack([whole, below[cut], above[cut]])
    information, classes = _information(parts), (parts > 0).sum(axis=1)
    entropies = classes * information / np.maximum(parts.sum(axis=1), 1e-300)
    cost = np.log(max(whole.sum() - 1, 1)) + classes[0] * np.log(3) - entropies @ [1, -1, -1]
    return float(information @ [1, -1, -1] - cost), cut + 1


def supervised_cuts(counts: Array, most: int) -> list[int]:
    """The cells at which bins start, apart from the first: up to `most`, the best first."""
    cuts: list[int] = []
    candidates: list[tuple[float, int, int, int]] = []
    spans = [(0, len(counts))]
    while len(cuts) < most:
        for start, end in spans:
            gain, cut = _best_cut(counts[start:end])
            if gain > 0:
                heapq.heappush(candidates, (-gain, start + cut, start, end))
        if not candidates:
            break
        _, cut, start, end = heapq.heappop(candidates)
        cuts.append(cut)
        spans = [(start, cut), (cut, end)]
    return cuts


def quantile_cuts(masses: Array, bins: int) -> list[int]:
    if len(masses) <= bins:
        return list(range(1, len(masses)))
    # Capped, so that one common value does not use up the bins of all the others.
    capped = np.minimum(masses, masses.sum() / bins)
    middles = (capped.cumsum() - capped / 2) / capped.sum()
    return (np.flatnonzero(np.diff(np.floor(middles * bins))) + 1).tolist()


def weighted_quantiles(values: Array, masses: Array, shares: list[float]) -> Array:
    middles = (masses.cumsum() - masses / 2) / masses.sum()
    return np.asarray(np.interp(shares, middles[masses > 0], values[masses > 0]))


def familiar_range(histogram: Histogram) -> tuple[float, float]:
    """Far wider than the data, less its few most extreme values, which may be slips."""
    values, masses = histogram.values.astype(float), histogram.counts.sum(axis=1)
    trimmed = max(0.001 * masses.sum(), masses.min())
    inner = values[(masses.cumsum() > trimmed) & (masses[::-1].cumsum()[::-1] > trimmed)]
    inner = inner if len(inner) > 1 else values
    margin = _MARGIN_IN_RANGES * float(np.ptp(inner))
    return inner[0] - margin, inner[-1] + margin


def rounded_edge(edge: float, below: float, above: float) -> np.float32:
    """The value with the fewest digits near the middle of a gap, which reads well in reasons."""
    for digits in range(1, 9):
        short = float(f"{edge:.{digits}g}")
        if abs(short - edge) <= min(edge - below, above - edge) / 50:
            return np.float32(short) if np.float32(short) > np.float32(below) else np.float32(edge)
    return np.float32(edge)
