"""The runtime's explanation of one answer, put in the user's own terms."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import blob
from ._c import Array, check, ffi, lib, pointer
from .results import REASONS, STATUSES, Result
from .rows import narrowed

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


def explain_row(model: "Model", features: Array) -> Explanation:
    row = np.ascontiguousarray(narrowed(features))
    memory = np.empty(model.workspace_bytes, np.uint8)
    workspace, whole = ffi.new("eb_workspace *"), ffi.new("eb_explanation *")
    terms = ffi.new("eb_term[]", model._c.input_count)
    lib.eb_workspace_init(workspace, pointer(memory), memory.size)
    values = pointer(row, "float")
    check(lib.eb_explain(model._c, workspace, values, len(row), whole, terms, len(terms)))

    contents = model.contents
    names, unit = feature_names(contents), contents.nats_per_unit
    contributions: list[Contribution] = []
    for term in terms:
        name = names[term.feature]
        own = Contribution((name,), _describe(contents, name, term, row), term.evidence * unit)
        if term.joins_previous:
            first = contributions.pop()
            both = f"{first.description} and {own.description}"
            own = Contribution((*first.features, name), both, first.evidence)
        contributions.append(own)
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
