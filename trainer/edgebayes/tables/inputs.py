"""The rows of a table file as the inputs of a model, in bounded memory."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.rows import (
    MOST_STRAY_WORDS,
    Columns,
    cell_number,
    cell_text,
    column_numbers,
    matched_columns,
    narrowed,
)

from ..data import DataPath, Table, open_table
from ..data.formats import about
from ..inputs import Answered, evenly_spread

log = logging.getLogger("edgebayes")

_ROWS_PER_PART = 8192
_ROWS_PER_BATCH = 256


def _text_features(model: Model) -> Sequence[int]:
    return model.contents.text.features if model.contents.text else ()


def _only_text(model: Model) -> str | None:
    """The name of the model's input, if that is one text and nothing else."""
    contents = model.contents
    if len(_text_features(model)) != 1 or len(contents.input_features):
        return None
    return contents.feature_names[_text_features(model)[0]] if contents.feature_names else "text"


def _are_mostly_numbers(categories: Sequence[str]) -> bool:
    """As they are named when they come from a column of numbers: 1 and 2.5, not 1.0 or 007."""
    return sum(cell_text(cell_number(name)) == name for name in categories) > len(categories) / 2


class TableInputs:
    def __init__(self, model: Model, data: DataPath, label: str | None, **reading: Any) -> None:
        self._model, self._table = model, open_table(data, _only_text(model), **reading)
        self._label_at = self._find_label(label)
        self._column_of = self._match_columns()
        categories, texts = model.contents.categories, _text_features(model)
        self._numeric = [
            at
            for feature, at in self._column_of.items()
            if feature not in categories and feature not in texts
        ]
        self._as_text = {
            at
            for feature, at in self._column_of.items()
            if feature in texts
            or (feature in categories and not _are_mostly_numbers(categories[feature]))
        }
        self._are_words_checked = False

    def _find_label(self, label: str | None) -> int | None:
        model, table = self._model, self._table
        if label:
            return table.require(label)
        trained_on = str(model.contents.notes.get("label") or "label")
        by_name = table.has_header and model.contents.feature_names is not None
        if not by_name and len(table.names) == model.feature_count:
            return None
        found = table.find(trained_on)
        if found is None and (by_name and _only_text(model)):
            found = table.find("label")
        if found is None and not by_name and len(table.names) == model.feature_count + 1:
            return table.require("label", " (name the column that is no feature with --label)")
        return found if len(table.names) > 1 else None

    def _match_columns(self) -> dict[int, int]:
        """The table's column for each feature that the model scores."""
        model, table = self._model, self._table
        kept = [at for at in range(len(table.names)) if at != self._label_at]
        if _only_text(model) and len(kept) == 1:
            return {_text_features(model)[0]: kept[0]}
        names = [table.names[at] for at in kept] if table.has_header else None
        with about(table.source):
            matched = matched_columns(Columns(names, list(np.array(kept)[:, None])), model)
        return {feature: int(at[0]) for feature, at in matched.items()}

    def _check_words(self) -> None:
        """Over the whole table, so that it does not matter how they fall into chunks."""
        self._are_words_checked = True
        counts: Counter[int] = Counter()
        places: dict[int, str] = {}
        for chunk in self._table.chunks():
            for at in self._numeric:
                words = column_numbers(chunk.columns[at])[1]
                counts[at] += len(words)
                if len(words) and at not in places:
                    places[at] = (
                        f"{chunk.source}: row {chunk.first_row + words[0] + 1}, column "
                        f"{chunk.names[at]!r}: {chunk.columns[at][words[0]]!r} is not a number"
                    )
        for at, place in places.items():
            if counts[at] > MOST_STRAY_WORDS * len(self._table):
                raise InputError(place)
            others = f", like {counts[at] - 1:,} more" * (counts[at] > 1)
            log.warning("%s; it counts as missing%s.", place, others)

    def _chunks(self) -> Iterator[tuple[Table, Any]]:
        """Each with its rows as the device takes them."""
        for chunk in self._table.chunks(self._as_text):
            columns = list(chunk.columns)
            for at in self._numeric:
                columns[at], words = column_numbers(columns[at])
                if len(words) and not self._are_words_checked:
                    self._check_words()
            arrays: list[Array] = [np.broadcast_to(np.nan, len(chunk))] * self._model.feature_count
            for feature, at in self._column_of.items():
                arrays[feature] = columns[at]
            yield chunk, self._model.rows(Columns(None, arrays))

    def __len__(self) -> int:
        return len(self._table)

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        for chunk, all_rows in self._chunks():
            truths = chunk.texts(self._label_at)
            for at in range(0, len(chunk), _ROWS_PER_PART):
                rows = all_rows[at : at + _ROWS_PER_PART]
                results = self._model.results(rows, probabilities=probabilities)
                first = chunk.first_row + at + 1
                yield Answered(
                    chunk.source,
                    replace(results, features=narrowed(rows)) if features else results,
                    truths[at : at + len(rows)],
                    {"row": range(first, first + len(rows))},
                )

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        seen, total = 0, len(self)
        for chunk, rows in self._chunks():
            chosen = evenly_spread(seen, len(chunk), total, limit)
            seen += len(chunk)
            size = _ROWS_PER_BATCH if len(chosen) == len(chunk) else 1
            for at in range(0, len(chosen), size):
                place = f"{chunk.source}, row {chunk.first_row + chosen[at] + 1}"
                yield Batch(narrowed(rows[chosen[at : at + size]]), place)
