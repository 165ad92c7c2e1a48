"""The one pass over the data. What it keeps does not grow with the data's length."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.orders import FAULTS, Orders, columns
from edgebayes_runtime.counters import reference_of
from edgebayes_runtime.results import OK, REASONS
from edgebayes_runtime.texts import TextRows, text_bytes

from ..class_sample import ClassSample
from ..data import Recording
from ..drifting.survey import Survey as DriftSurvey
from ..evaluation import NO_CLASS, Tally, probability_of
from ..inputs import Answered
from ..vibration.windows import Windows, as_floats
from . import trends
from .cases import Case, Seen, Shortlist
from .likelihoods import Sample
from .spectra import Spectra
from .timeline import Timeline
from .wording import duration

CONFIDENCE_EDGES = np.linspace(0, 1, 21)
_SAMPLED_VALUES = 1_000_000
_MOST_SAMPLED = 40_000
_LONGEST_SAMPLED_TEXT = 1000
_SHOWN_CASES = 6
_MOST_SPECIMENS = 24
_LIFE_STAGES = (0.25, 1, 8)  # that are left, at which spectra are told apart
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

        self.timelines: dict[str | None, Timeline] = {}  # by specimen, if they say their age
        self.has_ages = all(one.elapsed_s is not None for one in recordings)
        self._follows_specimens = self.has_ages or isinstance(model.contents.front_end, Life)
        self._played_s: dict[str | None, float] = defaultdict(float)
        instants = sum(one.instants * model.sample_rate // one.rate for one in recordings)
        has_speed = isinstance(model.contents.front_end, Orders) or all(
            one.rpm for one in recordings
        )
        self.spectra = Spectra(model.sample_rate, instants, strikes, has_speed)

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
            self._listen(seen, part.windows, group)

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

    def _listen(self, seen: Seen, windows: Windows, group: str | None) -> None:
        results, details, recording = seen.part.results, seen.part.details, windows.recording
        readings = {name: np.array(values, float) for name, values in details.items()}
        labels, statuses = trends.labels_of(results), results.status
        stated = np.full(len(windows), recording.rpm or 0.0)
        speeds = readings.get("rpm", stated)
        speeds = np.where(speeds > 0, speeds, stated)
        groups = np.where(labels == "", "", group or self._groups(seen, windows))
        self.spectra.add(as_floats(windows.samples), groups, speeds)

        specimen = recording.group if self._follows_specimens else None
        times = self._played_s[specimen] + np.arange(len(windows)) * windows.seconds
        self._played_s[specimen] += len(windows) * windows.seconds
        if self.has_ages:
            times = (recording.elapsed_s or 0) + windows.starts_s
        if specimen not in self.timelines and len(self.timelines) == _MOST_SPECIMENS:
            return
        timeline = self.timelines.setdefault(specimen, Timeline())
        trends.add_answers(timeline, times, labels, statuses)
        with np.errstate(all="ignore"):  # bad input has no level
            power = as_floats(windows.samples).var(axis=1, dtype=float).sum(axis=1)
            readings["level_db"] = np.where(labels == "", np.nan, 10 * np.log10(power))
        readings["rpm"] = np.where(speeds > 0, speeds, np.nan)
        readings |= {
            name: readings[own]
            for name, own in zip(trends.LIFE, Life.QUANTILES, strict=True)
            if own in readings
        }
        if recording.rul_s is not None:
            readings[trends.TRUE_LIFE] = recording.rul_s - windows.starts_s
        timeline.add(
            times, trends.READINGS, {n: readings[n] for n in trends.SHOWN if n in readings}
        )
        if isinstance(self.model.contents.front_end, Orders):
            assert results.features is not None
            combs = results.features[:, columns(*FAULTS)]
            timeline.add(times, trends.FAULT_COMBS, dict(zip(FAULTS, combs.T, strict=True)))

    def _groups(self, seen: Seen, windows: Windows) -> Array:
        """Whose spectra are averaged: those of one true class, or else of one kind of answer."""
        results, front_end = seen.part.results, self.model.contents.front_end
        if isinstance(front_end, Life):
            left_s = np.nan_to_num(np.array(seen.part.details["rul_s"], float))
            if windows.recording.rul_s is not None:
                left_s = windows.recording.rul_s - windows.starts_s
            stages = np.digitize(left_s / front_end.stage_s, _LIFE_STAGES)
            return np.asarray(np.take(life_groups(front_end)[::-1], stages))
        if seen.truths[0] != NO_CLASS:
            return np.array(self.tally.names[seen.truths[0]])
        return results.status if len(self.model.classes) == 1 else trends.labels_of(results)


def life_groups(front_end: Life) -> list[str]:
    """From the longest time left to the shortest."""
    times = [duration(stages * front_end.stage_s) for stages in _LIFE_STAGES]
    between = [f"{low} to {high} left" for low, high in pairwise(times)]
    return [f"under {times[0]} left", *between, f"over {times[-1]} left"][::-1]
