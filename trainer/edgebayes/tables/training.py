"""Trains on the counts of a table or of sparse features, and measures the result."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgebayes_runtime import InputError, Model, Results, blob

from ..counting.commands import blank_counts, open_source
from ..counting.counts import Counts
from ..counting.streaming import about, count_source
from ..data import DataPath
from ..evaluation import Evaluation, measure
from ..fitting.budget import DEFAULT_BUDGET
from ..progress import track
from ..ranking import Ranking, rank_by_tables, rank_by_use
from ..sparse.counts import SparseCounts
from .examples import Examples
from .folds import assign_folds
from .learning import Fit, Settings
from .likelihoods import Choice
from .summary import ColumnSummary

log = logging.getLogger("edgebayes")

_FOLDS = 5
_MOST_ROWS_HELD_OUT = 100_000
_ROWS_TO_RANK = 8192
_MOST_AMPLE_WORK = 2e7  # rows times columns times classes


@dataclass(frozen=True)
class TableTraining:
    model: Model
    rows: int
    class_rows: dict[str, int]
    columns: list[ColumnSummary]
    method: str
    held_out: Evaluation | None
    held_out_by: str  # "rows", "group", or "none" for saved counts
    ranking: Ranking
    unlimited_accuracy: float | None  # with no budget, if the budget cost bins, columns or terms


def _measured(results: Results, examples: Examples) -> Evaluation:
    return measure(results, examples.labels.astype(str).tolist())


def _cross_validate(
    counts: Counts, examples: Examples, settings: Settings, folds: int, most: int | None = None
) -> Evaluation:
    assigned = assign_folds(
        np.searchsorted(counts.classes, examples.labels), folds, examples.groups
    )
    numbers = np.unique(assigned)[:most]
    parts = []
    for number in track(numbers, "Holding out", len(numbers)):
        seen, unseen = (
            examples[np.flatnonzero(own)] for own in (assigned != number, assigned == number)
        )
        if seen.groups is not None and len(set(seen.groups)) < 2:
            seen = replace(seen, groups=None)
        model = counts.emptied().add_examples(seen).fit(settings, seen).model
        parts.append(model.results(unseen.inputs, probabilities=True))
    tested = examples[np.argsort(assigned, kind="stable")[: sum(map(len, parts))]]
    return _measured(Results.joined(parts), tested)


def _held_out(
    counts: Counts, examples: Examples, settings: Settings, fit: Fit
) -> Evaluation | None:
    """Refinement has already held its rows out; pure counting has not."""
    if own := fit.refinement:
        return measure(own.held_out, counts.classes[own.classes].astype(str).tolist())
    if len(examples) < 2 * _FOLDS or len(counts.classes) < 2:
        return None
    some = examples.at_most(_MOST_ROWS_HELD_OUT)
    is_little = _FOLDS * len(some) <= counts.rows and some.groups is None
    if is_little and isinstance(counts.features, SparseCounts):  # whose rare features need all rows
        model = counts.without(some).fit(settings).model
        return _measured(model.results(some.inputs, probabilities=True), some)
    return _cross_validate(counts, some, settings, _FOLDS)


def _without_budget(
    counts: Counts, examples: Examples, settings: Settings, fit: Fit
) -> Evaluation | None:
    """By the same recipe, and on one fold where all would take far longer than the model did."""
    ample = replace(settings, budget=blob.MAX_BYTES)
    if (own := fit.refinement) is None:
        return _held_out(counts, examples, ample, fit)
    some = examples.at_most(len(own.classes))
    is_heavy = len(some) * len(fit.columns) * len(counts.classes) > _MOST_AMPLE_WORK
    ample = replace(ample, recipe=own.recipe)
    return _cross_validate(counts, some, ample, _FOLDS, 1 if is_heavy else _FOLDS)


def _method(fit: Fit, rows: int) -> str:
    if fit.refinement is None or fit.refinement.recipe is None:
        return fit.method or "pure counting"
    recipe, seen = fit.refinement.recipe, len(fit.refinement.classes)
    steps = "counting" if recipe.deviation is None else "counting, refinement"
    return (
        f"{steps} and a temperature of {recipe.temperature:.2f}, chosen by cross-validation"
        + f" on a sample of {seen:,} rows" * (seen < rows)
    )


def train_on_counts(
    name: str, counts: Counts, examples: Examples | None, settings: Settings
) -> TableTraining:
    """`examples` are some or all of the counted rows, if any are at hand."""
    with about(name):
        fit = counts.fit(settings, examples)
    held_out = unlimited = None
    ranking, by = None, "none"
    if examples is not None:
        with about(name, are_shown=False):
            held_out = _held_out(counts, examples, settings, fit)
            if fit.lost_detail and not fit.model.is_sparse:
                unlimited = _without_budget(counts, examples, settings, fit)
            if not fit.model.is_sparse:
                rows = fit.model.rows(examples.at_most(_ROWS_TO_RANK).inputs)
                ranking = rank_by_use(fit.model, rows)
        by = "rows" if examples.groups is None else "group"
    return TableTraining(
        fit.model,
        counts.rows,
        counts.rows_by_class,
        fit.columns,
        _method(fit, counts.rows),
        held_out,
        by,
        ranking or rank_by_tables(fit.model),
        unlimited.accuracy if unlimited else fit.ample_accuracy,
    )


def cross_validate(
    data: DataPath,
    *,
    folds: int = _FOLDS,
    label: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    likelihood: Choice = "auto",
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> Evaluation:
    """Trains a blob without each fold of a table in turn, and measures it on that fold. Folds are
    stratified, and keep together the rows that share a value in the column `group`."""
    source = open_source(
        data, blank_counts(likelihood, label=label, weight=weight, group=group), options
    )
    if isinstance(source, list):
        raise InputError(f"{data}: a table is needed here, not recordings")
    settings = Settings(budget=budget, **options)
    counts, examples = count_source(source, None, True)
    assert examples is not None
    if not 2 <= folds <= len(examples):
        raise InputError(f"--folds must be from 2 to the number of rows, {len(examples)}")
    if len(examples) < counts.rows:
        log.warning(
            "Using a sample of %s of the %s rows.", f"{len(examples):,}", f"{counts.rows:,}"
        )
    with about(source.name):
        return _cross_validate(counts, examples, settings, folds)
