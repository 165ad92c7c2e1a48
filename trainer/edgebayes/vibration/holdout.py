"""Folds for windows. Neighbouring windows are near copies, so they are never shuffled."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from edgebayes_runtime import Array

from ..data import Recording

FOLDS = 5
NEVER_TESTED = -1
BY_GROUP, BY_RECORDING, BY_TIME, NOT_HELD_OUT = "group", "recording", "time", "none"


def _place(units: Sequence[Hashable], placed: dict[Hashable, int]) -> dict[Hashable, int]:
    """Spreads one class's units over the folds. A specimen that serves several classes keeps one
    fold in all of them, unless that would leave this class nothing to train on."""
    own = {unit: placed[unit] for unit in units if unit in placed}
    overall = Counter(placed.values())
    taken = Counter(own.values())
    for unit in units:
        if unit not in own:
            fold = min(range(FOLDS), key=lambda fold: (taken[fold], overall[fold]))
            own[unit] = placed[unit] = fold
            taken[fold] += 1
    if len(taken) == 1:
        own[units[-1]] = (own[units[-1]] + 1) % FOLDS
    return own


def assign_folds(
    recordings: Sequence[Recording], windows: Sequence[int]
) -> tuple[Array, dict[str, str]]:
    """The fold of every window, in order, and how each class was held out."""
    folds = [np.full(count, NEVER_TESTED) for count in windows]
    methods: dict[str, str] = {}
    placed: dict[Hashable, int] = {}
    for label in sorted({str(recording.label) for recording in recordings}):
        own = {i: one for i, one in enumerate(recordings) if one.label == label and windows[i]}
        groups = {i: one.group for i, one in own.items() if one.group is not None}
        files = {i: one.path.resolve() for i, one in own.items()}
        by_group = len(set(groups.values())) > 1
        # A recording of an unnamed specimen might be of any, so it is never tested by group.
        units: dict[int, Hashable] = dict(groups) if by_group else dict(files)
        if len(distinct := list(dict.fromkeys(units.values()))) > 1:
            methods[label] = BY_GROUP if by_group else BY_RECORDING
            fold_of = _place(distinct, placed)
            for i, unit in units.items():
                folds[i][:] = fold_of[unit]
        elif all(windows[i] > 1 for i in own):
            methods[label] = BY_TIME
            for i in own:
                folds[i] = np.arange(windows[i]) * FOLDS // windows[i]
        else:
            methods[label] = NOT_HELD_OUT
    return np.concatenate(folds), methods
