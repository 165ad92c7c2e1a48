"""The words that a text model leans on. A blob holds none, so they are those of the data."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from edgebayes_runtime import Array, Explanation, Model
from edgebayes_runtime.terms import WORD, cut
from edgebayes_runtime.texts import TextRows

from .charts import Bar, class_colours
from .wording import change

_READ_BYTES = 80_000  # of the sample's texts
_MOST_TERMS = 10
_LONGEST_QUOTE = 700
_FULL_TINT_NATS = 1.5


class Piece(NamedTuple):
    text: str
    tint: float  # from -1, for the rival, to 1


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


def _evidence(text: str, terms: list[tuple[str, float]]) -> Array:
    """Per letter, that of the terms which it is part of."""
    data, nats = text.encode(), np.zeros(len(text))
    words = cut([data], 1 << WORD, places=True).places
    edges = {len(data[:at].decode()) for at in (*words["start"], *words["end"])}
    for term, evidence in terms:
        for match in re.finditer(r"\s+".join(map(re.escape, term.split())), text, re.IGNORECASE):
            nats[slice(*match.span())] += evidence * edges.issuperset(match.span())
    return nats


def quotes(model: Model, row: Any, why: Explanation) -> list[list[Piece]]:
    """The start of each of the row's texts, cut where the evidence of its words changes."""
    if not isinstance(row, TextRows) or why.runner_up is None:
        return []
    winner, rival = map(model.classes.tolist().index, (why.winner, why.runner_up))
    found = []
    for which, data in enumerate(row.encoded(0)):
        whole = data.decode(errors="replace")
        text = whole[:_LONGEST_QUOTE] + "…" * (len(whole) > _LONGEST_QUOTE)
        known = model.terms(data, which)
        terms = [(term, own[winner] - own[rival]) for term, own in known if own is not None]
        tints = np.round(np.clip(_evidence(text, terms) / _FULL_TINT_NATS, -1, 1) * 5) / 5
        runs = groupby(zip(text, tints.tolist(), strict=True), key=lambda pair: pair[1])
        found.append([Piece("".join(letter for letter, _ in run), tint) for tint, run in runs])
    return [quote for quote in found if quote]
