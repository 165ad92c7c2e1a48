"""The terms that the C tokeniser cuts texts into: their keys, and their words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._c import Array, lib, pointer
from .blob.text import FACTOR_ONE, length_steps
from .errors import InputError
from .texts import c_text, joined, text_bytes

if TYPE_CHECKING:
    from .model import Model

WORD, PAIR, TRIPLE, GAPPED, SHAPE, LETTERS3, LETTERS4, LETTERS5 = range(8)
PLACE = np.dtype(
    [("start", "<u4"), ("end", "<u4"), ("number", "<u4"), ("evidence", "<i4"), ("kind", "u1")],
    align=True,
)


class Terms(NamedTuple):
    """Those of text i are from bounds[i] to bounds[i + 1]."""

    keys: Array
    bounds: Array
    places: Array  # empty unless asked for


def cut(cells: Sequence[Any] | Array, kinds: int, which: int = 0, *, places: bool = False) -> Terms:
    """`kinds` has a bit for each kind of term; `which` is the text's number within its model."""
    run, bounds = joined(cells), np.zeros(len(cells) + 1, np.int64)
    for _ in range(2):  # the first time only counts
        keys, found = np.empty(bounds[-1], np.uint32), np.empty(bounds[-1] * places, PLACE)
        outputs = pointer(keys, "uint32_t"), pointer(found if places else None, "eb_text_term")
        ends = pointer(bounds[1:], "int64_t")
        lib.host_text_keys(c_text(run), len(cells), kinds, which, *outputs, len(keys), ends)
    return Terms(keys, bounds, found)


def slots_of(model: "Model", keys: Array) -> Array:
    """Where a text model's table has each key, or -1."""
    keys, slots = np.ascontiguousarray(keys, np.uint32), np.empty(len(keys), np.int32)
    lib.host_find_keys(model._c, pointer(keys, "uint32_t"), len(keys), pointer(slots, "int32_t"))
    return slots


def spelt(cell: Any, places: Array) -> tuple[list[str], Array]:
    """What the terms at these places in a text read as, and which reading is each one's. Such as
    `good`, `not good`, `not _ good` or `<3 digits>`. Parts of a word read as the whole word."""
    text = text_bytes(cell)
    words = cut([text], 1 << WORD, places=True).places
    starts, ends = words["start"].tolist(), words["end"].tolist()

    def between(first: int, last: int) -> str:
        return " ".join(text[starts[first] : ends[last]].decode(errors="replace").lower().split())

    def reading(first: int, last: int, kind: int) -> str:
        if kind == SHAPE:
            word = between(first, last)
            digits = sum(map(str.isdecimal, word))
            return f"<{digits} digit{'s' * (digits > 1)}{' and letters' * (digits < len(word))}>"
        if kind != GAPPED:
            return between(first, last)
        return f"{between(first, first)} _ " * (last - first == 2) + between(last, last)

    firsts = np.searchsorted(words["end"], places["start"], "right").clip(max=len(words) - 1)
    lasts = np.maximum(np.searchsorted(words["start"], places["end"]) - 1, firsts)
    kinds = np.where(np.isin(places["kind"], (SHAPE, GAPPED)), places["kind"], WORD)
    spans = list(zip(firsts.tolist(), lasts.tolist(), kinds.tolist(), strict=True))
    numbers: dict[str, int] = {}
    own = {span: numbers.setdefault(reading(*span), len(numbers)) for span in dict.fromkeys(spans)}
    return list(numbers), np.array([own[span] for span in spans], np.intp)


class Term(NamedTuple):
    text: str
    weights: Array | None  # per class, in nats above their mean; None if the model ignores it


def weighed_terms(model: "Model", cell: Any, which: int = 0) -> list[Term]:
    """A text's words, and those of its phrases that the model knows."""
    contents = model.contents
    if contents.text is None or not 0 <= which < model.text_count:
        raise InputError(f"the model has {model.text_count} texts, so none with the number {which}")
    section = contents.text
    keys, _, places = cut([cell], section.kinds, which, places=True)
    slots = slots_of(model, keys)
    counts = slots >= 0
    if not section.counts_repeats:
        counts &= np.isin(np.arange(len(slots)), np.unique(slots, return_index=True)[1])
    listed = counts | (places["kind"] == WORD)
    texts, owners = spelt(cell, places[listed])
    factor = section.factors[length_steps(counts.sum())] / FACTOR_ONE * contents.nats_per_unit
    weights = section.table.weights(slots[counts]) + section.per_term[which]
    sums = np.zeros((len(texts), weights.shape[1]))
    np.add.at(sums, owners[counts[listed]], weights * factor)
    sums = contents.class_scores(sums)
    sums -= sums.mean(axis=1, keepdims=True)
    known = set(owners[slots[listed] >= 0].tolist())
    return [Term(text, sums[i] if i in known else None) for i, text in enumerate(texts)]
