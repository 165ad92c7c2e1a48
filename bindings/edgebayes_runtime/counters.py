"""The runtime's counters of answers and inputs: reading their bytes, and counting on the host."""

from dataclasses import dataclass, replace

import numpy as np

from ._c import Array, check, lib, pointer
from .blob.reference import ANSWER_SLOTS, Reference
from .errors import InputError
from .model import Model
from .results import Results

MAGIC, VERSION = b"EBC\x1a", 1
_MOST_BEFORE_HALVING = 0xFFFF
_HEAD = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<u2"),
        ("watched", "<u2"),
        ("bytes", "<u4"),
        ("checksum", "<u4"),
        ("reference_at", "<u4"),
        ("inputs", "<u4"),
        ("phase", "<u2"),
        ("recent", "<u2"),
        *((name, "<u2", size) for name, size in ANSWER_SLOTS.items()),
    ]
)
_ANSWER_SUMS = (*ANSWER_SLOTS, "classes")
_FEATURE_SUMS = ("level_sums", "levelled", "missing", "bins")


def reference_of(model: Model) -> Reference | None:
    section = model.contents.reference
    return Reference.decode(section, model.feature_count, len(model.classes)) if section else None


def _layout(model: Model, watched: int | None = None) -> np.dtype[np.void]:
    """With at most `watched` features."""
    reference = reference_of(model)
    most, depth = (len(reference.watches), reference.depth) if reference else (0, 1)
    feature = [
        ("last", "<u4"),
        ("runs", "<u4"),
        ("level_sums", "<u4"),
        ("levelled", "<u2"),
        ("missing", "<u2"),
        ("bins", "<u2", 1 << depth),
    ]
    classes = len(model.classes)
    return np.dtype(
        [
            *_HEAD.descr,
            ("classes", "<u2", (classes,)),
            ("padding", "<u2", (classes % 2,)),
            ("features", feature, (most if watched is None else min(most, watched),)),
        ]
    )


def _sums_in(record: Array) -> dict[str, Array]:
    """Views of the counts that add up."""
    sums = {name: record[name][0] for name in _ANSWER_SUMS}
    return sums | {name: record["features"][0][name] for name in _FEATURE_SUMS}


@dataclass(frozen=True)
class Counters:
    """What was counted of `inputs` inputs. A device's counts are halved whenever they fill, so they
    may add up to fewer. From `last` on there is an entry for each feature that was watched."""

    inputs: int
    statuses: Array
    reasons: Array
    confidence: Array  # by tenths of probability
    known_terms: Array  # texts, by eighths of their terms that the model knew
    classes: Array
    last: Array  # the key of the last value,
    runs: Array  # and how often in a row it came
    level_sums: Array
    levelled: Array
    missing: Array
    bins: Array

    @property
    def answers(self) -> list[Array]:
        return [getattr(self, name) for name in _ANSWER_SUMS]

    @classmethod
    def decode(cls, data: bytes, model: Model) -> "Counters":
        """From the bytes of an eb_counters that counted with this model."""
        if not data.startswith(MAGIC) or len(data) < _HEAD.itemsize:
            raise InputError("these are not the counters of an edgebayes model")
        (head,) = np.frombuffer(data, _HEAD, 1)
        if head["version"] != VERSION:
            raise InputError(f"these counters have version {head['version']}: update edgebayes")
        if head["checksum"] != model._c.checksum:
            raise InputError(
                f"the counters are of another model, with the checksum {head['checksum']:08x}; "
                f"this one has {model._c.checksum:08x}"
            )
        layout = _layout(model, int(head["watched"]))
        if not layout.itemsize == head["bytes"] <= len(data):
            raise InputError("the counters are cut short or damaged")
        record = np.frombuffer(data, layout, 1)
        features = record["features"][0]
        arrays = _sums_in(record) | {name: features[name] for name in ("last", "runs")}
        return cls(int(head["inputs"]), **{n: own.astype(np.int64) for n, own in arrays.items()})


class Counting:
    """Counts batches as a device would, but moves the counts into wide sums before they fade."""

    def __init__(self, model: Model) -> None:
        self._model, self._record = model, np.zeros(1, _layout(model))
        self._start()

    def _start(self) -> None:
        self._inputs = 0
        lib.host_counters_init(self._model._c, pointer(self._record), self._record.nbytes)
        self._sums = {name: own.astype(np.int64) for name, own in _sums_in(self._record).items()}

    def add(self, results: Results, rows: Array | None = None) -> None:
        """`rows` are the features that were answered, if the results do not hold them."""
        rows = results.features if rows is None else rows
        if rows is not None and rows.shape != (len(results), self._model.feature_count):
            raise InputError(f"rows of shape {rows.shape} are not those of {len(results)} answers")
        for at in range(0, len(results), _MOST_BEFORE_HALVING):
            part = slice(at, at + _MOST_BEFORE_HALVING)
            answers = np.ascontiguousarray(results.answers[part])
            values = None if rows is None else np.ascontiguousarray(rows[part], np.float32)
            terms = None if results.terms is None else np.ascontiguousarray(results.terms[part])
            batch = pointer(answers, "host_answer"), pointer(values, "float")
            counters, known = pointer(self._record), pointer(terms, "uint32_t")
            check(lib.host_count_answers(counters, self._model._c, *batch, known, len(answers)))
            for name, counts in _sums_in(self._record).items():
                self._sums[name] += counts
                counts[...] = 0
            self._record["recent"] = 0
        self._inputs += len(results)

    def counters(self) -> Counters:
        sums = {name: own.copy() for name, own in self._sums.items()}
        empty = Counters.decode(self._record.tobytes(), self._model)
        return replace(empty, inputs=self._inputs, **sums)

    def restart(self) -> Counters:
        """The counters so far; the next ones start from zero."""
        counters = self.counters()
        self._start()
        return counters
