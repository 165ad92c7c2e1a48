"""The examples that a model of text learns from, and the weights that it comes to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array

from .corpus import Corpus

# As host_entry in C. Only refinement uses the squares, the rate and the decay.
ENTRY = np.dtype(
    [
        *((name, "f4") for name in ("weight", "squares", "rate", "decay")),
        ("term", "i4"),
        ("class_index", "i4"),
    ]
)


@dataclass(frozen=True)
class Labels:
    classes: Array
    weights: Array
    offsets: Array  # by row and class: the log of the prior, and what other columns say

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: Array) -> "Labels":
        classes, weights = self.classes[rows], self.weights[rows]
        if self.offsets.strides[0]:
            return Labels(classes, weights, self.offsets[rows])
        shape = len(classes), self.class_count  # all rows share one
        return Labels(classes, weights, np.broadcast_to(self.offsets[0], shape))

    @property
    def class_count(self) -> int:
        return int(self.offsets.shape[1])

    def class_counts(self, corpus: Corpus) -> sparse.csr_array:
        """By term and class."""
        layout = self.weights, self.classes, np.arange(len(self) + 1)
        return (sparse.csr_array(layout, self.offsets.shape).T.tocsr() @ corpus.matrix).T.tocsr()


@dataclass(frozen=True)
class Weights:
    """In nats, for the terms of a corpus. With two classes, only the second has entries."""

    entries: Array  # of the type ENTRY, by term; a constant's are the start of its text
    per_term: Array  # by text and class: what any term adds besides
    corpus: Corpus  # of the training rows, with only the terms that have entries
    origins: Array  # each term's number in the whole corpus
    is_pruned: bool = False

    def with_entries(self, kept: Array) -> "Weights":
        entries = self.entries[kept]
        is_used = np.bincount(entries["term"], minlength=len(self.origins)) > 0
        is_used[: self.corpus.text_count] = True
        entries["term"] = (is_used.cumsum() - 1)[entries["term"]]
        terms = np.flatnonzero(is_used)
        corpus = self.corpus.with_terms(terms)
        return replace(
            self,
            entries=entries,
            corpus=corpus,
            origins=self.origins[terms],
            is_pruned=self.is_pruned or not kept.all(),
        )

    @cached_property
    def rows_with_terms(self) -> Array:
        """How many training rows have each entry's term."""
        counts = np.bincount(self.corpus.matrix.indices, minlength=len(self.origins))
        return np.asarray(counts[self.entries["term"]])

    def matrix(self) -> sparse.csr_array:
        """By term and class."""
        places = self.entries["term"], self.entries["class_index"]
        shape = len(self.origins), self.per_term.shape[1]
        return sparse.csr_array((self.entries["weight"], places), shape)

    def scores(self, whole: Corpus, damping: float) -> Array:
        """For rows that have the terms of the whole corpus."""
        corpus = whole.with_terms(self.origins)
        matrix = corpus.damped(damping)
        each = matrix @ corpus.is_of_text
        return np.asarray((matrix @ self.matrix()).toarray() + each @ self.per_term)


def seen_entries(corpus: Corpus, counts: sparse.csr_array) -> tuple[Weights, Array]:
    """A weight of 0 wherever a class has a term, and the count of each. A term to keep has one
    even if no row has it."""
    terms, classes = counts.shape
    if len(unseen := np.flatnonzero(corpus.terms["is_kept"] & (np.diff(counts.indptr) == 0))):
        counts = counts + sparse.csr_array(
            (np.full(len(unseen), 1e-30), (unseen, 0 * unseen)), counts.shape
        )
    if classes == 2:
        term = np.flatnonzero(np.diff(counts.indptr))
        column, own = np.ones(len(term), int), counts.toarray()[term, 1]
    else:
        term = np.repeat(np.arange(terms), np.diff(counts.indptr))
        column, own = counts.indices, counts.data
    entries = np.zeros(len(term), ENTRY)
    entries["term"], entries["class_index"] = term, column
    per_term = np.zeros((corpus.text_count, classes), np.float32)
    return Weights(entries, per_term, corpus, np.arange(terms)), own
