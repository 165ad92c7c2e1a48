"""The simple recipe: Bernoulli naive Bayes on whether each band's share passes a threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import entr

from edgebayes_runtime import Array, blob
from edgebayes_runtime.blob.front_ends import Bands

from ..fitting.budget import noted_size, too_small, usable_bytes
from .fitted import Fitted, as_costs, empty_contents

RATE = 100
WINDOW = 1024  # so 512 bins
_BANDS = 32
_CANDIDATES = 63


def even_bands(bands: Bands) -> Bands:
    """The same span in bands of one width, as shares, and nothing else."""
    top = sum(width * count for _, width, count in bands.runs)
    width = bands.window // 2 // _BANDS
    return replace(bands, runs=((0, width, top // width),), shares=True, statistics=())


def _best_threshold(values: Array, classes: Array) -> float:
    """The one that says most about the class; among equals, the middle of their range."""
    marks = np.quantile(values, np.linspace(0, 1, _CANDIDATES + 1))
    candidates = (marks[:-1] + marks[1:]) / 2
    above = np.array(
        [(values[classes == one, None] > candidates).mean(axis=0) for one in np.unique(classes)]
    )
    overall = above.mean(axis=0)
    told = entr(overall) + entr(1 - overall) - (entr(above) + entr(1 - above)).mean(axis=0)
    best = candidates[told >= told.max() - 1e-9]
    return float(best[len(best) // 2])


def fit_simple_model(
    features: Array, classes: Array, labels: Sequence[str], bands: Bands, budget: int
) -> Fitted:
    thresholds = np.array([_best_threshold(band, classes) for band in features.T], np.float32)
    above = np.array(
        [(features[classes == i] > thresholds).sum(axis=0) for i in range(len(labels))]
    )
    chances = (above.T + 1) / (np.bincount(classes) + 2)  # Laplace's rule
    frame = empty_contents(bands, labels, [1] * len(labels))
    tables = list(as_costs(-np.log(np.stack([1 - chances, chances], axis=1)), frame))
    contents = replace(frame, blocks=[blob.BernoulliBlock(thresholds, tables)])
    if (size := noted_size(contents)) > usable_bytes(budget):
        raise too_small(budget, size, "the simple recipe for these classes")
    return Fitted.of(contents, features, classes)
