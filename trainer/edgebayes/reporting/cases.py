"""Single inputs that are worth showing, picked out as the data streams past."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, Result

from ..class_sample import ranks_within
from ..inputs import Answered


class Case(NamedTuple):
    number: int  # from 1, in the order that `predict` prints
    source: str
    details: dict[str, Any]
    truth: int  # see Tally.add
    result: Result
    row: Any  # what the model scored


class Seen(NamedTuple):
    """Some answers, with their true classes and the number of answers before them."""

    part: Answered
    truths: Array
    before: int

    def case(self, index: int) -> Case:
        part = self.part
        assert part.results.features is not None
        details = {name: values[index] for name, values in part.details.items()}
        row = part.results.features[[index]][0]  # a copy, so that the part can be freed
        truth = int(self.truths[index])
        return Case(self.before + index + 1, part.source, details, truth, part.results[index], row)


class Shortlist:
    """The cases with the highest scores, but only a few of each kind."""

    def __init__(self, most: int, per_kind: int) -> None:
        self._most, self._per_kind = most, per_kind
        self._entries: list[tuple[float, int, Case]] = []

    def add(self, seen: Seen, eligible: Array, scores: Array, kinds: Array) -> None:
        if len(self._entries) == self._most:
            eligible = eligible & (scores > self._entries[-1][0])
        if not eligible.any():
            return
        best = np.flatnonzero(eligible)[np.argsort(-scores[eligible], kind="stable")]
        # Neighbouring windows are alike, and would tell the same story.
        per_kind = 1 if "window" in seen.part.details else self._per_kind
        best = best[ranks_within(kinds[best]) < per_kind][: self._most]
        new = [(scores[index], kinds[index], seen.case(index)) for index in best.tolist()]
        candidates, self._entries = sorted(self._entries + new, key=lambda entry: -entry[0]), []
        taken: Counter[int] = Counter()
        for entry in candidates:
            taken[entry[1]] += 1
            if taken[entry[1]] <= self._per_kind and len(self._entries) < self._most:
                self._entries.append(entry)

    @property
    def cases(self) -> list[Case]:
        return [case for _, _, case in self._entries]
