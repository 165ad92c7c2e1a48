"""Trains on a table file, or cross-validates on it."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model, Results, blob
from edgebayes_runtime.rows import Columns, cell_number, cell_text, plain_name

from ..data import DataPath, Table, open_table
from ..evaluation import Evaluation, measure
from ..fitting.budget import DEFAULT_BUDGET
from ..progress import track
from ..ranking import Ranking, rank_by_use
from .estimator import NaiveBayes
from .folds import assign_folds
from .likelihoods import EVERY_OTHER
from .schema import TableWarning, sampled
from .summary import ColumnSummary

log = logging.getLogger("edgebayes")

_FOLDS = 5
_MOST_ROWS_HELD_OUT = 100_000


@dataclass(frozen=True)
class TableTraining:
    model: Model
    rows: int
    class_rows: dict[str, int]
    columns: list[ColumnSummary]
    method: str
    held_out: Evaluation | None
    held_out_by: str  # "rows" or "group"
    ranking: Ranking
    unlimited_accuracy: float | None  # with no budget, if the budget cost bins or columns


@dataclass(frozen=True)
class Examples:
    columns: Columns
    labels: Array
    groups: Array | None
    weights: Array | None
    sources: list[int]  # the file's column of each feature

    def __getitem__(self, rows: Array) -> "Examples":
        columns = Columns(self.columns.names, [array[rows] for array in self.columns.arrays])
        groups, weights = (
            None if one is None else one[rows] for one in (self.groups, self.weights)
        )
        return Examples(columns, self.labels[rows], groups, weights, self.sources)

    def fit(self, estimator: NaiveBayes) -> NaiveBayes:
        return estimator.fit(self.columns, self.labels, self.weights, groups=self.groups)


def _labels(texts: list[str], place: str) -> Array:
    """Whole numbers if all are, or else text, with one spelling of each class."""
    spellings: dict[str, str] = {}
    keys = {text: plain_name(text) if len(text) > 1 else text for text in set(texts)}
    for text, _ in Counter(texts).most_common():
        if spellings.setdefault(keys[text], text) != text:
            log.warning("Taking class %r to be %r.", text, spellings[keys[text]])
    numbers = [cell_number(text) for text in keys]
    if all(text.removeprefix("-").isdecimal() and str(int(text)) == text for text in keys):
        return np.array(texts).astype(np.int64)
    if None not in numbers and len(keys) > max(len(texts) / 4, 20):
        raise InputError(f"{place} holds measurements, not classes; choose another with --label")
    return np.array([spellings[keys[text]] for text in texts])


def examples_in(table: Table, label: str | None, group: str | None, weight: str | None) -> Examples:
    label_at = table.require(label or "label", " (name the column of classes with --label)")
    group_at, weight_at = (table.require(name) if name else None for name in (group, weight))
    texts = list(map(cell_text, table.texts(label_at)))
    labelled = np.flatnonzero([text is not None for text in texts])
    if len(labelled) == 0:
        raise InputError(f"{table.source}: column {table.names[label_at]!r} is empty")
    if len(labelled) < len(table):
        log.warning("Leaving out %d rows that have no class.", len(table) - len(labelled))
    features = [i for i in range(len(table.names)) if i not in (label_at, group_at, weight_at)]
    if not features:
        raise InputError(f"{table.source}: the table has no column to learn from")
    names = [table.names[i] for i in features] if table.has_header else None
    weights = (
        None
        if weight_at is None
        else np.array(list(map(cell_number, table.texts(weight_at))), float)
    )
    groups = None if group_at is None else np.array(table.texts(group_at), str)
    whole = Examples(
        Columns(names, [table.columns[i] for i in features]),
        np.array(texts, object),
        groups,
        weights,
        features,
    )
    examples = whole[labelled]
    place = f"{table.source}: column {table.names[label_at]!r}"
    return replace(examples, labels=_labels(examples.labels.tolist(), place))


@contextmanager
def _warnings_as_notices(source: str, are_shown: bool = True) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", TableWarning)
        try:
            yield
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    for message in dict.fromkeys(str(warning.message) for warning in caught if are_shown):
        log.warning("%s: %s.", source, message)


def _cross_validate(examples: Examples, options: dict[str, Any], folds: int) -> Evaluation:
    classes, indices = np.unique(examples.labels, return_inverse=True)
    assigned = assign_folds(indices, folds, examples.groups)
    numbers = np.unique(assigned)
    parts: list[Results] = []
    truths: list[str] = []
    for number in track(numbers, "Holding out", len(numbers)):
        seen, unseen = examples[assigned != number], examples[assigned == number]
        if seen.groups is not None and len(set(seen.groups)) < 2:
            seen = replace(seen, groups=None)
        estimator = NaiveBayes(**options)
        estimator.fit(seen.columns, seen.labels, seen.weights, groups=seen.groups, classes=classes)
        parts.append(
            estimator.model_.results(estimator.device_rows(unseen.columns), probabilities=True)
        )
        truths += map(str, unseen.labels)
    return measure(Results.joined(parts), truths)


def _held_out(estimator: NaiveBayes, examples: Examples) -> Evaluation | None:
    """Refinement has already held every row out; pure counting has not."""
    if own := estimator.fit_.held_out:
        return measure(own.results, [str(label) for label in estimator.classes_[own.classes]])
    if len(examples.labels) < 2 * _FOLDS or len(estimator.classes_) < 2:
        return None
    some = np.random.default_rng(0).permutation(len(examples.labels))[:_MOST_ROWS_HELD_OUT]
    return _cross_validate(examples[np.sort(some)], estimator.get_params(), _FOLDS)


def _method(estimator: NaiveBayes) -> str:
    recipe = estimator.fit_.recipe
    if recipe is None:
        return "pure counting"
    steps = "counting" if recipe.deviation is None else "counting, refinement"
    return f"{steps} and a temperature of {recipe.temperature:.2f}, chosen by cross-validation"


def _by_feature(table: Table, examples: Examples, options: dict[str, Any]) -> dict[str, Any]:
    """In a file, a column may be given by its number from 1, which counts the label's too."""
    if not isinstance(choice := options.get("likelihood"), dict):
        return options
    by_feature: dict[str | int, str] = {}
    for key, kind in choice.items():
        index = None if key == EVERY_OTHER else table.require(str(key))
        if index is not None and index not in examples.sources:
            raise InputError(f"{table.source}: column {key!r} is not a feature")
        by_feature[key if index is None else examples.sources.index(index)] = kind
    return options | {"likelihood": by_feature}


