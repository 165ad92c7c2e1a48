"""Multinomial, Bernoulli and complement weights, by counting."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from edgebayes_runtime import Array

from .corpus import Corpus
from .pruning import affordable, ranks
from .weights import ENTRY, Labels, Weights, seen_entries

_LEAST_ALPHA = 1e-3


def shares_and_totals(weights: Weights, counts: sparse.csr_array) -> tuple[Array, Array]:
    """Per entry: its class's share of all terms, and its term's count in all classes."""
    terms, totals = weights.entries["term"], weights.corpus.is_of_text.T @ counts + 0.5
    shares = totals / totals.sum(axis=1, keepdims=True)
    own = shares[weights.corpus.terms["text"][terms], weights.entries["class_index"]]
    return own, counts.sum(axis=1)[terms]


def surprise(own: Array, shares: Array, totals: Array) -> Array:
    """The G statistic of a term's count in one class against that in the others."""
    others, totals = np.maximum(totals - own, 0), totals + 1e-30
    rest = np.maximum(1 - shares, 1e-30)
    return np.asarray(xlogy(own, own / totals / shares) + xlogy(others, others / totals / rest))


def _log_likelihoods(
    model: str, corpus: Corpus, counts: sparse.csr_array, alpha: float
) -> tuple[sparse.csr_array, Array, Array]:
    """What a term adds for the classes that have it; and by text and class, what any term adds and
    what a text starts with."""
    texts = corpus.text_count
    rows, totals, seen = (
        counts[:texts].toarray(),
        corpus.is_of_text.T @ counts,
        counts[texts:].tocoo(),
    )
    owners = corpus.terms["text"][texts:]
    sizes = np.maximum(np.bincount(owners, minlength=texts), 1)[:, None]
    starts, values = np.zeros(rows.shape), np.log1p(seen.data / alpha)
    if model == "multinomial":
        per_term = -np.log(totals + alpha * sizes)
    elif model == "complement":
        per_term = np.log(totals.sum(axis=1, keepdims=True) - totals + alpha * sizes)
        everywhere = counts[texts:].sum(axis=1)[seen.row] + alpha
        values = np.log(everywhere / np.maximum(everywhere - seen.data, alpha))
    else:
        per_term, places = -np.log(rows + alpha), (owners[seen.row], seen.col)
        absence = np.log((np.maximum(rows[places] - seen.data, 0) + alpha) / (rows[places] + alpha))
        starts, values = sizes * np.log((rows + alpha) / (rows + 2 * alpha)), values - absence
        np.add.at(starts, places, absence)
    return sparse.csr_array((values, (seen.row + texts, seen.col)), counts.shape), per_term, starts


def _entries(terms: Array, classes: Array, weights: Array) -> Array:
    entries = np.zeros(len(terms), ENTRY)
    entries["term"], entries["class_index"], entries["weight"] = terms, classes, weights
    return entries


def counted_weights(corpus: Corpus, labels: Labels, model: str, alpha: float, room: int) -> Weights:
    """The textbook model over the most telling terms that fit. Where a term is in more classes
    than its list holds, the rarest of them all count as the commonest one that is left out."""
    counts, texts = labels.class_counts(corpus), corpus.text_count
    everything, own = seen_entries(corpus, counts)
    terms = everything.entries["term"]
    telling = np.bincount(terms, surprise(own, *shares_and_totals(everything, counts)))
    # A term's entries stand or fall together, so each has the same share of its worth.
    worth = (telling / np.maximum(np.bincount(terms), 1))[terms]
    # Of the many terms seen once, those of a slightly smaller class must not all come first.
    worth *= np.random.default_rng(0).uniform(0.6, 1.4, len(telling))[terms]
    chosen = everything.with_entries(affordable(everything, worth, room))
    values, per_term, starts = _log_likelihoods(
        model, chosen.corpus, counts[chosen.origins], max(alpha, _LEAST_ALPHA)
    )
    if labels.class_count == 2:
        both = values.toarray() + per_term[chosen.corpus.terms["text"]]
        both[:texts] = starts
        entries = _entries(np.arange(len(both)), np.ones(len(both)), both[:, 1] - both[:, 0])
        return replace(chosen, entries=entries)

    lengths = np.bincount(chosen.entries["term"], minlength=len(chosen.origins))
    terms = np.repeat(np.arange(len(lengths)), np.diff(values.indptr))
    places = ranks(terms, values.data) - lengths[terms]
    floors = np.bincount(terms, values.data * (places == 0), len(lengths))
    listed = _entries(terms, values.indices, values.data - floors[terms])[places < 0]
    texts_of, classes_of = np.indices(starts.shape).reshape(2, -1)
    entries = np.concatenate([_entries(texts_of, classes_of, starts.ravel()), listed])
    return replace(chosen, entries=entries, per_term=per_term - per_term.max(axis=1, keepdims=True))
