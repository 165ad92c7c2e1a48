"""Folds for rows: stratified, and whole groups at a time if there are any."""

import warnings

import numpy as np

from edgebayes_runtime import Array, InputError


def assign_folds(classes: Array, folds: int, groups: Array | None = None) -> Array:
    """The fold of each row; there are fewer folds if there are fewer rows or groups."""
    assigned = np.empty(len(classes), int)
    if groups is None:
        # Dealt out in turn, which unlike StratifiedKFold copes with classes of one row.
        order = np.random.default_rng(0).permutation(len(classes))
        assigned[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(order)) % folds
        return assigned
    from sklearn.model_selection import StratifiedGroupKFold

    group_count = len(np.unique(groups))
    if group_count < 2:
        raise InputError("holding out by group takes at least two groups")
    splitter = StratifiedGroupKFold(max(min(folds, group_count, np.bincount(classes).max()), 2))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, held_out) in enumerate(splitter.split(classes, classes, groups)):
            assigned[held_out] = number
    return assigned
