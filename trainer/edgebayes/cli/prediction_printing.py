"""A line per answer, made a batch at a time: as text with tabs, as CSV or as JSON."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from edgebayes_runtime.results import Result, Results

from ..formulas import guarded
from ..inputs import Answered
from .printing import shown


def _text_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "-" if value is None else str(value)
    text = guarded(shown(value))
    return "'" + text if text.startswith('"') else text  # a spreadsheet would look for its end


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = guarded(value)
    needs_quotes = not text.isprintable() or any(mark in text for mark in ',;"')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _around_probability(result: Result, form: str) -> tuple[str, str]:
    label, _, status, reason = result
    if form == "json":
        return (
            f'"label": {json.dumps(label)}, "probability": ',
            f', "status": "{status}", "reason": {json.dumps(reason)}',
        )
    if form == "csv":
        return f"{_csv_cell(label)},", f",{status},{_csv_cell(reason)}"
    return f"{_text_cell(label)}\t", f"\t{status}" + f" ({reason})" * bool(reason)


# Scores are integers, so probabilities recur.
_exactly = lru_cache(1 << 16)(repr)


@cache
def _thousandths() -> Any:
    return np.array([f"{count / 1000:.3f}" for count in range(1001)], object)


def _answer_columns(results: Results, form: str) -> list[Sequence[Any]]:
    """Each different label and status is written once."""
    answers = results.answers
    keys = (
        (answers["class_index"] + 1) << 16 | answers["status"].astype(int) << 8 | answers["reason"]
    )
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    different = Results(results.classes, answers[firsts])
    before, after = np.array([_around_probability(one, form) for one in different], object).T
    probabilities = results.probability.astype(float)
    if form == "json":
        written = list(map(_exactly, probabilities.tolist()))
    else:
        written = _thousandths()[np.rint(probabilities * 1000).astype(int)].tolist()
    return [before[kinds].tolist(), written, after[kinds].tolist()]


def _lines(part: Answered, form: str) -> str:
    cell = _CELLS[form]
    details = [
        values if isinstance(values, range) else list(map(cell, values))
        for values in part.details.values()
    ]
    answers = _answer_columns(part.results, form)
    source = cell(part.source).replace("%", "%%")
    if form == "json":
        names = "".join(
            f", {json.dumps(name)}: ".replace("%", "%%") + "%s" for name in part.details
        )
        line, columns = f'{{"source": {source}, %s%s%s{names}}}\n', [*answers, *details]
    else:
        line = _SEPARATORS[form].join([source, *["%s"] * len(details), "%s%s%s\n"])
        columns = [*details, *answers]
    return (line * len(part)) % tuple(chain.from_iterable(zip(*columns, strict=True)))


_CELLS: dict[str, Callable[[Any], str]] = {"text": _text_cell, "csv": _csv_cell, "json": json.dumps}
_SEPARATORS = {"text": "\t", "csv": ","}


def print_predictions(parts: Iterable[Answered], form: str) -> None:
    for count, part in enumerate(parts):
        if count == 0 and form != "json":
            names = ["source", *part.details, "label", "probability", "status"]
            print(*names, *["reason"] * (form == "csv"), sep=_SEPARATORS[form])
        if len(part):
            sys.stdout.write(_lines(part, form))
