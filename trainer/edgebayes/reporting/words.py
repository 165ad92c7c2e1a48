"""The words that a text model leans on. A blob holds none, so they are those of the data."""

import re
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, Explanation, Model
from edgebayes_runtime.terms import WORD, cut
from edgebayes_runtime.texts import TextRows

from ..text.ranking import top_terms
from ..wording import change
from .charts import Bar, class_colours

_MOST_TERMS = 10
_LONGEST_QUOTE = 700
_FULL_TINT_NATS = 1.5


class Piece(NamedTuple):
    text: str
    tint: float  # from -1, for the rival, to 1


def leading_terms(model: Model, rows: TextRows) -> dict[str, list[Bar]]:
    """Per class, the terms that do the most for it, by their factor against an average rival."""
    # A weight is over the mean of all classes, which includes its own.
    against_others = len(model.classes) / (len(model.classes) - 1)
    found = {
        name: sorted(own[:_MOST_TERMS], key=lambda term: -term[1])
        for name, own in top_terms(model, rows).items()
        if own
    }
    longest, colours = max([1e-9, *(own[0][1] for own in found.values())]), class_colours(model)
    return {
        name: [
            Bar(term, nats / longest, change(nats * against_others), colours[name])
            for term, nats in own
        ]
        for name, own in found.items()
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