def train_on_table(
    table: Table,
    budget: int,
    label: str | None,
    *,
    group: str | None = None,
    weight: str | None = None,
    **options: Any,
) -> TableTraining:
    examples = examples_in(table, label, group, weight)
    options = _by_feature(table, examples, options)
    with _warnings_as_notices(table.source):
        estimator = examples.fit(NaiveBayes(budget=budget, **options))
    with _warnings_as_notices(table.source, are_shown=False):
        held_out, unlimited = _held_out(estimator, examples), None
        if estimator.fit_.plan.costs_detail:
            unlimited = _held_out(
                examples.fit(NaiveBayes(budget=blob.MAX_BYTES, **options)), examples
            )

    by = "rows" if group is None else "group"
    notes = {"accuracy": held_out and round(held_out.accuracy, 4), "held_out_by": [by]}
    model = estimator.model_.with_notes(
        notes | {"label": label if len(ascii(label)) <= 64 else None}
    )
    some = examples[sampled(np.arange(len(examples.labels)))]
    rows = estimator.device_rows(some.columns)
    return TableTraining(
        model,
        len(examples.labels),
        dict(sorted(Counter(map(str, examples.labels)).items())),
        estimator.columns_,
        _method(estimator),
        held_out,
        by,
        rank_by_use(model, rows),
        unlimited.accuracy if unlimited else None,
    )


def cross_validate(
    data: DataPath,
    *,
    folds: int = _FOLDS,
    label: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> Evaluation:
    """Trains a blob without each fold of a table in turn, and measures it on that fold. Folds are
    stratified, and keep together the rows that share a value in the column `group`."""
    table = open_table(data)
    examples = examples_in(table, label, group, weight)
    if not 2 <= folds <= len(examples.labels):
        raise InputError(f"--folds must be from 2 to the number of rows, {len(examples.labels)}")
    options = _by_feature(table, examples, options) | {"budget": budget}
    with _warnings_as_notices(table.source):
        return _cross_validate(examples, options, folds)
