"""What fitting a table and fitting sparse features share: settings, priors and refinement."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from edgebayes_runtime import Array, InputError, Model, Results
from edgebayes_runtime.priors import Priors, resolved_priors

from ..drifting.reference import Sample, with_reference
from ..fitting.alignment import with_aligned_rows
from ..fitting.budget import DEFAULT_BUDGET, usable_bytes
from .examples import Examples
from .export import blob_labels
from .folds import assign_folds
from .refinement import Rows
from .selection import Counted, Fitter, Recipe, Task, choose_recipe, tempered
from .summary import ColumnSummary
from .terms import Term

_FEWEST_ROWS_TO_REFINE = 10
_MOST_REFINED_VALUES = 4e7  # rows times terms times classes; beyond it, a sample is refined on
_FEWEST_SAMPLED_ROWS = 20_000
_ROWS_FOR_FEWER_FOLDS = 10_000

KeepTerms = Sequence[str] | str | os.PathLike[str] | None  # or a file with one on each line


@dataclass(frozen=True)
class Settings:
    alpha: float = 1.0
    priors: Priors | None = None
    prior_alpha: float = 0.0
    refine: bool = True
    pairs: bool = True
    budget: int = DEFAULT_BUDGET
    keep_terms: KeepTerms = None
    recipe: Recipe | None = None  # to refine by, in place of cross-validation

    def __post_init__(self) -> None:
        usable_bytes(self.budget)
        if not (0 <= self.alpha < np.inf and 0 <= self.prior_alpha < np.inf):
            raise InputError("alpha and prior_alpha cannot be negative")


@dataclass(frozen=True)
class Lesson:
    """The classes that were counted, how to fit them, and some or all of their rows."""

    classes: Array
    class_weights: Array
    rows: int
    settings: Settings
    read_with: dict[str, str]
    examples: Examples | None = None

    @property
    def labels(self) -> list[Any]:
        return blob_labels(self.classes)

    @property
    def log_shares(self) -> Array:
        return np.asarray(np.log(np.maximum(self.class_weights / self.class_weights.sum(), 1e-12)))

    @property
    def is_refined(self) -> bool:
        has_rows = self.examples is not None and len(self.examples) >= _FEWEST_ROWS_TO_REFINE
        return self.settings.refine and has_rows and int(np.count_nonzero(self.class_weights)) > 1

    def priors(self, is_complement: bool) -> Array:
        priors = self.class_weights + self.settings.prior_alpha
        if is_complement and not self.is_refined:
            priors = np.ones(len(priors))  # as Rennie et al. define it
        priors = priors / priors.sum()
        given = self.settings.priors
        return priors if given is None else resolved_priors(given, self.labels, priors)

    def sample(self, values_per_row: float) -> Rows | None:
        """The rows to refine on, with their inputs as they were given; None for pure counting."""
        examples = self.examples
        if examples is None or not self.is_refined:
            return None
        cost = max(values_per_row, 1) * (len(self.classes) + 8)
        examples = examples.at_most(max(int(_MOST_REFINED_VALUES / cost), _FEWEST_SAMPLED_ROWS))
        weights = np.ones(len(examples)) if examples.weights is None else examples.weights
        classes = np.searchsorted(self.classes, examples.labels)
        groups = (
            None if examples.groups is None else np.unique(examples.groups, return_inverse=True)[1]
        )
        return Rows(examples.inputs, classes, weights, groups)

    def finished(self, model: Model, usual: Sample | None) -> Model:
        """With its notes, and a drift reference from a sample of its inputs."""
        notes: dict[str, Any] = {}
        if usual and usual.results is not None:
            notes["accuracy"] = round(float(np.mean(usual.results.class_index == usual.classes)), 4)
            notes["held_out_by"] = ["rows" if usual.units is None else "group"]
        if (label := self.read_with.get("label")) and len(ascii(label)) <= 64:
            notes["label"] = label
        model = model.with_notes(notes) if notes else model
        if usual is None:
            return model
        shares = None if self.settings.priors is None else self.priors(False)
        model = with_reference(
            model, replace(usual, inputs=self.rows), self.settings.budget, shares
        )
        return with_aligned_rows(model, self.settings.budget)


@dataclass(frozen=True)
class Refinement:
    recipe: Recipe | None  # None for texts
    held_out: Results  # for each of its rows, in order
    classes: Array


@dataclass(frozen=True)
class Fit:
    model: Model
    columns: list[ColumnSummary]
    lost_detail: bool = False  # to the budget
    refinement: Refinement | None = None  # None for pure counting
    method: str | None = None  # if the refinement does not tell
    ample_accuracy: float | None = None  # held out, with 1 MB for texts that were pruned


def refined(
    lesson: Lesson,
    rows: Rows,
    whole: Counted,
    count: Callable[[Rows, Rows], Counted],
    answer: Callable[[Sequence[Term], Rows], Results],
) -> tuple[list[Term], Refinement | None]:
    """`whole` is what all rows counted to; `answer` runs rows through the blob of some terms."""
    # Weights say which rows matter; the evidence is that of the rows that there are.
    rows = replace(rows, weights=rows.weights / rows.weights.mean())
    task = Task(count, lesson.log_shares)
    folds = assign_folds(rows.classes, 3 if len(rows) > _ROWS_FOR_FEWER_FOLDS else 5, rows.groups)
    # The matrices are small, where threads cost more than they give, and would change the bits.
    with threadpool_limits(1):
        recipe, fold_terms = lesson.settings.recipe, None
        if recipe is None:
            recipe, _, fold_terms = choose_recipe(task, rows, folds, whole.pairs is not None)
        terms = tempered(Fitter(task, rows, whole).terms(recipe), recipe.temperature)
    if fold_terms is None:
        return terms, None
    parts = [np.flatnonzero(folds == number) for number in np.unique(folds)]
    answers = [
        answer(tempered(own, recipe.temperature), rows[part])
        for own, part in zip(fold_terms, parts, strict=True)
    ]
    joined, order = Results.joined(answers), np.argsort(np.concatenate(parts))
    assert joined.probabilities is not None
    held_out = Results(joined.classes, joined.answers[order], None, joined.probabilities[order])
    return terms, Refinement(recipe, held_out, rows.classes)
