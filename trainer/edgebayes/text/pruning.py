"""Chooses the weights that are worth their bytes."""

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.blob.terms import LEVEL, LISTS, LONGEST_LIST, table_bytes

from .weights import Weights

FEWEST_LEVEL_BITS = 4
MOST_TERMS = 200_000
_BITS_PER_TERM = 21.5  # its slot, and its share of the pilots and the starts
_PRICES = np.geomspace(1e-9, 1e9, 1 << 16)


def packed_bytes(
    terms: int, entries: int, classes: int, level_bits: int = FEWEST_LEVEL_BITS
) -> int:
    return table_bytes(LEVEL if classes == 2 else LISTS, terms, classes, level_bits, entries)


def ranks(terms: Array, worth: Array) -> Array:
    """0 for the worthiest entry of each term, and so on. `terms` are sorted."""
    found = np.empty(len(terms), np.intp)
    found[np.lexsort((-worth, terms))] = np.arange(len(terms)) - np.searchsorted(terms, terms)
    return found


def affordable(weights: Weights, worth: Array, room: float) -> Array:
    """Marks the entries to keep. At some price per bit, an entry stays if it is worth its own bits,
    and if its term's entries together also pay for the term. Constants and kept terms stay."""
    terms, classes = np.ascontiguousarray(weights.entries["term"]), weights.per_term.shape[1]
    entry_bits = FEWEST_LEVEL_BITS + (classes - 1).bit_length()
    is_constant, is_kept = terms < weights.corpus.text_count, weights.corpus.terms["is_kept"][terms]
    # A little unevenness, or terms that are all worth the same would all have to go.
    worth = np.maximum(worth, 1e-6) * (1 + np.arange(len(terms)) * 40503 % 1024 / 50_000)
    ranked = np.flatnonzero(is_kept | (np.bincount(terms) > LONGEST_LIST)[terms])
    places = ranks(terms[ranked], worth[ranked])
    worth[ranked[places >= LONGEST_LIST]] = 0
    worth[ranked[(places == 0) & is_kept[ranked]]] = np.inf
    worth[is_constant] = 0

    kept, rivals = np.zeros(0, np.intp), np.flatnonzero(worth)
    low, high = -1, len(_PRICES)
    while high - low > 1:
        middle = 0 if low < 0 else (low + high) // 2
        gains = worth[rivals] - _PRICES[middle] * entry_bits
        own, gains = rivals[gains > 0], gains[gains > 0]
        pays = np.bincount(terms[own], gains) > _PRICES[middle] * _BITS_PER_TERM
        own, count = own[pays[terms[own]]], int(np.count_nonzero(pays))
        if count <= MOST_TERMS and packed_bytes(count, len(own), classes) <= room:
            high, kept = middle, own
        else:
            low, rivals = middle, own
    is_constant[kept] = True
    return np.asarray(is_constant)
