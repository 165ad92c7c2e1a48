"""The words of texts: which rose, which fell, and which are new."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.terms import PAIR, WORD, cut, slots_of
from edgebayes_runtime.texts import joined

from ..wording import listed, rough_percent
from .chance import critical, share_deviation
from .findings import Alert

_FALSE_ALARMS = 0.004  # as for the columns of a table
_NEW_FALSE_ALARMS = 0.001
_MOST_WORDS = 500_000
_FEWEST_TO_SPELL, _FEWEST_TO_TEST = 2, 8  # texts
_LEAST_FACTOR, _LEAST_SHARE = 2.0, 0.005
_NEW_FACTOR, _MORE_NEW_FACTOR = 10.0, 1.25
_NAMED = 8
_IDEOGRAPH_BYTES, _IDEOGRAPH_LEADS = 3, range(0xE3, 0xEA)  # in UTF-8; kana too


class Vocabulary:
    """In how many texts each word is. The tokeniser takes each ideograph for a word, so two in a
    row count as one too."""

    def __init__(self, which: int) -> None:
        self._which = which
        self.texts = 0
        self.keys, self.counts = np.zeros(0, np.uint32), np.zeros(0, np.int64)
        self.spellings: dict[int, str] = {}
        self.is_whole = True  # until the rarest words have to be forgotten

    def add(self, cells: Sequence[Any] | Array) -> None:
        if not len(cells):
            return
        run = joined(cells)
        data = np.frombuffer(run + b"\0", np.uint8)
        keys, bounds, places = cut(cells, 1 << WORD | 1 << PAIR, self._which, places=True)
        owners = np.repeat(np.arange(len(cells)), np.diff(bounds))
        starts = np.append(0, np.flatnonzero(data == 0) + 1)[owners] + places["start"]
        sizes = places["end"] - places["start"]
        is_word = places["kind"] == WORD
        is_word |= (sizes == 2 * _IDEOGRAPH_BYTES) & np.isin(data[starts], _IDEOGRAPH_LEADS)
        kept = np.flatnonzero(is_word)
        once = kept[np.unique(owners[kept] << 32 | keys[kept], return_index=True)[1]]
        own, first, counts = np.unique(keys[once], return_index=True, return_counts=True)

        self.texts += len(cells)
        self.keys, merged = np.unique(np.append(own, self.keys), return_inverse=True)
        self.counts = np.bincount(merged, np.append(counts, self.counts)).astype(np.int64)
        for at in once[first[self.counts[merged[: len(own)]] >= _FEWEST_TO_SPELL]].tolist():
            if (key := int(keys[at])) not in self.spellings:
                word = run[starts[at] : starts[at] + sizes[at]]
                self.spellings[key] = word.decode(errors="replace").lower()
        if len(self.keys) > _MOST_WORDS:
            self._forget_the_rarest()

    def _forget_the_rarest(self) -> None:
        kept = np.sort(np.argsort(-self.counts, kind="stable")[: _MOST_WORDS // 2])
        self.keys, self.counts, self.is_whole = self.keys[kept], self.counts[kept], False
        known = self.spellings
        self.spellings = {key: known[key] for key in self.keys.tolist() if key in known}

    def counts_of(self, keys: Array) -> Array:
        at = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, 0)[at] == keys, np.append(self.counts, 0)[at], 0)

    def frequent(self, among: Array) -> list[str]:
        """The words that this mask selects, the most frequent first, without mere signs."""
        order = np.flatnonzero(among)[np.argsort(-self.counts[among], kind="stable")]
        words = (self.spellings.get(key, "") for key in self.keys[order].tolist())
        return [word for word in words if _is_no_sign(word)]

    def lacking_in(self, model: Model) -> Array:
        return slots_of(model, self.keys) < 0


def vocabularies(model: Model) -> list[Vocabulary]:
    return list(map(Vocabulary, range(model.text_count)))


def _is_no_sign(word: str) -> bool:
    return any(one.isalnum() or unicodedata.category(one) == "So" for one in word)  # or an emoji


def quoted(words: list[str]) -> str:
    return ", ".join(map(repr, words[:_NAMED]))


def _more_new_words(model: Model, usual: Vocabulary, seen: Vocabulary, place: str) -> Alert | None:
    """Of further texts like the reference's, as many words are new as it has only once (Good and
    Turing). A text's words are not independent, so the test counts texts."""
    if not usual.is_whole or not usual.counts.any() or not seen.counts.any():
        return None
    is_new = usual.counts_of(seen.keys) == 0
    before = np.array((usual.counts == 1).sum() / usual.counts.sum())
    now = np.array(seen.counts[is_new].sum() / seen.counts.sum())
    deviation = share_deviation(before, usual.texts, now, seen.texts)
    least = max(_MORE_NEW_FACTOR * before, before + 2 * _LEAST_SHARE)
    if deviation <= critical(2 * _NEW_FALSE_ALARMS, 1) or now < least:
        return None
    words = seen.frequent(is_new & seen.lacking_in(model))
    message = (
        f"There is new vocabulary{place}: {rough_percent(float(now))} of the words are not in the "
        f"reference, where {rough_percent(float(before))} would be usual."
    ) + f" The most frequent are {quoted(words)}." * bool(words)
    return Alert("new_terms", words[0] if words else None, message, float(before), float(now))


def vocabulary_alerts(
    model: Model, usual: Vocabulary, seen: Vocabulary, place: str
) -> Iterator[Alert]:
    """`place` names the column, if there are several."""
    if not (usual.texts and seen.texts):
        return
    spellings = usual.spellings | seen.spellings
    keys = np.array([key for key, word in spellings.items() if _is_no_sign(word)], np.uint32)
    keys = keys[usual.counts_of(keys) + seen.counts_of(keys) >= _FEWEST_TO_TEST]
    before, now = usual.counts_of(keys) / usual.texts, seen.counts_of(keys) / seen.texts
    deviations = np.abs(share_deviation(before, usual.texts, now, seen.texts))
    changed = deviations > critical(_FALSE_ALARMS, len(keys))
    changed &= np.abs(now - before) >= _LEAST_SHARE
    is_new = (now >= _NEW_FACTOR * before) & (slots_of(model, keys) < 0)
    if not (changed & is_new).any() and (alert := _more_new_words(model, usual, seen, place)):
        yield alert
    for kind, which, lead in [
        ("new_terms", is_new, f"There is new vocabulary{place}, which the model lacks"),
        ("terms_rose", ~is_new & (now >= _LEAST_FACTOR * before), f"Terms have risen{place}"),
        ("terms_fell", before >= _LEAST_FACTOR * now, f"Terms have fallen{place}"),
    ]:
        found = sorted(np.flatnonzero(changed & which), key=lambda at: -deviations[at])
        words = [spellings[int(keys[at])] for at in found]
        entries = [
            f"{word!r} (in {rough_percent(now[at])} of the texts, from {rough_percent(before[at])})"
            if at == found[0]
            else f"{word!r} ({rough_percent(now[at])} from {rough_percent(before[at])})"
            for word, at in zip(words, found, strict=True)
        ]
        if found:
            message = f"{lead}: {listed(entries, _NAMED)}."
            yield Alert(kind, words[0], message, float(before[found[0]]), float(now[found[0]]))
