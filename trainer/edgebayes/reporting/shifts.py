"""Draws what `drift` found: each share as it is now, beside what was usual."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..drifting.findings import Drift, FeatureShares

_MOST_ROWS = 16
_MOST_FEATURES = 3
_NOTABLE_SHARE = 0.1  # of the inputs, that changed their bin


class Shift(NamedTuple):
    name: str
    usual: float
    seen: float


class Shifts(NamedTuple):
    title: str
    rows: list[Shift]

    @property
    def largest(self) -> float:
        return max(1e-9, *(share for row in self.rows for share in row[1:]))


def _shifts(title: str, rows: Sequence[Shift]) -> Shifts:
    """Those that moved the most, in the order that they had."""
    moves = [-abs(row.seen - row.usual) for row in rows]
    kept = np.sort(np.argsort(moves, kind="stable")[:_MOST_ROWS])
    return Shifts(title, [rows[index] for index in kept if max(rows[index][1:]) > 0])


def shifts(drift: Drift) -> list[Shifts]:
    """Of the classes, of the features that alerts name, and of those that moved the most."""
    named = {alert.subject for alert in drift.alerts}

    def weight(one: FeatureShares) -> float:
        return (one.name in named) + float(np.abs(np.subtract(one.seen, one.usual)).sum()) / 2

    ranked = sorted(drift.features, key=weight, reverse=True)
    features = ranked[:1] + [one for one in ranked[1:] if weight(one) > _NOTABLE_SHARE]
    classes = [Shift(one.label, one.usual, one.seen) for one in drift.classes]
    found = [_shifts("Answers", classes)] * (len(classes) > 1) + [
        _shifts(one.name, list(map(Shift, one.bins, one.usual, one.seen)))
        for one in features[:_MOST_FEATURES]
    ]
    return [one for one in found if one.rows]
