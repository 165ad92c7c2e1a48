"""From counts, and the rows if they are at hand, to a model that fits its budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from edgebayes_runtime import Array, InputError, Model, Results, blob
from edgebayes_runtime.priors import Priors, resolved_priors

from ..fitting.budget import DEFAULT_BUDGET, too_small, usable_bytes
from .counting import Plan, counted_terms
from .counts import Counts
from .export import Frame, blob_categories, export
from .folds import assign_folds
from .refinement import Rows
from .selection import Fitter, Recipe, Task, choose_recipe, tempered
from .terms import Gaussian, Table, Term, Weights, transformed

_NOTE_BYTES = 160
_FEWEST_ROWS_TO_REFINE = 10
_MOST_REFINED_VALUES = 4e7  # rows times terms times classes; beyond it, a sample is refined on
_FEWEST_SAMPLED_ROWS = 20_000
_ROWS_FOR_FEWER_FOLDS = 10_000
_LEAST_MISFIT_NATS, _MOST_MISFIT_NATS = 30.0, 4000.0


@dataclass(frozen=True)
class Settings:
    alpha: float = 1.0
    priors: Priors | None = None
    prior_alpha: float = 0.0
    refine: bool = True
    pairs: bool = True
    budget: int = DEFAULT_BUDGET

    def __post_init__(self) -> None:
        usable_bytes(self.budget)
        if not (0 <= self.alpha < np.inf and 0 <= self.prior_alpha < np.inf):
            raise InputError("alpha and prior_alpha cannot be negative")


@dataclass(frozen=True)
class HeldOut:
    results: Results
    classes: Array


@dataclass(frozen=True)
class Fit:
    model: Model
    terms: Sequence[Term]
    plan: Plan
    recipe: Recipe | None  # None for pure counting
    held_out: HeldOut | None


def _frame(counts: Counts, labels: Sequence[Any]) -> Frame:
    columns = counts.schema.columns
    names = [column.name for column in columns] if counts.schema.is_named else None
    texts = {i: list(one.categories) for i, one in enumerate(columns) if one.categories is not None}
    return Frame(len(columns), labels, names, dict(texts))


def _importance(terms: Sequence[Term]) -> list[int]:
    """Features, the most informative first."""
    information: dict[int, float] = {}
    for term in terms:
        own = term.information if isinstance(term, Weights) else [term.information]
        information |= dict(zip(term.features, own, strict=True))
    return sorted(information, key=lambda feature: -information[feature])


def _smaller_plans(terms: Sequence[Term]) -> Iterator[Plan]:
    """What costs least accuracy goes first: bits, rare categories and fine bins, then columns."""
    yield Plan(8)
    for bins, categories in [(32, 1000), (24, 400), (16, 150), (12, 60), (8, 30)]:
        yield Plan(8, bins, categories)
    features = _importance(terms)
    while len(features) > 1:
        features = features[: min(len(features) - 1, round(0.93 * len(features)))]
        yield Plan(8, 8, 30, frozenset(features))


def _size(terms: Sequence[Term], frame: Frame, plan: Plan) -> int:
    contents = export(terms, np.ones(len(frame.classes)), frame, plan.cost_bits)
    return len(blob.encode(contents)) + _NOTE_BYTES


def _plan(
    counts: Counts, frame: Frame, settings: Settings, is_fine: bool
) -> tuple[Plan, list[Term]]:
    """The first plan that fits, by bisection, and its terms."""
    terms = counted_terms(counts, settings.alpha, Plan(), is_fine)
    if (size := _size(terms, frame, Plan())) <= usable_bytes(settings.budget):
        return Plan(), terms
    plans, found = list(_smaller_plans(terms)), None
    while plans:
        middle = min(len(plans) // 2, 3) if found is None and len(plans) > 1 else len(plans) // 2
        terms = counted_terms(counts, settings.alpha, plans[middle], is_fine)
        size = _size(terms, frame, plans[middle])
        if size <= usable_bytes(settings.budget):
            found, plans = (plans[middle], terms), plans[:middle]
        else:
            plans = plans[middle + 1 :]
    if found is None:
        raise too_small(settings.budget, size, "the smallest model, with its names,")
    return found


def _misfit_nats(terms: Sequence[Term], counts: Counts) -> float:
    """What the Gaussian terms may cost a familiar row: twice the sum of what each costs the second
    farthest value of any class."""
    total = _LEAST_MISFIT_NATS
    for term in terms:
        if isinstance(term, Gaussian):
            histogram = counts.histograms[term.feature].occupied()
            values = transformed(histogram.values, term.transform or blob.Transform())
            costs = term.precisions * (values[:, None] - term.means) ** 2 / 2
            usual = np.sort(np.where(histogram.counts > 0, costs, 0), axis=0)[-2].max()
            total += 2 * min(float(usual), _MOST_MISFIT_NATS / 8)
    return min(total, _MOST_MISFIT_NATS)


def _device_rows(values: Any, terms: Sequence[Term], frame: Frame) -> Array:
    """With text categories in the blob's codes."""
    rows = values.toarray() if sparse.issparse(values) else np.array(values)
    for feature, codes in blob_categories(terms, frame).items():
        recoded = np.full(len(frame.category_names[feature]) + 1, np.nan)
        recoded[codes] = np.arange(len(codes))
        rows[:, feature] = recoded[np.nan_to_num(rows[:, feature], nan=-1).astype(int)]
    return np.asarray(rows)


