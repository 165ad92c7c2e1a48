"""Splits classes into regimes. Speed or load moves all features at once, which one column of
independent terms cannot follow."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, vq

from edgebayes_runtime import Array

MAX_PER_CLASS = 6
_MIN_ROWS = 12
_MIN_EXPLAINED = 0.15  # of a regime's scatter; halving plain noise explains a few percent
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Split:
    """Moves these rows into a new regime."""

    gain: float
    rows: Array


def _best_split(features: Array, rows: Array) -> Split:
    useless = Split(0.0, rows[:0])
    if len(rows) < 2 * _MIN_ROWS:
        return useless
    centred = features[rows] - features[rows].mean(axis=0)
    sample = centred[:: 1 + len(rows) // _SAMPLE_ROWS]
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    reach = axes[:, -1] * np.sqrt(max(variances[-1], 0))
    centres, _ = kmeans(sample, np.array([-reach, reach]), thresh=1e-3)
    sides, distances = vq(centred, centres)
    scatter = float((centred**2).sum())
    gain = scatter - float((distances**2).sum())
    if min(sides.sum(), len(rows) - sides.sum()) < _MIN_ROWS or gain <= _MIN_EXPLAINED * scatter:
        return useless
    return Split(gain, rows[sides == 1])


def find_splits(features: Array, classes: Array, most: int) -> list[Split]:
    """Up to `most` splits, the best first, so that a budget can take any leading part."""
    if most == 0:
        return []
    class_count = int(classes.max()) + 1
    features = features.astype(float)
    members = [np.flatnonzero(classes == index) for index in range(class_count)]
    candidates = [_best_split(features, rows) for rows in members]
    owners = list(range(class_count))
    splits: list[Split] = []
    while len(splits) < most:
        # Each class counts alike, however long its recordings are.
        gains = [
            split.gain / np.count_nonzero(classes == owner) * (owners.count(owner) < MAX_PER_CLASS)
            for split, owner in zip(candidates, owners, strict=True)
        ]
        best = int(np.argmax(gains))
        if gains[best] <= 0:
            break
        split = candidates[best]
        splits.append(split)
        members[best] = np.setdiff1d(members[best], split.rows, assume_unique=True)
        candidates[best] = _best_split(features, members[best])
        members.append(split.rows)
        candidates.append(_best_split(features, split.rows))
        owners.append(owners[best])
    return splits


def assign_columns(classes: Array, splits: list[Split]) -> tuple[Array, list[int]]:
    """Each row's score column, and the number of columns of each class."""
    keys = classes * (len(splits) + 1)
    for number, split in enumerate(splits, 1):
        keys[split.rows] = classes[split.rows] * (len(splits) + 1) + number
    used, columns = np.unique(keys, return_inverse=True)
    return columns, np.bincount(used // (len(splits) + 1)).tolist()


def regime_priors(columns: Array, owners: Array) -> Array:
    """The log of each column's share of the rows of its owner, such as its class. How long each
    class was recorded says nothing of how common it is, so owners count alike."""
    rows = np.bincount(columns, minlength=len(owners))
    return np.asarray(np.log(rows / np.bincount(owners, rows)[owners]))
