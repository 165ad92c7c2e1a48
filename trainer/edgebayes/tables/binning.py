"""Joins the cells of a fine grid into bins."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from edgebayes_runtime import Array

if TYPE_CHECKING:
    from .histograms import Histogram

MOST_BINS = 31
_MARGIN_IN_RANGES = 10.0


def _information(counts: Array) -> Array:
    """Rows times class entropy, in nats, with the classes along the first axis."""
    totals = counts.sum(axis=0)
    spread = np.einsum("i...,i...->...", counts, np.log(counts + 1e-300))
    return np.asarray(totals * np.log(totals + 1e-300) - spread)


def supervised_cuts(counts: Array, most: int) -> list[int]:
    """The cells at which bins start, apart from the first: up to `most`, the coarsest first. Each
    bin is cut where that gains most, while the gain pays for describing the cut (Fayyad and Irani,
    1993). All the bins of one depth are cut at once."""
    running = np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)]).T.copy()
    cells, bounds = np.arange(len(counts)), np.array([0, len(counts)])
    cuts: list[int] = []
    while len(cuts) < most:
        owners = np.searchsorted(bounds, cells, "right") - 1
        start, end = running[:, bounds[owners]], running[:, bounds[owners + 1]]
        parts = np.stack([end - start, running[:, :-1] - start, end - running[:, :-1]], axis=1)
        information = _information(parts)
        gains = information[0] - information[1] - information[2]
        best = np.lexsort((-gains, owners))[bounds[:-1]]
        sizes, classes = parts[:, :, best].sum(axis=0), (parts[:, :, best] > 0).sum(axis=0)
        whole, below, above = classes * information[:, best] / (sizes + 1e-300)
        cost = np.log(np.maximum(sizes[0] - 1, 1)) + classes[0] * np.log(3) - whole + below + above
        worth = gains[best] - cost
        paying = [index for index in np.argsort(-worth, kind="stable") if worth[index] > 0]
        if not paying:
            break
        cuts += best[paying].tolist()
        bounds = np.sort(np.concatenate([bounds, best[paying]]))
    return cuts[:most]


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


def familiar_range(histogram: "Histogram") -> tuple[float, float]:
    """Far wider than the data, less its few most extreme values, which may be slips."""
    values, masses = histogram.values.astype(float), histogram.counts.sum(axis=1)
    trimmed = max(0.001 * masses.sum(), masses.min())
    inner = values[(masses.cumsum() > trimmed) & (masses[::-1].cumsum()[::-1] > trimmed)]
    inner = inner if len(inner) > 1 else values
    margin = _MARGIN_IN_RANGES * float(np.ptp(inner))
    return inner[0] - margin, inner[-1] + margin


def without_slips(histogram: "Histogram") -> "Histogram":
    """An occupied histogram, less the values that the model would itself find unfamiliar."""
    low, high = familiar_range(histogram)
    is_familiar = (histogram.values.astype(float) >= low) & (histogram.values.astype(float) <= high)
    if is_familiar.all():
        return histogram
    return replace(histogram, counts=histogram.counts * is_familiar[:, None]).occupied()


def rounded_edge(edge: float, below: float, above: float) -> np.float32:
    """The value with the fewest digits near the middle of a gap, which reads well in reasons."""
    for digits in range(1, 9):
        short = float(f"{edge:.{digits}g}")
        if abs(short - edge) <= min(edge - below, above - edge) / 50:
            return np.float32(short) if np.float32(short) > np.float32(below) else np.float32(edge)
    return np.float32(edge)