def _refinement_rows(rows: Rows, groups: Array | None, counts: Counts) -> tuple[Rows, Array | None]:
    per_row = len(counts.histograms) + len(counts.schema.count_features)
    if sparse.issparse(rows.values):
        per_row = len(counts.histograms) + rows.values.nnz / len(rows)
    cost = max(per_row, 1) * (len(counts.class_weights) + 8)
    most = max(int(_MOST_REFINED_VALUES / cost), _FEWEST_SAMPLED_ROWS)
    if len(rows) > most:
        kept = np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))
        rows, groups = rows[kept], None if groups is None else groups[kept]
    if sparse.issparse(rows.values) and counts.histograms:
        rows = replace(rows, values=rows.values.toarray())
    # Weights say which rows matter; the evidence is that of the rows that there are.
    return replace(rows, weights=rows.weights / rows.weights.mean()), groups


def fit_model(
    counts: Counts,
    labels: Sequence[Any],
    settings: Settings,
    rows: Rows | None = None,
    groups: Array | None = None,
) -> Fit:
    """Refines if the settings ask for it and the counted `rows` are given."""
    frame = _frame(counts, labels)
    is_refined = settings.refine and rows is not None and len(rows) >= _FEWEST_ROWS_TO_REFINE
    is_refined = is_refined and int(np.count_nonzero(counts.class_weights)) > 1
    plan, terms = _plan(counts, frame, settings, is_refined)

    seen = counts.class_weights / counts.class_weights.sum()
    priors = counts.class_weights + settings.prior_alpha
    columns = counts.schema.columns
    if not is_refined and all(column.likelihood.kind == "complement" for column in columns):
        priors = np.ones(len(labels))  # as Rennie et al. define it
    priors = priors / priors.sum()
    if settings.priors is not None:
        priors = resolved_priors(settings.priors, labels, priors)

    def model_of(own: Sequence[Term], own_notes: dict[str, Any] | None = None) -> Model:
        misfit = _misfit_nats(own, counts)
        return Model(blob.encode(export(own, priors, frame, plan.cost_bits, misfit, own_notes)))

    if rows is None or not is_refined or not terms:
        return Fit(model_of(terms), terms, plan, None, None)

    def affordable(singles: Sequence[Term], pairs: list[Table]) -> list[Table]:
        while pairs and _size([*singles, *pairs], frame, plan) > usable_bytes(settings.budget):
            pairs = pairs[:-1]
        return pairs

    def count(own: Counts) -> list[Term]:
        return terms if own is counts else counted_terms(own, settings.alpha, plan, True)

    task = Task(counts.cleared(), count, affordable, np.log(np.maximum(seen, 1e-12)))
    rows, groups = _refinement_rows(rows, groups, counts)
    folds = assign_folds(rows.classes, 3 if len(rows) > _ROWS_FOR_FEWER_FOLDS else 5, groups)
    # The matrices are small, where threads cost more than they give, and would change the bits.
    with threadpool_limits(1):
        recipe, _, fold_terms = choose_recipe(task, rows, folds, settings.pairs)
        terms = tempered(Fitter(task, rows, counts).terms(recipe), recipe.temperature)

    parts = [rows[np.flatnonzero(folds == number)] for number in np.unique(folds)]
    answers = [
        model_of(tempered(own, recipe.temperature)).results(
            _device_rows(part.values, own, frame), probabilities=True
        )
        for own, part in zip(fold_terms, parts, strict=True)
    ]
    held_out = HeldOut(Results.joined(answers), np.concatenate([part.classes for part in parts]))
    accuracy = float(np.mean(held_out.results.class_index == held_out.classes))
    notes = {
        "accuracy": round(accuracy, 4),
        "held_out_by": ["rows" if groups is None else "group"],
    }
    return Fit(model_of(terms, notes), terms, plan, recipe, held_out)
