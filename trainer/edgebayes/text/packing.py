"""Rounds weights to integers, in the finest table that fits."""

from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, blob
from edgebayes_runtime.blob.terms import ROWS, table_bytes

from .pruning import FEWEST_LEVEL_BITS, packed_bytes
from .weights import Weights

_LARGEST_LEVEL = 500  # so that the sums of the longest text stay within 32 bits
_LARGEST_START = 2**15 - 1
_MOST_LEVEL_BITS = 7


class Packed(NamedTuple):
    table: blob.TermTable
    starts: Array
    per_term: Array
    step: float  # in nats


def _levels(values: Array, uses: Array, bits: int) -> tuple[Array, Array]:
    """0 and the other levels, by Lloyd's algorithm, and each value's. Only 0 itself becomes 0."""
    levels = np.linspace(values.min(initial=0), values.max(initial=0), 2**bits - 1)
    if len(values):
        levels = (levels + np.quantile(values, np.linspace(0, 1, len(levels)))) / 2
    for _ in range(30):
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
        masses = np.bincount(nearest, uses, len(levels))
        means = np.bincount(nearest, uses * values, len(levels)) / np.maximum(masses, 1e-30)
        levels = np.where(masses > 0, means, levels)
    return np.append(0, np.round(levels)), np.where(values == 0, 0, nearest + 1)


def pack(weights: Weights, room: int) -> Packed:
    texts, classes = weights.per_term.shape
    terms, matrix = weights.corpus.terms, weights.matrix()
    # Terms of two kinds may share a key, which then has the weights of the first.
    firsts = np.sort(np.unique(terms["key"][texts:], return_index=True)[1]) + texts
    keys = terms["key"][firsts]
    starts = matrix[:texts].toarray()
    starts -= starts.max(axis=1, keepdims=True)
    least_step = max(-starts.min() / _LARGEST_START, 1e-6)

    if table_bytes(ROWS, len(keys), classes, 3) <= room:
        dense = matrix[firsts].toarray() + weights.per_term[terms["text"][firsts]]
        costs = dense.max(axis=1, keepdims=True) - dense
        step = max(costs.max(initial=0) / 255, least_step)
        table = blob.TermTable.of_rows(keys, np.round(costs / step))
        return Packed(table, np.round(starts / step), np.zeros(starts.shape), step)

    is_listed = np.isin(weights.entries["term"], firsts)
    entries = weights.entries[is_listed]
    largest = max(np.abs(entries["weight"]).max(initial=0), np.abs(weights.per_term).max())
    step = max(largest / _LARGEST_LEVEL, least_step)
    finer = range(FEWEST_LEVEL_BITS + 1, _MOST_LEVEL_BITS + 1) if classes > 2 else ()
    bits = FEWEST_LEVEL_BITS
    bits += sum(packed_bytes(len(keys), len(entries), classes, one) <= room for one in finer)
    uses = np.sqrt(weights.rows_with_terms[is_listed])
    levels, choices = _levels(entries["weight"] / step, uses, bits)
    if classes == 2:
        table = blob.TermTable.of_levels(keys, levels, choices)
    else:
        listed = [np.searchsorted(firsts, entries["term"]), entries["class_index"], choices]
        table = blob.TermTable.of_lists(keys, levels, classes, np.column_stack(listed))
    return Packed(table, np.round(starts / step), np.round(weights.per_term / step), step)
