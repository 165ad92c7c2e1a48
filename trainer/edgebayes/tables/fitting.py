"""From a table's counts, and its rows if they are at hand, to a model that fits its budget."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgebayes_runtime import Array, Model, Results, blob
from edgebayes_runtime.counting import LabelledRows

from ..drifting.reference import Sample
from ..fitting.budget import noted_size, too_small, usable_bytes
from ..fitting.drawing import drawn_classes, drawn_values
from .counting import Plan, counted_terms
from .counts import TableCounts
from .export import Frame, blob_categories, export
from .histograms import Histograms
from .learning import Fit, Lesson, Settings, refined
from .pairs import find_pairs
from .refinement import Rows
from .selection import Counted
from .summary import summarise_columns, warn_of_non_normal
from .terms import Gaussian, Term, Weights, transformed

_LEAST_MISFIT_NATS, _MOST_MISFIT_NATS = 30.0, 4000.0
_MOST_CLASSES_IN_16_BITS = 4  # of a refined model: beyond, 8 bits score sooner and lose nothing


def _frame(counts: Histograms, labels: Sequence[Any]) -> Frame:
    columns = counts.schema.columns
    names = [column.name for column in columns] if counts.schema.heading.is_named else None
    texts = {i: one.categories for i, one in enumerate(columns) if one.categories is not None}
    return Frame(len(columns), labels, names, dict(texts))


def _importance(terms: Sequence[Term]) -> list[int]:
    """Features, the most informative first."""
    information: dict[int, float] = {}
    for term in terms:
        own = term.information if isinstance(term, Weights) else [term.information]
        information |= dict(zip(term.features, own, strict=True))
    return sorted(information, key=lambda feature: -information[feature])


def _smaller_plans(terms: Sequence[Term]) -> Iterator[Plan]:
    """After bits, rare categories and fine bins cost least accuracy, and columns most."""
    for bins, categories in [(31, 1000), (16, 400), (16, 150), (12, 60), (8, 30)]:
        yield Plan(8, bins, categories)
    features = _importance(terms)
    while len(features) > 1:
        features = features[: min(len(features) - 1, round(0.93 * len(features)))]
        yield Plan(8, 8, 30, frozenset(features))


def _size(terms: Sequence[Term], frame: Frame, plan: Plan) -> int:
    return noted_size(export(terms, np.ones(len(frame.classes)), frame, plan.cost_bits))


def _plan(
    counts: Histograms, frame: Frame, settings: Settings, is_fine: bool
) -> tuple[Plan, list[Term]]:
    """The first plan that fits, by bisection, and its terms."""
    terms = counted_terms(counts, settings.alpha, Plan(), is_fine)
    is_narrow = is_fine and len(frame.classes) > _MOST_CLASSES_IN_16_BITS
    for plan in [Plan(8)] if is_narrow else [Plan(), Plan(8)]:  # which have the same terms
        if (size := _size(terms, frame, plan)) <= usable_bytes(settings.budget):
            return plan, terms
    plans, found = list(_smaller_plans(terms)), None
    while plans:
        middle = min(len(plans) // 2, 2) if found is None and len(plans) > 1 else len(plans) // 2
        terms = counted_terms(counts, settings.alpha, plans[middle], is_fine)
        size = _size(terms, frame, plans[middle])
        if size <= usable_bytes(settings.budget):
            found, plans = (plans[middle], terms), plans[:middle]
        else:
            plans = plans[middle + 1 :]
    if found is None:
        raise too_small(settings.budget, size, "the smallest model, with its names,")
    return found


def _misfit_nats(terms: Sequence[Term], counts: Histograms) -> float:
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
    rows = np.array(values)
    for feature, codes in blob_categories(terms, frame).items():
        recoded = np.full(len(frame.category_names[feature]) + 1, np.nan)
        recoded[codes] = np.arange(len(codes))
        rows[:, feature] = recoded[np.nan_to_num(rows[:, feature], nan=-1).astype(int)]
    return np.asarray(rows)


def _drawn(table: TableCounts, counts: Histograms, model: Model) -> tuple[Array, Array]:
    """Rows of the features that the model scores, and their classes."""
    classes = drawn_classes(counts.class_weights, table.rows)
    rows = np.full((len(classes), len(table.columns)), np.nan, np.float32, order="F")
    for feature in np.unique(model.contents.input_features).tolist():
        if counts.schema.columns[feature].likelihood.kind == "categorical":
            own = counts.histograms[feature]
            cells = own.values, own.values, own.counts
        else:
            numbers = table.columns[feature].numeric(table.most_cells).numbers
            cells = *numbers.bounds, numbers.counts
        rows[:, feature] = drawn_values(*cells, counts.class_weights, len(classes))
    return rows, classes


def fit_table(table: TableCounts, lesson: Lesson) -> Fit:
    settings = lesson.settings
    counts = Histograms.of(table, lesson.class_weights)
    frame, columns = _frame(counts, lesson.labels), counts.schema.columns
    sample = lesson.sample(len(counts.histograms) + len(counts.schema.count_features))

    def labelled(rows: Rows) -> LabelledRows:
        return LabelledRows(rows.values, rows.classes, len(lesson.labels), rows.weights)

    if sample:
        sample = replace(sample, values=counts.schema.encode(sample.values))
        counts = counts.sharpened(table, labelled(sample))
    plan, terms = _plan(counts, frame, settings, bool(sample))
    priors = lesson.priors(all(column.likelihood.kind == "complement" for column in columns))

    def model_of(own: Sequence[Term]) -> Model:
        misfit = _misfit_nats(own, counts)
        return Model(blob.encode(export(own, priors, frame, plan.cost_bits, misfit)))

    def counted(own: Histograms, own_terms: list[Term]) -> Counted:
        def affordable_pairs(singles: Sequence[Term], rows: Rows) -> Sequence[Term]:
            pairs: list[Term] = []
            for pair in find_pairs(own, singles, rows, lesson.log_shares):
                if _size([*singles, *pairs, pair], frame, plan) > usable_bytes(settings.budget):
                    break
                pairs.append(pair)
            return pairs

        return Counted(own_terms, affordable_pairs if settings.pairs else None)

    def count(rows: Rows, _: Rows) -> Counted:
        own = counts.recounted(labelled(rows))
        return counted(own, counted_terms(own, settings.alpha, plan, True))

    def answer(own: Sequence[Term], rows: Rows) -> Results:
        return model_of(own).results(_device_rows(rows.values, own, frame), probabilities=True)

    refinement = None
    if sample and terms:
        terms, refinement = refined(lesson, sample, counted(counts, terms), count, answer)
    model = model_of(terms)
    if sample and refinement:
        usual = Sample(refinement.held_out, sample.values, sample.classes, sample.groups)
    else:  # so that the blob follows from the counts alone
        usual = Sample(None, *_drawn(table, counts, model))
    model = lesson.finished(model, replace(usual, rows=_device_rows(usual.rows, terms, frame)))
    summary = summarise_columns(counts, terms, plan)
    warn_of_non_normal(summary)
    return Fit(model, summary, plan.costs_detail, refinement)
