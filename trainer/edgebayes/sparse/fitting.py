"""From the counts of sparse features, and their rows if they are at hand, to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, Results
from edgebayes_runtime.blob.sparse import Sparse
from edgebayes_runtime.counting import Labels

from ..drifting.reference import Sample
from ..tables.counting import log_shares
from ..tables.learning import Fit, Lesson, refined
from ..tables.refinement import Rows
from ..tables.selection import Counted
from ..tables.summary import ColumnSummary
from ..tables.terms import Term
from .counts import SparseCounts, Totals
from .selection import Selection, SparseWeights, features_within, presence_weights, select


def _weights(
    counts: SparseCounts, chosen: Selection, class_weights: Array, alpha: float
) -> SparseWeights:
    kind, totals = counts.likelihood.kind, chosen.totals
    if kind == "bernoulli":
        sides = np.stack([totals, np.maximum(class_weights - totals, 0)])
        front_end = Sparse(counts.width, chosen.numbers, counts.likelihood.number)
        return presence_weights(front_end, *log_shares(sides, alpha))
    # One more row stands for the features that were left out, so that the shares are of all.
    totals = np.vstack([totals, np.maximum(chosen.class_totals - totals.sum(axis=0), 0)])
    alphas = alpha * np.append(np.ones(len(chosen.numbers)), chosen.among - len(chosen.numbers))
    if kind == "complement":
        scores = -log_shares(totals.sum(axis=1, keepdims=True) - totals, alphas[:, None])
    else:
        scores = log_shares(totals, alphas[:, None])
    return SparseWeights.of(Sparse(counts.width, chosen.numbers), scores[:-1], 0 * class_weights)


def fit_sparse(counts: SparseCounts, lesson: Lesson) -> Fit:
    kind, settings, totals = counts.likelihood.kind, lesson.settings, counts.totals
    most = features_within(settings.budget, lesson.labels)
    priors = lesson.priors(kind == "complement")

    def counted(own: Totals, class_weights: Array) -> tuple[Selection, list[Term]]:
        chosen = select(own, class_weights, kind == "bernoulli", most)
        return chosen, [_weights(counts, chosen, class_weights, settings.alpha)]

    chosen, terms = counted(totals, lesson.class_weights)
    refinement = usual = None
    if lesson.examples is not None and lesson.is_refined:
        matrix = sparse.csr_array(lesson.examples.inputs)
        sample = lesson.sample(matrix.nnz / matrix.shape[0])
        assert sample is not None
        sample = replace(sample, values=counts.checked(sparse.csr_array(sample.values)))
        scale = sample.weights.mean()

        def count(_: Rows, held_out: Rows) -> Counted:
            """Selects anew, or the held-out rows would have chosen their own features."""
            own, weights = counts.emptied(), held_out.weights * scale
            own.add(held_out.values, Labels(held_out.classes, len(priors), weights))
            rest = lesson.class_weights - np.bincount(held_out.classes, weights, len(priors))
            return Counted(counted(totals.less(own.totals), np.maximum(rest, 0))[1])

        def answer(own: Sequence[Term], rows: Rows) -> Results:
            model = cast(SparseWeights, own[0]).model(priors, lesson.labels)
            return model.results(rows.values, probabilities=True)

        terms, refinement = refined(lesson, sample, Counted(terms), count, answer)
        usual = (
            Sample(refinement.held_out, None, sample.classes, sample.groups) if refinement else None
        )
    is_cut = len(chosen.numbers) < chosen.among
    detail = f"the most informative of {chosen.among:,}" if is_cut else "all that occur"
    summary = ColumnSummary(f"{len(chosen.numbers):,} features", kind, detail)
    model = cast(SparseWeights, terms[0]).model(priors, lesson.labels)
    return Fit(lesson.finished(model, usual), [summary], is_cut, refinement)
