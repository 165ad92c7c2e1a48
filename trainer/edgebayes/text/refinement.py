"""Refines counted weights to predict the class, while pruning them into the budget step by step,
so that those that stay take over from those that go. The device's code does not change."""

import math
from dataclasses import dataclass

import numpy as np

from edgebayes_runtime._c import lib, pointer

from .corpus import Corpus
from .counting import shares_and_totals, surprise
from .pruning import affordable, packed_bytes
from .weights import Labels, Weights, seen_entries

_FIRST_ROOM = 24  # in budgets: the counts alone choose this much
_GRADUAL_ROOM = 4
_SHRINKAGE = 1.25  # at each step
_EPOCHS, _EPOCHS_BETWEEN, _LAST_EPOCHS = 8, 2, 6
_COUNTED_SHARE = 0.2
_FIRST_SQUARES = 0.1
_LASSO = 0.08


@dataclass(frozen=True)
class Pace:
    """How freely the weights move."""

    rate: float = 1.0
    dropout: float = 0.2


def _visits(weights: Weights, labels: Labels) -> int:
    """The work of an epoch."""
    per_row = 4 * labels.class_count + 20
    return int(
        weights.rows_with_terms.sum() + 3 * weights.corpus.matrix.nnz + per_row * len(labels)
    )


def _descend(weights: Weights, labels: Labels, pace: Pace, epochs: float, effort: float) -> None:
    """Changes the entries in place. Makes at most `effort` visits an epoch."""
    matrix = weights.corpus.damped(weights.damping)
    steps = math.ceil(epochs * len(labels) * min(effort / _visits(weights, labels), 1))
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


def _counted_start(
    corpus: Corpus, labels: Labels, alpha: float, damping: float, room: int
) -> Weights:
    """Each weight is the log of how much commoner its term is in its class than in the others."""
    counts = labels.class_counts(corpus)
    weights, own = seen_entries(corpus, counts, damping)
    shares, totals = shares_and_totals(weights, counts)
    others = np.maximum(totals - own, 0) / np.maximum(1 - shares, 1e-9)
    weights.entries["weight"] = np.log((own / shares + 2 * alpha) / (others + 2 * alpha))
    worth = surprise(own, shares, totals)
    return weights.with_entries(affordable(weights, worth, _FIRST_ROOM * room))


def _pruned(weights: Weights, room: float) -> Weights:
    entries = weights.entries
    uses = np.sqrt(weights.rows_with_terms) * (entries["squares"] - 0.999 * _FIRST_SQUARES) ** 0.3
    return weights.with_entries(affordable(weights, entries["weight"] ** 2 * uses, room))


def refined_weights(
    corpus: Corpus,
    labels: Labels,
    alpha: float,
    damping: float,
    pace: Pace,
    room: int,
    effort: float,
) -> Weights:
    """A weight moves as fast as counting says that its term matters, and keeps a share of the
    counted one, as in Wang and Manning's NBSVM."""
    weights = _counted_start(corpus, labels, alpha, damping, room)
    entries, counted = weights.entries, weights.entries["weight"].copy()
    is_constant = entries["term"] < corpus.text_count
    counted[is_constant] = 0
    # Less damping makes the same weights say more.
    usual = float(np.mean(weights.corpus.counted().sum(axis=1) + 2)) ** (damping - 0.5)
    entries["rate"] = usual * pace.rate * (np.abs(counted) + 0.1 + is_constant)
    entries["weight"], entries["squares"] = 0, _FIRST_SQUARES
    _descend(weights, labels, pace, _EPOCHS, effort)
    entries["weight"] += usual * _COUNTED_SHARE * counted

    excess = packed_bytes(len(weights.origins), len(entries), labels.class_count) / room
    if excess <= 1:
        return weights
    excess = min(excess, _GRADUAL_ROOM)
    steps = math.ceil(math.log(excess, _SHRINKAGE))
    for times in np.geomspace(excess, 1, steps + 1)[:-1]:
        weights = _pruned(weights, times * room)
        entries = weights.entries
        is_free = weights.corpus.terms["is_kept"][entries["term"]]
        pull = _LASSO / np.maximum(weights.rows_with_terms, 1) * ~is_free
        entries["decay"] = pull / usual / (np.abs(entries["weight"]) + 0.05 * usual)
        _descend(weights, labels, pace, _EPOCHS_BETWEEN, effort)
    weights = _pruned(weights, room)
    weights.entries["decay"] = 0
    _descend(weights, labels, pace, _LAST_EPOCHS, effort)
    return weights
