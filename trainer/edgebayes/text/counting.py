"""Multinomial, Bernoulli and complement weights, by counting."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from edgebayes_runtime import Array

from .corpus import Corpus
from .pruning import affordable
from .weights import ENTRY, Labels, Weights, seen_entries

_LEAST_ALPHA = 1e-3


def class_totals(corpus: Corpus, counts: sparse.csr_array) -> Array:
    """How many terms each class has, by text and class."""
    is_of_text = corpus.terms["text"] == np.arange(corpus.text_count)[:, None]
    is_of_text[:, : corpus.text_count] = False
    return np.asarray(is_of_text.astype(float) @ counts)


def shares_and_totals(weights: Weights, counts: sparse.csr_array) -> tuple[Array, Array]:
    """Per entry: its class's share of all terms, and its term's count in all classes."""
    terms, totals = weights.entries["term"], class_totals(weights.corpus, counts) + 0.5
    shares = totals / totals.sum(axis=1, keepdims=True)
    own = shares[weights.corpus.terms["text"][terms], weights.entries["class_index"]]
    return own, counts.sum(axis=1)[terms]


def surprise(own: Array, shares: Array, totals: Array) -> Array:
    """The G statistic of a term's count in one class against that in the others."""
    others, totals = np.maximum(totals - own, 0), totals + 1e-30
    rest = np.maximum(1 - shares, 1e-30)
    return np.asarray(xlogy(own, own / totals / shares) + xlogy(others, others / totals / rest))


def _log_likelihoods(
    model: str, counts: Array, rows: Array, alpha: float
) -> tuple[Array, Array, Array]:
    """Of one text column, from counts by term and class: what a term adds for the classes that
    have it, what it adds for any class, and what a text starts with."""
    totals, smoothing = counts.sum(axis=0), alpha * max(len(counts), 1)
    if model == "multinomial":
        return np.log1p(counts / alpha), -np.log(totals + smoothing), 0 * rows
    if model == "complement":
        everywhere = counts.sum(axis=1, keepdims=True) + alpha
        seen = np.log(everywhere / np.maximum(everywhere - counts, alpha))
        return seen, np.log(totals.sum() - totals + smoothing), 0 * rows
    absent = np.maximum(rows - counts, 0) + alpha
    seen = np.log1p(counts / alpha) - np.log(absent / (rows + alpha))
    return seen, -np.log(rows + alpha), np.log(absent / (rows + 2 * alpha)).sum(axis=0)


def counted_weights(
    corpus: Corpus, labels: Labels, model: str, alpha: float, damping: float, room: int
) -> Weights:
    """The textbook model over the most telling terms that fit. Where a term is in more classes
    than a list holds, the rarest of them all count as the commonest one that is left out."""
    counts = labels.class_counts(corpus)
    everything, own = seen_entries(corpus, counts, damping)
    terms, texts = everything.entries["term"], corpus.text_count
    telling = np.bincount(terms, surprise(own, *shares_and_totals(everything, counts)))
    # A term's entries stand or fall together, so each has the same share of its worth.
    chosen = everything.with_entries(
        affordable(everything, (telling / np.maximum(np.bincount(terms), 1))[terms], room)
    )
    lengths = np.bincount(chosen.entries["term"], minlength=len(chosen.origins))
    lengths[:texts] = labels.class_count

    dense = counts[chosen.origins].toarray()
    per_term = np.zeros((texts, labels.class_count))
    for text in range(texts):
        of_text = np.flatnonzero(chosen.corpus.terms["text"] == text)[1:]
        dense[of_text], per_term[text], dense[text] = _log_likelihoods(
            model, dense[of_text], dense[text], max(alpha, _LEAST_ALPHA)
        )
    if labels.class_count == 2:
        dense[texts:] += per_term[chosen.corpus.terms["text"][texts:]]
        dense, per_term = dense - dense[:, :1], 0 * per_term
        term, column = np.arange(len(dense)), np.ones(len(dense), int)
    else:
        order = np.argsort(-dense, axis=1, kind="stable")
        term, rank = np.nonzero(np.arange(labels.class_count) < lengths[:, None])
        floors = order[np.arange(len(dense)), np.minimum(lengths, labels.class_count - 1)]
        dense, column = dense - dense[np.arange(len(dense)), floors, None], order[term, rank]
    entries = np.zeros(len(term), ENTRY)
    entries["term"], entries["class_index"], entries["weight"] = term, column, dense[term, column]
    return replace(chosen, entries=entries, per_term=per_term - per_term.max(axis=1, keepdims=True))
