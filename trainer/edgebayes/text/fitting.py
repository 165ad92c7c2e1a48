"""From a table with columns of text to a model that fits its budget."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from edgebayes_runtime import Array, InputError, Model, Results, blob

from ..drifting.reference import Sample
from ..progress import track
from ..tables.counts import TableCounts
from ..tables.folds import assign_folds
from ..tables.learning import Fit, Lesson, Refinement
from ..tables.likelihoods import TEXT_MODELS
from ..tables.summary import ColumnSummary
from .calibration import Calibration, calibrate, least_known
from .corpus import kinds_of
from .job import Job, phrases_of
from .other_columns import OtherColumns
from .selection import Recipe, choose_recipe, usual_recipe
from .weights import Labels, Weights

_FEWEST_ROWS_TO_HOLD_OUT, _FEWEST_ROWS_TO_CHOOSE = 10, 100
_FOLDS = 5
_JUDGED_SCORES = 2e6  # rows times classes
_SEARCHED_BYTES = 1_500_000
_SEARCH_WORK, _HELD_OUT_WORK = 6e6, 4e7  # of all folds together; with more, there are fewer
_SEARCH_EFFORT, _EFFORT = 2.5e7, 1e8  # visits to weights in a pass over the rows
_AMPLE_ROOM = 1 << 20


class _HeldOut(NamedTuple):
    calibration: Calibration
    least_known: int = 1
    sample: Sample | None = None
    ample_accuracy: float | None = None


def _asked_model(table: TableCounts, features: list[int]) -> str:
    heading = table.heading
    asked = {heading.asked(one).model or heading.asked(one).kind for one in features}
    asked = asked & set(TEXT_MODELS) or {heading.general.model or heading.general.kind}
    if len(asked) > 1:
        raise InputError(
            f"the texts of a model share one likelihood, not {' and '.join(sorted(asked))}"
        )
    return min(asked & set(TEXT_MODELS), default="auto")


def _thinned(is_out: Array, labels: Labels, folds: int) -> Array:
    """Enough of a fold's rows to judge by."""
    rows = np.flatnonzero(is_out)
    return rows[:: math.ceil(len(rows) * folds * labels.class_count / _JUDGED_SCORES)]


def _chosen(usual: Recipe, model: str, job: Job, folds: Array, room: int) -> Recipe:
    """On a sample of the rows and on some of the folds, if there is much to learn."""
    some = job.smaller(_SEARCHED_BYTES)
    folds = folds if some is job else folds[some.rows]
    numbers = np.unique(folds)
    if len(folds) < _FEWEST_ROWS_TO_CHOOSE or len(numbers) < 2:
        return usual
    held_out = [folds == number for number in numbers[: max(int(_SEARCH_WORK / some.work), 1)]]
    splits = [(~one, _thinned(one, some.labels, len(held_out))) for one in held_out]
    return choose_recipe(usual, model, some.cutter, some.labels, splits, room, _SEARCH_EFFORT)


def _doubting(model: Model, least: int) -> Model:
    text = model.contents.text
    assert text is not None
    return Model(blob.encode(replace(model.contents, text=replace(text, least_known=least))))


