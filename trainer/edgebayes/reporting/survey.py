"""The one pass over the data. What it keeps does not grow with the data's length."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.counters import reference_of
from edgebayes_runtime.results import OK, REASONS
from edgebayes_runtime.texts import TextRows, text_bytes

from ..class_sample import ClassSample
from ..data import Recording
from ..drifting.survey import Survey as DriftSurvey
from ..evaluation import NO_CLASS, Tally, probability_of
from ..inputs import Answered
from .cases import Case, Seen, Shortlist
from .likelihoods import Sample
from .listening import Listening

CONFIDENCE_EDGES = np.linspace(0, 1, 21)
_SAMPLED_VALUES = 1_000_000
_MOST_SAMPLED = 40_000
_LONGEST_SAMPLED_TEXT = 1000
_SHOWN_CASES = 6
_TELLING_PROBABILITY = 0.9  # of an answer that is clear, and yet has evidence on both sides


def _columns(rows: Array | TextRows) -> list[Array]:
    if not isinstance(rows, TextRows):
        return [rows]
    starts = ([text_bytes(cell)[:_LONGEST_SAMPLED_TEXT] for cell in own] for own in rows.texts)
    return [rows.values, *(np.array(own, object) for own in starts)]


class Survey:
    """`chosen` is the number of an input to keep. `strikes` are the fault orders to mark."""

    def __init__(
        self, model: Model, recordings: Sequence[Recording], strikes: Array, chosen: int | None
    ) -> None:
        self.model, self.recordings = model, recordings
        self.count = 0
        self.tally = Tally(model.classes)
        self.answers = np.zeros(len(model.classes) + 1, int)  # the last is bad input
        self.statuses: Counter[tuple[int, str | None]] = Counter()  # with their reasons
        self.confidences = np.zeros(len(CONFIDENCE_EDGES) - 1, int)
        self.ok_by_truth: dict[int, Array] = defaultdict(lambda: np.zeros(2, int))  # no, yes
        values = model.feature_count + _LONGEST_SAMPLED_TEXT // 4 * model.text_count
        self._sample = ClassSample(min(_SAMPLED_VALUES // values, _MOST_SAMPLED))
        self.drift = DriftSurvey(model) if reference_of(model) else None
        self.mistakes = Shortlist(_SHOWN_CASES, 3)
        self.doubts = Shortlist(_SHOWN_CASES, 3)
        self.examples = Shortlist(1, 1)
        self.chosen: Case | None = None
        self.last: Case | None = None  # that is usable
        self._wanted = chosen
        self._commonest = int(model.contents.class_priors.argmax())
        self.listening = Listening(model, recordings, strikes)

    def add(self, part: Answered, group: str | None = None) -> None:
        """`group` names whose spectrum the windows belong to, if not that of their class."""
        results = part.results
        seen = Seen(part, self.tally.add(results, part.truths), self.count)
        self.count += len(part)
        predicted, answers = results.class_index, results.answers
        is_usable = predicted >= 0
        np.add.at(self.answers, predicted, 1)
        odd = answers[answers["status"] != OK]
        reasons = (REASONS[code] for code in odd["reason"].tolist())
        self.statuses.update(zip(odd["status"].tolist(), reasons, strict=True))
        self.confidences += np.histogram(results.probability[is_usable], CONFIDENCE_EDGES)[0]
        for truth in np.unique(seen.truths).tolist():
            is_ok = answers["status"][seen.truths == truth] == OK
            self.ok_by_truth[truth] += np.bincount(is_ok, minlength=2)
        assert results.features is not None
        is_known = (seen.truths != NO_CLASS) & (seen.truths < len(self.model.classes))
        classes = np.where(is_known, seen.truths, predicted)
        self._sample.add(
            classes[is_usable], *(own[is_usable] for own in _columns(results.features))
        )
        if self.drift:
            self.drift.add(part)
        self._shortlist(seen)
        if part.windows is not None:
            truth = None if seen.truths[0] == NO_CLASS else self.tally.names[seen.truths[0]]
            self.listening.add(part, part.windows, truth, group)

    def sample(self) -> Sample:
        """Of the usable inputs, by their true class or else by their answer."""
        weights, classes, values, *texts = self._sample.rows()
        return Sample(weights, classes, values, texts)

    def share_of(self, status: int) -> float:
        return sum(count for (of, _), count in self.statuses.items() if of == status) / self.count

    def _shortlist(self, seen: Seen) -> None:
        results, truths = seen.part.results, seen.truths
        predicted, probability = results.class_index, results.probability.astype(float)
        is_usable, is_ok = predicted >= 0, results.answers["status"] == OK
        assert results.probabilities is not None
        is_wrong = is_usable & (truths != NO_CLASS) & (truths != predicted)
        margins = -probability_of(results.probabilities, truths)
        pairs = truths * len(self.model.classes) + predicted
        self.mistakes.add(seen, is_wrong, margins, pairs)
        if "anomaly" in seen.part.details:
            anomalies = np.nan_to_num(np.array(seen.part.details["anomaly"], float))
            self.examples.add(seen, is_usable, anomalies, predicted)
        else:
            self.doubts.add(seen, is_usable, ~is_ok - probability, predicted)
            # The best lesson is a right answer whose evidence had to overturn the prior.
            merits = 2 * (is_ok & ~is_wrong) + (predicted != self._commonest)
            self.examples.add(
                seen, is_usable, merits - abs(probability - _TELLING_PROBABILITY), predicted
            )
        if is_usable.any():
            self.last = seen.case(int(np.flatnonzero(is_usable)[-1]))
        if self._wanted and seen.before < self._wanted <= self.count:
            self.chosen = seen.case(self._wanted - 1 - seen.before)
