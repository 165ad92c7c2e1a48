"""The words that a text model leans on. A blob holds none, so they are those of the data."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from edgebayes_runtime import Array, Explanation, Model
from edgebayes_runtime.texts import TextRows

from .charts import Bar, class_colours
from .wording import change

_READ_BYTES = 150_000  # of the sample's texts
_MOST_TERMS = 10
_LONGEST_QUOTE = 700
_FULL_TINT_NATS = 1.5
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\U00020000-\U0003ffff"  # scripts whose words touch
_WORD_EDGE = rf"(?!(?<=[^\W{_UNSPACED}])[^\W{_UNSPACED}])"


class Piece(NamedTuple):
    text: str
    tint: float  # from -1, for the rival, to 1


def _decoded(rows: TextRows, row: int) -> list[str]:
    return [text.decode(errors="replace") for text in rows.encoded(row)]


def leading_terms(model: Model, rows: TextRows) -> dict[str, list[Bar]]:
    """Per class, the terms that do the most for it in this data, by their factor against the
    other classes."""
    sums: dict[str, Array] = defaultdict(lambda: np.zeros(len(model.classes)))
    counts: Counter[str] = Counter()
    room = _READ_BYTES
    for row in np.random.default_rng(0).permutation(len(rows)):
        for which, text in enumerate(rows.encoded(row)):
            room -= len(text) + 1
            for term, weights in model.terms(text, which):
                if weights is not None:
                    sums[term] += weights
                    counts[term] += 1
        if room < 0:
            break
    if not counts:
        return {}
    terms, seen = list(counts), np.array(list(counts.values()))
    weights = np.array([sums[term] for term in terms]) / seen[:, None]
    owners = weights.argmax(axis=1)
    is_rival = np.arange(len(model.classes)) != owners[:, None]
    leads = weights.max(axis=1) - logsumexp(weights, axis=1, b=is_rival / (len(model.classes) - 1))
    order = np.argsort(-leads * np.sqrt(seen), kind="stable")
    chosen = [order[owners[order] == index][:_MOST_TERMS] for index in range(len(model.classes))]
    longest = max(leads[np.concatenate(chosen)].max(), 1e-9)
    return {
        name: [
            Bar(terms[i], leads[i] / longest, change(leads[i]), colour)
            for i in own[np.argsort(-leads[own], kind="stable")]
        ]
        for (name, colour), own in zip(class_colours(model).items(), chosen, strict=True)
        if len(own)
    }


def quotes(model: Model, row: Any, why: Explanation) -> list[list[Piece]]:
    """The row's texts, cut where the evidence of their words changes."""
    if not isinstance(row, TextRows) or why.runner_up is None:
        return []
    winner, rival = map(model.classes.tolist().index, (why.winner, why.runner_up))
    found = []
    for which, whole in enumerate(_decoded(row, 0)):
        text = whole[:_LONGEST_QUOTE] + "…" * (len(whole) > _LONGEST_QUOTE)
        nats = np.zeros(len(text))
        for term, weights in model.terms(whole, which):
            words = r"\s+".join(map(re.escape, term.split()))
            for match in re.finditer(_WORD_EDGE + words + _WORD_EDGE, text, re.IGNORECASE):
                if weights is not None:
                    nats[slice(*match.span())] += weights[winner] - weights[rival]
        tints = np.round(np.clip(nats / _FULL_TINT_NATS, -1, 1) * 5) / 5
        runs = groupby(zip(text, tints.tolist(), strict=True), key=lambda pair: pair[1])
        found.append([Piece("".join(letter for letter, _ in run), tint) for tint, run in runs])
    return [quote for quote in found if quote]
