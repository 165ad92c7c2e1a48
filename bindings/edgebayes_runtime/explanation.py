"""The runtime's explanation of one answer, put in the user's own terms."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import blob
from ._c import Array, check, ffi, lib, pointer
from .results import REASONS, STATUSES, Result
from .rows import narrowed
from .terms import PLACE, spelt
from .texts import TextRows, c_text

if TYPE_CHECKING:
    from .model import Model


class Contribution(NamedTuple):
    features: tuple[str, ...]  # one, or a pair
    description: str  # such as "income < 5,000"
    evidence: float  # in nats, for the winner and against the runner-up


class Explanation(NamedTuple):
    """prior + the evidence of all contributions = lead: the log of the winner's odds against the
    runner-up. The strongest contribution comes first."""

    result: Result
    winner: Any
    runner_up: Any
    lead: float
    prior: float
    contributions: list[Contribution]


def feature_names(contents: blob.Contents) -> list[str]:
    if contents.front_end:
        return list(contents.front_end.feature_names)
    if contents.text and contents.feature_count == 1:
        return list(contents.feature_names or ["text"])
    numbered = (f"column {index + 1}" for index in range(contents.feature_count))
    return list(contents.feature_names or numbered)


def number_text(value: float) -> str:
    """The shortest text that means this float32."""
    shortest = float(str(np.float32(value)))
    return f"{shortest:,.0f}" if shortest.is_integer() and abs(shortest) < 1e15 else f"{shortest:,}"


def _describe(contents: blob.Contents, name: str, term: Any, row: Array) -> str:
    value = row[term.feature]
    categories = contents.categories.get(term.feature)
    if not np.isfinite(value):
        return f"{name} is missing" + " or unknown" * bool(categories)
    if contents.front_end:
        return contents.front_end.describe(term.feature, row)
    if categories and 0 <= round(value) < len(categories):
        return f"{name} = {categories[round(value)]}"
    has_low, has_high = np.isfinite([term.low, term.high])
    if has_low and has_high:
        return f"{number_text(term.low)} <= {name} < {number_text(term.high)}"
    is_flag = value in (0, 1) and 0.5 in (term.low, term.high)
    if (has_low or has_high) and not is_flag:
        return (
            f"{name} >= {number_text(term.low)}"
            if has_low
            else f"{name} < {number_text(term.high)}"
        )
    return f"{name} = {number_text(value)}"


def _words(
    model: "Model", workspace: Any, whole: Any, which: int, text: bytes, term: Any
) -> Iterator[tuple[str, int]]:
    """Splits a text's evidence among its words and phrases, and what is left."""
    arguments = model._c, workspace, which, c_text(text), whole
    places = np.zeros(check(lib.eb_explain_text(*arguments, ffi.NULL, 0)), PLACE)
    lib.eb_explain_text(*arguments, pointer(places, "eb_text_term"), len(places))
    readings, owners = spelt(text, places)
    sums = np.bincount(owners, places["evidence"], len(readings)).astype(int).tolist()
    yield from ((f'has "{one}"', own) for one, own in zip(readings, sums, strict=True) if own)
    if term.is_dropped:
        yield "is missing", 0
    elif (rest := term.evidence - sum(sums)) or not readings:
        yield "apart from its words" if readings else "has no known word", rest


def explain_row(model: "Model", features: Array | TextRows) -> Explanation:
    texts = features.encoded(0) if isinstance(features, TextRows) else []
    numbers = features.values[0] if isinstance(features, TextRows) else features
    row = np.ascontiguousarray(narrowed(numbers))
    memory = np.empty(model.workspace_bytes, np.uint8)
    workspace, whole = ffi.new("eb_workspace *"), ffi.new("eb_explanation *")
    terms = ffi.new("eb_term[]", model._c.input_count + len(texts))
    lib.eb_workspace_init(workspace, pointer(memory), memory.size)
    inputs = pointer(row, "float"), len(row), list(map(c_text, texts)), len(texts)
    check(lib.eb_explain_mixed(model._c, workspace, *inputs, whole, terms, len(terms)))

    contents = model.contents
    names, unit = feature_names(contents), contents.nats_per_unit
    contributions: list[Contribution] = []
    for term in terms[0 : model._c.input_count]:
        name = names[term.feature]
        own = Contribution((name,), _describe(contents, name, term, row), term.evidence * unit)
        if term.joins_previous:
            first = contributions.pop()
            both = f"{first.description} and {own.description}"
            own = Contribution((*first.features, name), both, first.evidence)
        contributions.append(own)
    for which, text in enumerate(texts):
        term = terms[model._c.input_count + which]
        name = names[term.feature]
        contributions += [
            Contribution((name,), f"{name} {what}", evidence * unit)
            for what, evidence in _words(model, workspace, whole, which, text, term)
        ]
    contributions.sort(key=lambda contribution: -abs(contribution.evidence))

    labels, answer = [*model.classes.tolist(), None], whole.result
    result = Result(
        labels[answer.class_index],
        answer.probability,
        STATUSES[answer.status],
        REASONS[answer.reason],
    )
    rivals = labels[whole.winner], labels[whole.runner_up]
    return Explanation(result, *rivals, whole.lead * unit, whole.prior * unit, contributions)
