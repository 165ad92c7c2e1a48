"""The rows of a table file as the inputs of a model."""

from collections.abc import Iterator
from dataclasses import replace

from edgebayes_runtime import InputError, Model
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.rows import Columns, cell_text, narrowed

from ..data import DataPath, open_table
from ..inputs import Answered, evenly_spread

_ROWS_PER_PART = 8192
_ROWS_PER_BATCH = 256


class TableInputs:
    def __init__(self, model: Model, data: DataPath, label: str | None) -> None:
        table = open_table(data)
        self._model, self._source = model, table.source
        by_name = table.has_header and model.contents.feature_names is not None
        trained_on = label or model.contents.notes.get("label") or "label"
        found = table.require(label) if label else table.find(str(trained_on))
        if not by_name and len(table.names) == model.feature_count and not label:
            found = None
        elif not by_name and found is None and len(table.names) == model.feature_count + 1:
            found = table.require("label", " (name the column that is no feature with --label)")
        self._truths = list(map(cell_text, table.texts(found)))
        kept = [index for index in range(len(table.names)) if index != found]
        names = [table.names[index] for index in kept] if by_name else None
        try:
            self._rows = narrowed(model.rows(Columns(names, [table.columns[i] for i in kept])))
        except InputError as error:
            raise InputError(f"{table.source}: {error}") from None

    def __len__(self) -> int:
        return len(self._rows)

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        for at in range(0, len(self), _ROWS_PER_PART):
            rows = self._rows[at : at + _ROWS_PER_PART]
            results = self._model.results(rows, probabilities=probabilities)
            yield Answered(
                self._source,
                replace(results, features=rows) if features else results,
                self._truths[at : at + len(rows)],
                {"row": range(at + 1, at + len(rows) + 1)},
            )

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        chosen = evenly_spread(0, len(self), len(self), limit)
        size = _ROWS_PER_BATCH if len(chosen) == len(self) else 1
        for at in range(0, len(chosen), size):
            yield Batch(self._rows[chosen[at : at + size]], f"{self._source}, row {chosen[at] + 1}")
