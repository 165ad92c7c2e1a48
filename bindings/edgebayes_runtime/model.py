"""A blob, opened by the C runtime."""

import os
import struct
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import blob as blob_format
from ._c import Array, aligned_copy, check, error_text, ffi, lib, pointer, text
from .errors import InputError, ModelError
from .explanation import Explanation, explain_row
from .files import replacing
from .parallel import in_parts
from .priors import Priors, changed_priors
from .results import REASONS, STATUSES, Result, Results, allocate, outputs_from
from .rows import as_rows, one_row
from .sparse import classify_sparse, dense_rows, is_sparse_input
from .stream import INT16_SCALE, Stream, classify_signal, classify_window
from .terms import Term, weighed_terms
from .texts import classify_texts

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_classify_one = lib.host_classify_one
_classify_text = lib.host_classify_text
_unpack_answer = struct.Struct("<BBHf").unpack
_new_tuple = tuple.__new__


class Model:
    """A read-only model that any number of threads may use at once.

    >>> model = Model.load("pump.ebb")
    >>> model.predict(samples)  # a label per window, or per row for a table model
    """

    def __init__(self, blob: bytes) -> None:
        self._memory = aligned_copy(blob)
        self._c = ffi.new("eb_model *")
        error = lib.eb_model_open(self._c, pointer(self._memory), len(blob))
        if error:
            section = text(self._c.refused_section)
            raise ModelError(error_text(error) + (f" ({section})" if section else ""))
        self.blob: bytes = bytes(blob[: self._c.blob_bytes])
        self.classes: Array = np.array(blob_format.decode_classes(self.blob))
        self.feature_count: int = self._c.feature_count
        self.text_count: int = self._c.text_count
        self.sample_rate: int = self._c.sample_rate
        self.window: int = self._c.window
        self.axes: int = self._c.axes
        self.is_sparse = self._c.front_end_tag.to_bytes(4, "little") == b"SPRS"
        self.workspace_bytes: int = self._c.workspace_bytes
        self.stream_bytes: int = lib.eb_stream_bytes(self._c, 1)
        self._labels = (None, *self.classes.tolist())
        self._row_shape = (self.feature_count,)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        try:
            with Path(path).open("rb") as file:
                return cls(file.read(blob_format.MAX_BYTES))
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}") from error
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.blob)

    export = save  # the estimator's word for it

    def with_notes(self, notes: dict[str, Any]) -> "Model":
        return type(self)(blob_format.encode(replace(self.contents, notes=notes)))

    def __repr__(self) -> str:
        return f"<Model of {len(self.blob):,} bytes for the classes {self.classes}>"

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return type(self), (self.blob,)

    @cached_property
    def contents(self) -> blob_format.Contents:
        """Everything in the blob, decoded."""
        return blob_format.decode(self.blob)

    def classify(self, row: Any) -> Result:
        """One row, text or window of samples, with the lowest latency."""
        # Written out, since each call of a function would add a tenth to the time.
        if (
            type(row) is np.ndarray
            and row.shape == self._row_shape
            and ((dtype := row.dtype) is _FLOAT32 or dtype is _FLOAT64)
        ):  # copying one row is quicker than making a view of it
            packed = _classify_one(self._c, row.tobytes(), dtype is _FLOAT64)
        elif type(row) is str and self.text_count == 1:
            data = row.encode("utf-8", "replace")
            packed = _classify_text(self._c, data, len(data))
        elif self.sample_rate and self._is_signal(np.asarray(row)[None]):
            return classify_window(self, np.asarray(row))
        else:
            return self.results(one_row(row))[0]
        reason, status, label, probability = _unpack_answer(packed.to_bytes(8, "little"))
        return _new_tuple(
            Result, (self._labels[label], probability, STATUSES[status], REASONS[reason])
        )

    def explain(self, row: Any, *, rpm: float | None = None) -> Explanation:
        """Why one row, or one window of samples, got its label."""
        if not (self.sample_rate and self._is_signal(np.asarray(row)[None])):
            return explain_row(self, self.rows(one_row(row))[0])
        window = self.results(row, rpm=rpm, features=True)
        if len(window) != 1:
            raise InputError(f"explain takes the samples of one window, not of {len(window)}")
        assert window.features is not None
        return explain_row(self, window.features[0])._replace(result=window[0])

    def terms(self, text: str | bytes, which: int = 0) -> list[Term]:
        """A text's words and known phrases, with their weights. `which` counts the text columns."""
        return weighed_terms(self, text, which)

    def rows(self, inputs: Any) -> Any:
        """The rows as the device takes them: an array of numbers, in the model's order of
        features, or TextRows if it has text."""
        return dense_rows(self, inputs) if is_sparse_input(self, inputs) else as_rows(inputs, self)

    def with_priors(self, priors: Priors) -> "Model":
        """This model for a site where the classes are as common as given: a share per class, or a
        dict for some classes, of which the others keep their proportions."""
        return type(self)(blob_format.encode(changed_priors(self.contents, priors)))

    def results(
        self,
        inputs: Any,
        *,
        rpm: float | None = None,
        scores: bool = False,
        probabilities: bool = False,
        features: bool = False,
    ) -> Results:
        """Answers rows of features or, with a vibration model, each whole window of a signal.

        A signal has the shape (instants, axes) or (windows, window, axes); a single axis may be
        left out. Aligned float32 and float64 rows are read where they lie.
        """
        if self.sample_rate and self._is_signal(array := np.asarray(inputs)):
            wanted = {"scores": scores, "probabilities": probabilities, "features": features}
            return classify_signal(self, array, rpm, **wanted)
        if is_sparse_input(self, inputs):
            return classify_sparse(self, inputs, scores, probabilities)
        rows = self.rows(inputs)
        if self.text_count:
            return classify_texts(self, rows, scores, probabilities)
        results = allocate(self._c, self.classes, len(rows), scores, probabilities, False)
        self._classify_rows(rows, results, None)
        return results

    def predict(self, inputs: Any, *, rpm: float | None = None) -> Array:
        """A label per input. Bad input is answered from the priors; results() tells it apart."""
        if self.sample_rate or self.is_sparse or self.text_count:
            indices = self.results(inputs, rpm=rpm).class_index
        else:
            rows = self.rows(inputs)
            indices = np.empty(len(rows), np.int32)
            self._classify_rows(rows, None, indices)
        return self._labels_or_likeliest.take(indices)

    def predict_proba(self, inputs: Any, *, rpm: float | None = None) -> Array:
        """A probability per input and class, in the order of `classes`."""
        probabilities = self.results(inputs, rpm=rpm, probabilities=True).probabilities
        assert probabilities is not None
        return probabilities

    def stream(
        self,
        *,
        scale: float = INT16_SCALE,
        scores: bool = False,
        probabilities: bool = False,
        features: bool = False,
    ) -> Stream:
        """A stream of samples. int16 ones are multiplied by `scale`; the default matches WAV."""
        return Stream(self, scale, scores, probabilities, features)

    @cached_property
    def _labels_or_likeliest(self) -> Array:
        """Index -1, for bad input, is the likeliest class beforehand."""
        return np.append(self.classes, self.classes[self.contents.class_priors.argmax()])

    def _classify_rows(self, rows: Array, results: Results | None, labels: Array | None) -> None:
        def classify(start: int, stop: int) -> None:
            layout = (pointer(rows[start:]), stop - start, *rows.strides, rows.dtype == _FLOAT64)
            outputs = (ffi.NULL,) * 4 if results is None else outputs_from(results, start)
            own_labels = pointer(None if labels is None else labels[start:], "int32_t")
            check(lib.host_classify_rows(self._c, layout, outputs, own_labels))

        in_parts(len(rows), rows.size, classify)

    def _is_signal(self, array: Array) -> bool:
        return array.shape[1:] != self._row_shape or self.axes == self.feature_count
