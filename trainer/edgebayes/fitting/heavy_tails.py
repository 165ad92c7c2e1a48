"""Student-t likelihoods on even bins. Their tails let a few odd features be outvoted."""

import numpy as np
from scipy.special import stdtr

from edgebayes_runtime import Array

from .moments import Moments

DEGREES_OF_FREEDOM = 4
_POOLED_SHARE = 0.5
VARIANCE_FLOOR = 0.1  # of the feature's variance over all classes
MAX_COST_NATS = 16.0


def even_bins(lows: Array, highs: Array, bins: int, finest: float) -> tuple[Array, Array, Array]:
    """Steps, origins and sizes of about `bins` bins that reach a little past the data."""
    steps = 2.0 ** np.round(np.log2(np.maximum((highs - lows) / (bins - 2), finest)))
    origins = np.round(lows / steps - 0.5).astype(int)
    return steps, origins, np.round(highs / steps + 0.5).astype(int) - origins + 1


def spreads(moments: Moments, finest: float, floor_share: float = VARIANCE_FLOOR) -> Array:
    """A scale per column and feature, steadied by the other columns."""
    own = moments.variance
    shared = (1 - _POOLED_SHARE) * own + _POOLED_SHARE * own.mean(axis=0)
    floor = np.maximum(floor_share * moments.pooled().variance, finest**2)
    return np.asarray(np.sqrt(np.maximum(shared, floor)))


def bin_costs(means: Array, scales: Array, step: float, origin: int, size: int) -> Array:
    """Bins by columns, in nats above the table's least. The end bins hold no more than their own
    width, so that a value far off the grid fits badly."""
    centres = (origin + np.arange(size)[:, None]) * step
    distances = np.abs(centres - means)
    mass = stdtr(DEGREES_OF_FREEDOM, (step / 2 - distances) / scales)
    mass -= stdtr(DEGREES_OF_FREEDOM, (-step / 2 - distances) / scales)
    costs = -np.log(np.maximum(mass, 1e-300))
    return np.asarray(np.minimum(costs - costs.min(), MAX_COST_NATS))
