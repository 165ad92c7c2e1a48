"""Fits the columns of a table that are no texts."""

from dataclasses import dataclass, replace

import numpy as np

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.counting import Labels as CountedLabels

from ..counting.streaming import about
from ..fitting.alignment import without_aligned_rows
from ..tables.counts import TableCounts
from ..tables.fitting import fit_table
from ..tables.learning import Lesson
from ..tables.likelihoods import Likelihood
from .weights import Labels


@dataclass(frozen=True)
class Base:
    """A model without its texts yet, and all rows as it takes them."""

    contents: blob.Contents
    values: Array

    def evidence(self, rows: Array) -> Array:
        scores = Model(blob.encode(self.contents)).results(self.values[rows], scores=True).scores
        return np.asarray((scores - self.contents.priors) * self.contents.nats_per_unit)


class OtherColumns:
    """They may take half of the bytes that the classes and the names leave."""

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
        with about("", are_shown=False):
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
        with about("", are_shown=False):  # what there is to say was said of the whole
            return self._base(fit_table(table, lesson).model)
