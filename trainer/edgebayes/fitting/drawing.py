"""Rows drawn from counts, for a drift reference where no real ones are at hand. Each feature has
its counted distribution in each class; how features go together is not known."""

import numpy as np

from edgebayes_runtime import Array

_MOST_ROWS = 4096


def _marks(class_weights: Array, rows: int) -> Array:
    return np.asarray((np.arange(rows) + 0.5) * (class_weights.sum() / rows))


def drawn_classes(class_weights: Array, counted_rows: int) -> Array:
    marks = _marks(class_weights, min(counted_rows, _MOST_ROWS))
    return np.searchsorted(class_weights.cumsum(), marks)


def drawn_values(
    firsts: Array, lasts: Array, counts: Array, class_weights: Array, rows: int
) -> Array:
    """For those classes, at even quantiles of cells that reach from `firsts` to `lasts`."""
    missing = np.maximum(class_weights - counts.sum(axis=0), 0)
    masses, marks = np.vstack([counts, missing]).T.ravel(), _marks(class_weights, rows)
    running = masses.cumsum()
    found = np.searchsorted(running, marks)
    firsts, lasts = (np.append(one, np.nan)[found % (len(one) + 1)] for one in (firsts, lasts))
    return np.asarray(lasts - (lasts - firsts) * (running[found] - marks) / masses[found])