class _Fitting:
    """Refined texts learn what the other columns leave unsaid about rows that those never saw."""

    def __init__(self, table: TableCounts, lesson: Lesson, features: list[int]) -> None:
        examples = lesson.examples
        assert examples is not None
        settings, arrays = lesson.settings, table.heading.arrays_of(examples.inputs)
        offsets = np.broadcast_to(
            np.float32(lesson.log_shares), (len(examples), len(lesson.classes))
        )
        weights = np.ones(len(examples)) if examples.weights is None else examples.weights
        labels = Labels(np.searchsorted(lesson.classes, examples.labels), weights, offsets)
        job = Job({one: arrays[one] for one in features}, labels, phrases_of(settings.keep_terms))
        job.remark_on_unseen_phrases()
        model = _asked_model(table, features)
        if model == "complement" and not settings.refine and len(arrays) == len(features):
            lesson = replace(lesson, settings=replace(settings, priors=lesson.priors(True)))
        self.job, self.columns = job, OtherColumns(table, lesson, features)
        self.groups = None if examples.groups is None else examples.groups[job.rows]

        folds, self.held_out = np.zeros(len(job.rows), int), []
        if len(folds) >= _FEWEST_ROWS_TO_HOLD_OUT and len(np.unique(job.labels.classes)) > 1:
            folds = assign_folds(job.labels.classes, _FOLDS, self.groups)
            self.held_out = [folds == number for number in np.unique(folds)]
        self.bases = [self.columns.learnt_from(job.rows[~one], labels) for one in self.held_out]
        if self.columns.are_used and self.held_out:
            offsets = np.array(job.labels.offsets, order="C")
            for base, is_out in zip(self.bases, self.held_out, strict=True):
                offsets[is_out] += base.evidence(job.rows[is_out])
            job.labels = replace(job.labels, offsets=offsets)
        del self.held_out[max(int(_HELD_OUT_WORK / job.work), 1) :]

        self.room = job.room(self.columns.whole, settings.budget)
        recipe = usual_recipe(model, settings.alpha, settings.refine, kinds_of(job.phrases))
        self.recipe = _chosen(recipe, model, job, folds, self.room) if settings.refine else recipe
        self.corpus = job.cutter.corpus(self.recipe.kinds, self.recipe.counts_repeats)
        # As common as in the data, whichever classes were thinned.
        excess = sum(map(np.count_nonzero, self.held_out)) * len(lesson.classes) / _JUDGED_SCORES
        draws = np.random.default_rng(0).random(len(folds)) * job.stands_for.max() * max(excess, 1)
        self.judged = [np.flatnonzero(one & (draws < job.stands_for)) for one in self.held_out]

    def _fold_weights(self, room: int) -> list[Weights]:
        corpus, labels = self.corpus, self.job.labels
        return [
            self.recipe.fit(corpus.with_rows(~one), labels[~one], room, _EFFORT)
            for one in track(self.held_out, "Holding out texts", len(self.held_out))
        ]

    def _calibration(self, fitted: list[Weights]) -> Calibration:
        parts = [_thinned(one, self.job.labels, len(self.held_out)) for one in self.held_out]
        corpora = list(map(self.corpus.with_rows, parts))

        def scores_at(damping: float) -> Array:
            pairs = zip(fitted, corpora, strict=True)
            return np.concatenate([own.scores(corpus, damping) for own, corpus in pairs])

        return calibrate(scores_at, self.job.labels[np.concatenate(parts)], self.recipe.damping)

    def _models(self, fitted: list[Weights], calibration: Calibration, room: int) -> list[Model]:
        pairs = zip(self.bases, fitted, strict=False)
        return [self.job.model(base, own, self.recipe, calibration, room) for base, own in pairs]

    def _answers(self, models: list[Model]) -> Results:
        parts = zip(models, self.bases, self.judged, strict=False)
        return Results.joined(
            [
                own.results(self.job.inputs(base, rows), probabilities=True)
                for own, base, rows in parts
            ]
        )

    def hold_out(self, may_refine: bool) -> _HeldOut:
        fitted, calibration = self._fold_weights(self.room), Calibration(1.0, self.recipe.damping)
        calibration = self._calibration(fitted) if may_refine else calibration
        models = self._models(fitted, calibration, self.room)
        least = least_known(self._answers(models), self.columns.are_used)
        judged = np.concatenate(self.judged)
        sample = Sample(
            self._answers([_doubting(model, least) for model in models]),
            self.columns.whole.values[self.job.rows[judged]] if self.columns.are_used else None,
            self.job.labels.classes[judged],
            None if self.groups is None else self.groups[judged],
        )
        if not (may_refine and fitted[0].is_pruned) or 2 * self.room > _AMPLE_ROOM:
            return _HeldOut(calibration, least, sample)
        ample = self._answers(
            self._models(self._fold_weights(_AMPLE_ROOM), calibration, _AMPLE_ROOM)
        )
        return _HeldOut(
            calibration, least, sample, float(np.mean(ample.class_index == sample.classes))
        )


def fit_with_texts(table: TableCounts, lesson: Lesson, features: list[int]) -> Fit:
    with threadpool_limits(1):  # threads would change the bits
        fitting = _Fitting(table, lesson, features)
        job, recipe, columns = fitting.job, fitting.recipe, fitting.columns
        weights = recipe.fit(fitting.corpus, job.labels, fitting.room, _EFFORT)
        calibration, least, sample, ample_accuracy = (
            fitting.hold_out(lesson.settings.refine)
            if fitting.held_out
            else _HeldOut(Calibration(1.0, recipe.damping))
        )
    model = _doubting(job.model(columns.whole, weights, recipe, calibration, fitting.room), least)

    method = "counting and refinement" if recipe.is_refined else "pure counting"
    if sample and lesson.settings.refine:
        method = "counting, refinement" if recipe.is_refined else "counting"
        method += f" and a temperature of {calibration.temperature:.2f}, chosen by cross-validation"
    if len(job.rows) < lesson.rows:
        method += f" on a sample of {len(job.rows):,} rows"
    assert model.contents.text is not None
    terms = len(weights.origins) - len(features)
    detail = f"{recipe.model}, {terms:,} terms: {model.contents.text.summary}"
    summary = [
        ColumnSummary(one.name, "text", detail) if feature in features else one
        for feature, one in enumerate(columns.summary)
    ]
    refinement = None
    if sample and sample.results is not None:
        refinement = Refinement(None, sample.results, sample.classes)
    is_cut = weights.is_pruned and not lesson.settings.refine  # cheap to fit again without a budget
    return Fit(lesson.finished(model, sample), summary, is_cut, refinement, method, ample_accuracy)
