"""Texts as a sparse matrix of rows by terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.blob.text import LENGTH_STEPS, length_steps
from edgebayes_runtime.terms import PAIR, TRIPLE, WORD, cut

TERM = np.dtype([("key", "u4"), ("text", "u1"), ("kind", "u1"), ("is_kept", "?")])
_KEYS_BEFORE_RARE_ONES_GO = 1_000_000


def damping_factors(damping: float) -> Array:
    """By length step. A text's terms overlap, so twice as many say less than twice as much."""
    return np.asarray((LENGTH_STEPS + 2.0) ** -damping)


@dataclass(frozen=True)
class Corpus:
    """The first terms are constants, one per text column: 1 in each row that has that text."""

    matrix: sparse.csr_array
    terms: Array  # of the type TERM
    text_count: int

    def with_terms(self, terms: Array) -> "Corpus":
        return Corpus(self.matrix[:, terms], self.terms[terms], self.text_count)

    def with_rows(self, rows: Array) -> "Corpus":
        return replace(self, matrix=self.matrix[rows])

    @property
    def is_of_text(self) -> Array:
        """1 or 0 by term and text; 0 for the constants."""
        is_of_text = self.terms["text"][:, None] == np.arange(self.text_count)
        is_of_text[: self.text_count] = False
        return np.asarray(is_of_text, np.float32)

    def counted(self) -> Array:
        """The terms in each row's texts, by row and text."""
        return np.asarray(self.matrix @ self.is_of_text)

    def damped(self, damping: float) -> sparse.csr_array:
        """Scaled as the runtime scales a text."""
        matrix = self.matrix
        factors = damping_factors(damping).astype(np.float32)[length_steps(self.counted())]
        rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
        values = matrix.data * factors[rows, self.terms["text"][matrix.indices]]
        return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _phrase_kind(phrase: str) -> int:
    """A longer phrase is kept as its runs of three words."""
    words = len(cut([phrase], 1 << WORD).keys)
    if words == 0:
        raise InputError(f"the term to keep {phrase!r} has no word")
    return (WORD, PAIR, TRIPLE)[min(words, 3) - 1]


def kinds_of(phrases: Sequence[str]) -> int:
    return sum({1 << _phrase_kind(phrase) for phrase in phrases})


def phrase_keys(phrase: str, which: int) -> Array:
    kind = _phrase_kind(phrase)
    return cut([phrase], 1 << kind, which).keys[kind != WORD :]  # the first is with the start


def _distinct(ordered: Array) -> Array:
    """Where each different value starts."""
    return np.flatnonzero(
        np.append(np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1])
    )


def _counts(
    texts: Sequence[bytes], kind: int, which: int, kept: Array
) -> tuple[Array, sparse.csc_array]:
    """The terms of one kind with those to keep, and how often each row has each."""
    keys, bounds, _ = cut(texts, 1 << kind, which)
    # One sort of key and row together numbers the terms and counts the repeats.
    pairs = keys.astype(np.uint64) << np.uint64(32)
    pairs |= np.repeat(np.arange(len(texts), dtype=np.uint32), np.diff(bounds))
    pairs.sort()
    firsts = _distinct(pairs)
    repeats = np.diff(firsts, append=len(pairs)).astype(np.float32)
    rows, keys = pairs[firsts].view(np.uint32).reshape(-1, 2).T
    starts = _distinct(keys)
    own = np.append(keys[starts], kept[~np.isin(kept, keys[starts])])
    bounds = np.pad(starts, (0, len(own) + 1 - len(starts)), constant_values=len(keys))
    layout = repeats, rows.astype(np.int32), bounds.astype(np.int32)
    matrix = sparse.csc_array(layout, (len(texts), len(own)))
    terms = np.zeros(len(own), TERM)
    terms["key"], terms["text"], terms["is_kept"] = own, which, np.isin(own, kept)
    terms["kind"] = kind
    if len(keys) > _KEYS_BEFORE_RARE_ONES_GO:
        wanted = (np.diff(matrix.indptr) > 1) | terms["is_kept"]
        terms, matrix = terms[wanted], matrix[:, wanted]
    return terms, matrix


class Cutter:
    """Makes corpora of the same texts, cutting each kind of term only once."""

    def __init__(self, columns: Sequence[Sequence[bytes]], keep_terms: Sequence[str]) -> None:
        kinds = list(map(_phrase_kind, keep_terms))

        @cache
        def kept(kind: int, which: int) -> Array:
            own = (phrase for phrase, one in zip(keep_terms, kinds, strict=True) if one == kind)
            keys = [phrase_keys(phrase, which) for phrase in own]
            return np.unique(np.concatenate([np.zeros(0, np.uint32), *keys]))

        self._text_count = len(columns)
        self._part = cache(
            lambda kind, which: _counts(columns[which], kind, which, kept(kind, which))
        )
        self.kept_count = sum(len(kept(kind, 0)) for kind in set(kinds)) * len(columns)
        self._has_text = np.array([np.diff(cut(one, 1 << WORD).bounds) > 0 for one in columns]).T

    def has(self, kind: int) -> bool:
        """Whether this kind has terms enough to matter beside the words."""
        own, words = (
            sum(self._part(one, which)[1].nnz for which in range(self._text_count))
            for one in (kind, WORD)
        )
        return bool(own > 0.05 * words)

    def corpus(self, kinds: int, counts_repeats: bool) -> Corpus:
        constants = np.zeros(self._text_count, TERM)
        constants["text"] = range(self._text_count)
        parts = [(constants, sparse.csc_array(self._has_text, dtype=np.float32))]
        wanted = [kind for kind in range(8) if kinds >> kind & 1]
        parts += [self._part(kind, which) for kind in wanted for which in range(self._text_count)]
        matrix = sparse.hstack([own for _, own in parts], format="csc").tocsr()
        if not counts_repeats:
            matrix.data[:] = 1
        return Corpus(matrix, np.concatenate([own for own, _ in parts]), self._text_count)
