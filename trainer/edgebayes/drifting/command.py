"""The `drift` and `reference` commands."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from edgebayes_runtime import InputError, Model, blob
from edgebayes_runtime.blob.reference import Reference
from edgebayes_runtime.counters import MAGIC, Counters, reference_of
from edgebayes_runtime.device.gateway_state import STATE_MAGIC, gateway_counters

from ..data import DataPath
from ..inputs import Answered, ModelSource, as_model, open_inputs
from ..progress import track
from .comparison import compare
from .findings import Drift
from .reference import Sample, carrying, take_reference, with_reference
from .sampling import MOST_ROWS, sample_of, without_overconfidence
from .survey import Survey, required_reference
from .vocabulary import vocabularies

_GATEWAY_FILE = "state"

ReadCounters = Callable[..., bytes]  # which takes `reset`


def _answers(model: Model, data: DataPath, work: str, **options: Any) -> Iterator[Answered]:
    inputs = open_inputs(model, data, **options)
    return track(inputs.answers(features=True), work, len(inputs), len)


def _first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(len(MAGIC))


def _saved_counters(data: DataPath | bytes) -> ReadCounters | None:
    """How to read them, if that is what the data are."""
    if not isinstance(data, bytes):
        path = Path(data)
        if STATE_MAGIC in (_first_bytes(path), _first_bytes(path / _GATEWAY_FILE)):
            return partial(gateway_counters, path)
        if _first_bytes(path) != MAGIC:
            return None

    def read(reset: bool) -> bytes:
        if reset:
            raise InputError("--reset goes with --port or a gateway's state, not with a copy")
        return data if isinstance(data, bytes) else Path(data).read_bytes()

    return read


def _taken(model: Model, sample: Sample, like: Reference | None = None) -> Reference:
    taken = take_reference(model, sample, blob.MAX_BYTES // 2, like=like, most_rows=MOST_ROWS)
    return without_overconfidence(model, taken, reference_of(model))


def _on_counters(model: Model, read: ReadCounters, sample: Sample | None, reset: bool) -> Drift:
    own = reference_of(model) if sample else required_reference(model)
    if sample is not None:  # a device counts on its model's bins, and without those no features
        own = _taken(model, sample if own and own.watches else replace(sample, rows=None), own)
    assert own is not None
    counters = Counters.decode(read(reset=False), model)
    if reset:  # only now that they are known to be this model's
        counters = Counters.decode(read(reset=True), model)
    return compare(model, own, counters)


def drift(
    model: ModelSource,
    data: DataPath | bytes | None = None,
    *,
    reference: DataPath | None = None,
    port: str | None = None,
    baud: int = 115200,
    reset: bool = False,
    **options: Any,
) -> Drift:
    """What has changed since the model was trained, or since the `reference` data. `data` are new
    inputs, a gateway's state or the bytes of counters; `port` reads a device's counters instead.
    `reset` starts those from zero again. The options say how to read data."""
    model = as_model(model)
    if (data is None) == (port is None):
        raise InputError("give either data or --port")
    read = None if data is None else _saved_counters(data)
    if port is not None:
        from ..flashing import read_counters

        read = partial(read_counters, port, baud=baud)
    if reset and read is None:
        raise InputError("--reset goes with --port or a gateway's state, not with data")
    sample, words = None, vocabularies(model) if reference is not None and read is None else []
    if reference is not None:
        parts = _answers(model, reference, "Reading the reference", **options)
        sample = sample_of(model, parts, words)
    if read is not None:
        return _on_counters(model, read, sample, reset)

    assert data is not None and not isinstance(data, bytes)
    survey = Survey(model if sample is None else carrying(model, _taken(model, sample)), words)
    for part in _answers(model, data, "Counting", **options):
        survey.add(part)
    return survey.drift()


def reference(
    model: ModelSource,
    data: DataPath,
    output: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Model:
    """The model with this data as its reference for drift, in at most 1 KB. It is saved as
    `output` if that is given."""
    from ..counting.commands import check_output

    check_output(output, [data])
    model = as_model(model)
    sample = sample_of(model, _answers(model, data, "Reading the reference", **options))
    taken = required_reference(with_reference(model, sample, blob.MAX_BYTES))
    changed = carrying(model, without_overconfidence(model, taken, reference_of(model)))
    if output is not None:
        changed.save(output)
    return changed
