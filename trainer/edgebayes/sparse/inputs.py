"""The rows of svmlight files as the inputs of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.rows import cell_text
from edgebayes_runtime.sparse import SparseRows

from ..data import DataPath
from ..data.svmlight import SvmlightPart
from ..inputs import Answered, evenly_spread

_DENSE_VALUES_AT_ONCE = 1 << 20
_ROWS_PER_BATCH = 64


class SparseInputs:
    def __init__(self, model: Model, data: DataPath, parts: Sequence[SvmlightPart] | None) -> None:
        if not parts:
            why = (
                "not svmlight data, which this model takes"
                if Path(data).exists()
                else "no such file or folder"
            )
            raise InputError(f"{data}: {why}")
        if not model.is_sparse and model.contents.feature_names is not None:
            raise InputError(f"{data}: its features have numbers, but the model's names")
        self._model, self._parts = model, parts

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return sum(len(block.labels) for part in self._parts for block in part.blocks())

    def _pieces(self, is_dense: bool) -> Iterator[tuple[str, int, SparseRows, Array]]:
        """With each one's file, and the rows of that before it."""
        first = 0
        for part in self._parts:
            first = first if part.start else 0
            for rows, labels, _ in part.blocks():
                step = _DENSE_VALUES_AT_ONCE // self._model.feature_count if is_dense else 1 << 30
                for at in range(0, len(labels), step):
                    yield part.source, first + at, rows.part(at, at + step), labels[at : at + step]
                first += len(labels)

    def _dense(self, source: str, rows: SparseRows) -> Array:
        model = self._model
        if model.is_sparse:
            return np.asarray(model.rows(rows))
        if rows.width > model.feature_count:
            raise InputError(
                f"{source}: it has feature {rows.width - 1}, but the model takes only 0 to "
                f"{model.feature_count - 1}"
            )
        return rows.dense(model.feature_count)

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        is_dense = features or not self._model.is_sparse
        for source, first, rows, labels in self._pieces(is_dense):
            inputs: Any = self._dense(source, rows) if is_dense else rows
            results = self._model.results(inputs, probabilities=probabilities)
            classes, places = np.unique(labels, return_inverse=True)
            yield Answered(
                source,
                replace(results, features=inputs) if features else results,
                np.array(list(map(cell_text, classes)), object)[places].tolist(),
                {"row": range(first + 1, first + len(labels) + 1)},
            )

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        seen = 0
        for source, first, rows, labels in self._pieces(False):
            chosen = evenly_spread(seen, len(labels), len(self), limit)
            seen += len(labels)
            size = _ROWS_PER_BATCH if len(chosen) == len(labels) else 1
            for at in chosen[::size].tolist():
                own = rows.part(at, at + size)
                inputs: Any = own.mappings() if self._model.is_sparse else self._dense(source, own)
                yield Batch(inputs, f"{source}, row {first + at + 1}")
