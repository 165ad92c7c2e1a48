"""From a table with columns of text to a model that fits its budget."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from edgebayes_runtime import Array, InputError, Model, Results, blob
from edgebayes_runtime.blob.text import WHOLE_SHARE
from edgebayes_runtime.counting import Labels as CountedLabels

from ..drifting.reference import Sample
from ..fitting.alignment import without_aligned_rows
from ..progress import track
from ..tables.counts import TableCounts
from ..tables.fitting import fit_table
from ..tables.folds import assign_folds
from ..tables.learning import Fit, Lesson, Refinement
from ..tables.likelihoods import TEXT_MODELS, Likelihood
from ..tables.summary import ColumnSummary
from .corpus import kinds_of
from .job import Base, Job, phrases_of
from .selection import Recipe, choose_recipe, temperature_of, usual_recipe
from .weights import Labels

_FEWEST_ROWS_TO_HOLD_OUT, _FEWEST_ROWS_TO_CHOOSE = 10, 100
_FOLDS = 5
_SEARCHED_BYTES = 1_500_000
_HELD_OUT_BYTES = 10_000_000  # that the folds learn from together; with more, there are fewer
_SEARCH_EFFORT, _EFFORT = 2.5e7, 1.5e8
_AMPLE_ROOM = 1 << 20


class _Columns:
    """Fits the columns that are no texts, in half of the budget at most."""

    def __init__(self, table: TableCounts, lesson: Lesson, features: list[int]) -> None:
        heading = table.heading
        particular = heading.particular | dict.fromkeys(features, Likelihood("text"))
        self._table = replace(table, heading=replace(heading, particular=particular))
        self._lesson = lesson
        whole = fit_table(self._table, lesson)
        self.are_used = any(column.likelihood != "ignored" for column in whole.columns)
        if self.are_used:
            budget = (lesson.settings.budget + len(blob.encode(self._bare(whole.model)))) // 2
            self._lesson = replace(lesson, settings=replace(lesson.settings, budget=budget))
            if len(whole.model.blob) > budget:
                whole = fit_table(self._table, self._lesson)
        self.summary, self.whole = whole.columns, self._base(whole.model)

    @staticmethod
    def _bare(model: Model) -> blob.Contents:
        empty = np.zeros(0)
        return replace(model.contents, blocks=[], picks=empty, categories={}, reference=b"")

    def _base(self, model: Model) -> Base:
        examples = self._lesson.examples
        assert examples is not None
        if not self.are_used:
            shape = len(examples), model.feature_count
            return Base(self._bare(model), np.broadcast_to(np.float32(np.nan), shape))
        contents = replace(without_aligned_rows(model.contents), reference=b"", notes={})
        return Base(contents, model.rows(examples.inputs))

    def learnt_from(self, rows: Array, labels: Labels) -> Base:
        if not self.are_used:
            return self.whole
        assert self._lesson.examples is not None
        some = self._lesson.examples[rows]
        if some.groups is not None and len(set(some.groups)) < 2:
            some = replace(some, groups=None)
        counted = CountedLabels(labels.classes[rows], labels.class_count, some.weights)
        table = TableCounts.of(self._table.heading, some.inputs, counted)
        weights = np.bincount(counted.classes, some.weights, labels.class_count)
        settings = replace(self._lesson.settings, priors=self.whole.contents.class_priors)
        lesson = Lesson(self._lesson.classes, weights, len(rows), settings, {}, some)
        return self._base(fit_table(table, lesson).model)


def _asked_model(table: TableCounts, features: list[int]) -> str:
    heading = table.heading
    asked = {heading.asked(one).model or heading.asked(one).kind for one in features}
    asked = asked & set(TEXT_MODELS) or {heading.general.model or heading.general.kind}
    if len(asked) > 1:
        raise InputError(
            f"the texts of a model share one likelihood, not {' and '.join(sorted(asked))}"
        )
    return min(asked & set(TEXT_MODELS), default="auto")


def _chosen(usual: Recipe, model: str, job: Job, folds: Array, room: int) -> Recipe:
    """On a sample of the rows and on some of the folds, if there is much to learn."""
    some = job.smaller(_SEARCHED_BYTES)
    folds = folds if some is job else folds[some.rows]
    numbers = np.unique(folds)
    if len(folds) < _FEWEST_ROWS_TO_CHOOSE or len(numbers) < 2:
        return usual
    work = some.size * (1 + np.log2(some.labels.class_count)) / _SEARCHED_BYTES
    held_out = [folds == number for number in numbers[: max(int(4 / work), 1)]]
    return choose_recipe(usual, model, some.cutter, some.labels, held_out, room, _SEARCH_EFFORT)


def _least_known(results: Results, has_other_columns: bool) -> int:
    """Well below the share of known terms that nearly all held-out texts have."""
    terms = results.terms
    assert terms is not None
    known, total = terms[terms[:, 1] > 0].T
    if has_other_columns and np.count_nonzero(known == 0) > 0.015 * len(terms):
        return 0  # new words are usual here, and the other columns still tell
    if len(total) < _FEWEST_ROWS_TO_CHOOSE:
        return 1
    return int(np.clip(0.6 * np.quantile(known / total, 0.005) * WHOLE_SHARE, 1, WHOLE_SHARE / 4))


def _doubting(model: Model, least_known: int) -> Model:
    text = model.contents.text
    assert text is not None
    return Model(blob.encode(replace(model.contents, text=replace(text, least_known=least_known))))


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
        self.job, self.columns = job, _Columns(table, lesson, features)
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
        del self.held_out[max(_HELD_OUT_BYTES // job.size, 1) :]

        self.room = job.room(self.columns.whole, settings.budget)
        recipe = usual_recipe(model, settings.alpha, settings.refine, kinds_of(job.phrases))
        self.recipe = _chosen(recipe, model, job, folds, self.room) if settings.refine else recipe
        self.corpus = job.cutter.corpus(self.recipe.kinds, self.recipe.counts_repeats)
        # As common as in the data, whichever classes were thinned.
        draws = np.random.default_rng(0).random(len(folds)) * job.stands_for.max()
        self.judged = [np.flatnonzero(one & (draws < job.stands_for)) for one in self.held_out]

    def fold_models(self, room: int, temperature: float | None) -> tuple[list[Model], float]:
        """With the temperature that suits them, unless one is given."""
        job, recipe, corpus = self.job, self.recipe, self.corpus
        fitted = [
            recipe.fit(corpus.with_rows(~one), job.labels[~one], room, _EFFORT / len(self.held_out))
            for one in track(self.held_out, "Holding out texts", len(self.held_out))
        ]
        if temperature is None:
            parts = list(map(np.flatnonzero, self.held_out))
            scores = [
                own.scores(corpus.with_rows(rows)) for own, rows in zip(fitted, parts, strict=True)
            ]
            temperature = temperature_of(np.concatenate(scores), job.labels[np.concatenate(parts)])
        pairs = zip(self.bases, fitted, strict=False)
        return [job.model(base, own, recipe, temperature, room) for base, own in pairs], temperature

    def answers(self, models: list[Model]) -> Results:
        return Results.joined(
            [
                model.results(self.job.inputs(base, rows), probabilities=True)
                for model, base, rows in zip(models, self.bases, self.judged, strict=False)
            ]
        )


def fit_with_texts(table: TableCounts, lesson: Lesson, features: list[int]) -> Fit:
    with threadpool_limits(1):  # threads would change the bits
        return _fit(_Fitting(table, lesson, features), lesson, features)


def _fit(fitting: _Fitting, lesson: Lesson, features: list[int]) -> Fit:
    job, recipe, columns = fitting.job, fitting.recipe, fitting.columns
    weights = recipe.fit(fitting.corpus, job.labels, fitting.room, _EFFORT)
    temperature, least_known = 1.0, 1
    method = "counting and refinement" if recipe.is_refined else "pure counting"
    usual = refinement = ample_accuracy = None
    if fitting.held_out:
        models, temperature = fitting.fold_models(
            fitting.room, None if lesson.settings.refine else 1
        )
        least_known = _least_known(fitting.answers(models), columns.are_used)
        results = fitting.answers([_doubting(model, least_known) for model in models])
        judged = np.concatenate(fitting.judged)
        classes = job.labels.classes[judged]
        values = columns.whole.values[job.rows[judged]] if columns.are_used else None
        usual = Sample(
            results, values, classes, None if fitting.groups is None else fitting.groups[judged]
        )
        refinement = Refinement(None, results, classes)
        if lesson.settings.refine:
            steps = "counting, refinement" if recipe.is_refined else "counting"
            method = f"{steps} and a temperature of {temperature:.2f}, chosen by cross-validation"
        if weights.is_pruned and 2 * fitting.room < _AMPLE_ROOM:
            ample = fitting.answers(fitting.fold_models(_AMPLE_ROOM, temperature)[0])
            ample_accuracy = float(np.mean(ample.class_index == classes))
    if len(job.rows) < lesson.rows:
        method += f", on a sample of {len(job.rows):,} rows"

    model = _doubting(
        job.model(columns.whole, weights, recipe, temperature, fitting.room), least_known
    )
    assert model.contents.text is not None
    terms = len(weights.origins) - len(features)
    detail = f"{recipe.model}, {terms:,} terms: {model.contents.text.summary}"
    summary = [
        ColumnSummary(one.name, "text", detail) if feature in features else one
        for feature, one in enumerate(columns.summary)
    ]
    return Fit(lesson.finished(model, usual), summary, False, refinement, method, ample_accuracy)
