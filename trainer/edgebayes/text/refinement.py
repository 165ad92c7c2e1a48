"""Refines counted weights to predict the class, while pruning them into the budget step by step,
so that those that stay take over from those that go. The device's code does not change."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from edgebayes_runtime import Array
from edgebayes_runtime._c import lib, pointer
from edgebayes_runtime.terms import LETTERS3

from .corpus import Corpus
from .counting import shares_and_totals, surprise
from .pruning import affordable, packed_bytes
from .weights import ENTRY, Labels, Weights, seen_entries

_FIRST_ROOM = 24  # in budgets: the counts alone choose this much
_GRADUAL_ROOM = 4
_SHRINKAGE = 1.25  # at each step
_EPOCHS, _EPOCHS_BETWEEN, _LAST_EPOCHS = 8, 3, 6
_COUNTED_SHARE = 0.2
_FIRST_SQUARES = 0.1
_SLIGHT_LOSS = 0.03  # of all worth, which may go in one step
_REGROWING_STEPS = (1, 3)
_MOST_SCORES = 4e6  # in a dense array
_REGROWTH_DROPOUT = 0.3
_WORDS_SHARE = 0.75  # over a half, since the letters among them will damp them more
_LASSO = 0.08


@dataclass(frozen=True)
class Pace:
    """How the weights move."""

    damping: float
    rate: float
    dropout: float
    effort: float  # the most visits to weights in one pass over the rows


def _visits(weights: Weights, labels: Labels) -> int:
    """The work of an epoch."""
    per_row = 4 * labels.class_count + 20
    return int(
        weights.rows_with_terms.sum() + 3 * weights.corpus.matrix.nnz + per_row * len(labels)
    )


def _descend(weights: Weights, labels: Labels, pace: Pace, epochs: float) -> None:
    """Changes the entries in place."""
    matrix = weights.corpus.damped(pace.damping)
    steps = math.ceil(epochs * len(labels) * min(pace.effort / _visits(weights, labels), 1))
    random = np.random.default_rng(len(weights.entries))
    order = [random.permutation(len(labels)) for _ in range(-(-steps // len(labels)))]
    bounds = np.searchsorted(weights.entries["term"], np.arange(matrix.shape[1] + 1))
    starts, terms, classes, rows, firsts, kept = (
        np.ascontiguousarray(array, np.int32)
        for array in (
            matrix.indptr,
            matrix.indices,
            labels.classes,
            np.concatenate(order),
            bounds,
            np.empty(np.diff(matrix.indptr).max() + 1, np.int32),
        )
    )
    # Weights say which rows matter; the evidence is that of the rows that there are.
    shares = (labels.weights / labels.weights.mean()).astype(np.float32)
    examples = (
        *(pointer(starts, "int32_t"), pointer(terms, "int32_t"), pointer(matrix.data, "float")),
        *(pointer(classes, "int32_t"), pointer(shares, "float"), pointer(labels.offsets, "float")),
        *(labels.offsets.strides[0] // 4, labels.class_count),
    )
    table = pointer(firsts, "int32_t"), pointer(weights.entries, "host_entry")
    dropping = pace.dropout, weights.corpus.text_count, pointer(kept, "int32_t")
    lib.host_descend(examples, pointer(rows, "int32_t"), steps, *table, *dropping)


def _counted_start(corpus: Corpus, labels: Labels, alpha: float, room: int) -> Weights:
    """Each weight is the log of how much commoner its term is in its class than in the others."""
    counts = labels.class_counts(corpus)
    weights, own = seen_entries(corpus, counts)
    shares, totals = shares_and_totals(weights, counts)
    others = np.maximum(totals - own, 0) / np.maximum(1 - shares, 1e-9)
    weights.entries["weight"] = np.log((own / shares + 2 * alpha) / (others + 2 * alpha))
    worth = surprise(own, shares, totals)
    return weights.with_entries(affordable(weights, worth, _FIRST_ROOM * room))


def _descend_with_and_without_letters(weights: Weights, labels: Labels, pace: Pace) -> None:
    """Runs of letters drown their words, so a model of the words alone has a say too."""
    entries = weights.entries
    of_words = weights.corpus.terms["kind"][entries["term"]] < LETTERS3
    words = weights.with_entries(of_words) if of_words.sum() < 0.9 * len(entries) else None
    _descend(weights, labels, pace, _EPOCHS)
    if words:
        _descend(words, labels, pace, _EPOCHS)
        entries["weight"] /= 2
        entries["weight"][of_words] += _WORDS_SHARE * words.entries["weight"]
        entries["rate"][~of_words] /= 2


def _worth(weights: Weights) -> Array:
    """Roughly what the loss would rise by without each entry."""
    entries = weights.entries
    uses = np.sqrt(weights.rows_with_terms) * (entries["squares"] - 0.999 * _FIRST_SQUARES) ** 0.3
    return np.asarray(entries["weight"] ** 2 * uses)


def _regrown(weights: Weights, labels: Labels, pace: Pace, rate: float) -> Weights:
    """With half as many entries again, where the errors ask for them. Most speak against a class
    that never has the term, which counting cannot find."""
    rows = np.arange(0, len(labels), math.ceil(len(labels) * labels.class_count / _MOST_SCORES))
    some, matrix = labels[rows], weights.corpus.with_rows(rows).damped(pace.damping)
    matrix.data *= np.random.default_rng(0).random(matrix.nnz) > _REGROWTH_DROPOUT
    shares = softmax(matrix @ weights.matrix().toarray() + some.offsets, axis=1)
    bends = matrix.power(2).T @ (shares * (1 - shares))
    shares[np.arange(len(some)), some.classes] -= 1
    gains = (matrix.T @ shares) ** 2 / (bends + _FIRST_SQUARES / 3)
    gains[weights.entries["term"], weights.entries["class_index"]] = 0
    best = np.argpartition(-gains.ravel(), len(weights.entries) // 2)[: len(weights.entries) // 2]
    best = best[gains.ravel()[best] > 0]
    new = np.zeros(len(best), ENTRY)
    new["term"], new["class_index"] = np.divmod(best, labels.class_count)
    new["rate"], new["squares"] = rate, _FIRST_SQUARES
    entries = np.concatenate([weights.entries, new])
    return replace(weights, entries=entries[np.lexsort((entries["class_index"], entries["term"]))])


def _pruned_gradually(
    weights: Weights, labels: Labels, pace: Pace, room: int, usual: float
) -> Weights:
    """Between the steps, a lasso gathers what alike terms say in one of them. `usual` is the size
    of an ordinary weight."""
    size = packed_bytes(len(weights.origins), len(weights.entries), labels.class_count)
    excess = float(np.clip(size / room, _SHRINKAGE, _GRADUAL_ROOM))
    steps = math.ceil(math.log(excess, _SHRINKAGE))
    for step, times in enumerate(np.geomspace(excess, 1, steps + 1)[:-1]):
        weights = weights.with_entries(affordable(weights, _worth(weights), times * room))
        entries = weights.entries
        is_free = weights.corpus.terms["is_kept"][entries["term"]]
        pull = _LASSO / np.maximum(weights.rows_with_terms, 1) * ~is_free
        entries["decay"] = pull / usual / (np.abs(entries["weight"]) + 0.05 * usual)
        scores = len(weights.origins) * labels.class_count
        if step in _REGROWING_STEPS and labels.class_count > 2 and scores < _MOST_SCORES:
            weights = _regrown(weights, labels, pace, 1.5 * usual * pace.rate)
        _descend(weights, labels, pace, _EPOCHS_BETWEEN)
    weights = weights.with_entries(affordable(weights, _worth(weights), room))
    weights.entries["decay"] = 0
    _descend(weights, labels, pace, _LAST_EPOCHS)
    return weights


def refined_weights(corpus: Corpus, labels: Labels, alpha: float, pace: Pace, room: int) -> Weights:
    """A weight moves as fast as counting says that its term matters, and keeps a share of the
    counted one, as in Wang and Manning's NBSVM."""
    weights = _counted_start(corpus, labels, alpha, room)
    entries, counted = weights.entries, weights.entries["weight"].copy()
    is_constant = entries["term"] < corpus.text_count
    counted[is_constant] = 0
    # Less damping makes the same weights say more.
    usual = float(np.mean(weights.corpus.counted().sum(axis=1) + 2)) ** (pace.damping - 0.5)
    entries["rate"] = usual * pace.rate * (np.abs(counted) + 0.1 + is_constant)
    entries["weight"], entries["squares"] = 0, _FIRST_SQUARES
    _descend_with_and_without_letters(weights, labels, pace)
    entries["weight"] += usual * _COUNTED_SHARE * counted

    worth = _worth(weights)
    kept = affordable(weights, worth, room)
    if worth[~kept].sum() > _SLIGHT_LOSS * worth.sum():
        return _pruned_gradually(weights, labels, pace, room, usual)
    weights = weights.with_entries(kept)
    if not kept.all():
        _descend(weights, labels, pace, _EPOCHS_BETWEEN)
    return weights
