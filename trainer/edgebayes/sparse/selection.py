"""Chooses the sparse features that a budget holds, and turns their totals into a blob."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.blob.sparse import Sparse
from edgebayes_runtime.sparse import known_entries

from ..fitting.budget import noted_size, too_small, usable_bytes
from ..tables.export import Frame, export
from ..tables.terms import Weights
from .counts import Totals

_PADDING_BYTES = 48


@dataclass(frozen=True)
class SparseWeights(Weights):
    """A row per feature of the front end, and a last one that every input gets once."""

    front_end: Sparse | None = None

    @classmethod
    def of(cls, front_end: Sparse, scores: Array, constant: Array) -> "SparseWeights":
        if front_end.feature_count == front_end.width:
            # A dense row of the data could not be told from one of the model.
            front_end = replace(front_end, numbers=np.append(front_end.numbers, front_end.width))
            scores = np.vstack([scores, np.zeros_like(constant)])
        features = tuple(range(front_end.feature_count))
        return cls(features, np.vstack([scores, constant]), np.zeros(0), front_end=front_end)

    def design(self, rows: Any) -> Any:
        assert self.front_end is not None
        values, places = known_entries(self.front_end, rows)
        values = np.where(np.isfinite(values), values, 0).astype(float)
        return sparse.csr_array((values, places), (rows.shape[0], len(self.features)))

    def contents(self, priors: Array, labels: Sequence[Any]) -> blob.Contents:
        contents = export([self], priors, Frame(len(self.features), labels))
        return replace(contents, front_end=self.front_end)

    def model(self, priors: Array, labels: Sequence[Any]) -> Model:
        return Model(blob.encode(self.contents(priors, labels)))


def features_within(budget: int, labels: Sequence[Any]) -> int:
    nothing = np.zeros(len(labels))
    empty = SparseWeights.of(Sparse(0, np.zeros(0, np.uint32)), nothing[None][:0], nothing)
    each = 4 + 4 * -(-len(labels) // 2)  # its number, and 16 bits a class in whole words
    least = noted_size(empty.contents(nothing + 1, labels)) + _PADDING_BYTES + 2 * each
    if least > usable_bytes(budget):
        raise too_small(budget, least, "a model of one feature")
    return min(1 + (usable_bytes(budget) - least) // each, blob.MAX_FEATURES - 2)


@dataclass(frozen=True)
class Selection:
    numbers: Array  # of the chosen features, in order
    totals: Array  # those by classes
    class_totals: Array  # of all features
    among: int  # how many there were
    information_kept: float  # as a share


def _information(totals: Totals, starts: Array, sizes: Array, is_presence: bool) -> Array:
    """Each feature's part of the mutual information with the class, times a constant."""
    overall = np.add.reduceat(totals.amounts, starts) / sizes.sum()
    own_sizes = sizes[totals.classes]
    expected = own_sizes * np.repeat(overall, np.diff(starts, append=len(own_sizes)))
    parts = rel_entr(totals.amounts, expected)
    if is_presence:
        absent = np.maximum(own_sizes - totals.amounts, 0)
        parts += rel_entr(absent, np.maximum(own_sizes - expected, 1e-300))
    information = np.add.reduceat(parts, starts)
    if is_presence:  # the classes that never have the feature have no entry
        never = sizes.sum() - np.add.reduceat(own_sizes, starts)
        information -= never * np.log(np.maximum(1 - overall, 1e-12))
    return np.asarray(np.maximum(information, 0))


def select(totals: Totals, class_weights: Array, is_presence: bool, most: int) -> Selection:
    """The features that tell most about the class. With `is_presence` the totals count the rows
    that have a feature, and its absence tells something too."""
    class_totals = np.bincount(totals.classes, totals.amounts, len(class_weights))
    numbers = totals.numbers
    starts = np.flatnonzero(np.diff(numbers, prepend=numbers[:1] + 1))
    chosen, share = np.arange(len(starts)), 1.0
    if len(starts) > most:
        sizes = class_weights if is_presence else class_totals
        information = _information(totals, starts, sizes, is_presence)
        bar = np.partition(information, -most)[-most]
        chosen = np.flatnonzero(information >= bar)
        chosen = np.sort(chosen[np.argsort(-information[chosen], kind="stable")[:most]])
        share = float(information[chosen].sum() / max(information.sum(), 1e-300))
    matrix = totals.amounts, totals.classes, np.append(starts, len(numbers))
    dense = sparse.csr_array(matrix, (len(starts), len(class_weights)))[chosen].toarray()
    return Selection(numbers[starts[chosen]], dense, class_totals, len(starts), share)


def presence_weights(front_end: Sparse, present: Array, absent: Array) -> SparseWeights:
    """From log-probabilities. Every input pays for all being absent, and a feature undoes that."""
    return SparseWeights.of(front_end, present - absent, absent.sum(axis=0))
