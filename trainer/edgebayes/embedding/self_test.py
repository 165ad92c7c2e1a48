"""The known answer that firmware_examples/sdk/self_test.c checks: the same inputs, run here."""

import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np

from edgebayes_runtime import Array, Model, Results, blob
from edgebayes_runtime.blob.front_ends import Bands

_ROWS = 48
_BLOCK_INSTANTS = 16
_WINDOWS = 2
_MOST_INSTANTS = 1 << 18
_SHAFT_HZ = 30


def stand_in_model() -> Model:
    """For an SDK without a model: arbitrary numbers behind the FFT and both kinds of scoring."""
    bands = Bands(1000, 256, 1, ((0, 8, 16),))
    count, classes, random = len(bands.feature_names) - 8, 3, np.random.default_rng(0)
    tables = list(random.integers(0, 256, (8, 16, classes)))
    familiar = np.tile([-200.0, 200.0], (8, 1))
    shape = (classes, count)
    blocks = [
        blob.GridBlock(np.full(8, 4.0), np.full(8, -12), familiar, tables, 8, False),
        blob.GaussianBlock(
            random.uniform(-30, 0, shape),
            random.uniform(0.5, 1, shape),
            random.uniform(0, 9, shape),
        ),
    ]
    contents = blob.Contents(
        feature_count=count + 8,
        classes=["a", "b", "c"],
        regimes=[1] * classes,
        score_scale=blob.scale_for(1 / 500),
        priors=np.zeros(classes, np.int32),
        limits=np.full(classes, blob.NO_LIMIT),
        blocks=blocks,  # type: ignore[arg-type]
        front_end=bands,
    )
    return Model(blob.encode(contents))


def _noise() -> Iterator[int]:
    state = 1
    while True:
        state = (state * 1664525 + 1013904223) % 2**32
        yield state >> 20


def _draw(noise: Iterator[int], rows: int, columns: int) -> Array:
    return np.fromiter(islice(noise, rows * columns), np.int64).reshape(rows, columns)


def _row_results(model: Model) -> Results:
    values, numbers = _draw(_noise(), _ROWS, model.feature_count), np.arange(_ROWS)[:, None]
    rows = np.where(numbers % 4 == 0, values % 8, (values - 1024) * 2.0 ** (numbers - 28))
    return model.results(rows.astype(np.float32), scores=True, probabilities=True)


def _signal_results(model: Model, period: int, rpm: int) -> tuple[Results, int]:
    stream = model.stream(scale=1 / 8192, scores=True, probabilities=True, features=True)
    stream.set_speed(rpm)
    noise, parts, answers, instants = _noise(), [], 0, 0
    while answers < _WINDOWS and instants < _MOST_INSTANTS:
        phase = (instants + np.arange(_BLOCK_INSTANTS)[:, None]) % period
        shaft = np.abs(2 * phase - period) * 4096 // period
        samples = _draw(noise, _BLOCK_INSTANTS, model.axes) + shaft - 4096
        parts.append(stream.push(samples.astype(np.int16)))
        answers, instants = answers + len(parts[-1]), instants + _BLOCK_INSTANTS
    return Results.joined([*parts, stream.flush()]), instants


def _checksum(results: Results) -> int:
    arrays = (results.answers, results.scores, results.probabilities, results.features)
    present = [array for array in arrays if array is not None]
    return zlib.crc32(b"".join(one[i].tobytes() for i in range(len(results)) for one in present))


def known_answer(model: Model) -> dict[str, int]:
    """The constants of the self-test."""
    period = min(max(model.sample_rate // _SHAFT_HZ, 4), 1 << 16)
    rpm = round(60 * model.sample_rate / period)
    results, instants = (
        _signal_results(model, period, rpm) if model.sample_rate else (_row_results(model), 0)
    )
    return {
        "ROWS": _ROWS,
        "BLOCK_INSTANTS": _BLOCK_INSTANTS,
        "INSTANTS": instants,
        "SHAFT_PERIOD": period,
        "RPM": rpm,
        "CHECKSUM": _checksum(results),
    }


def memory_bytes(model: Model) -> int:
    inputs = model.stream_bytes if model.sample_rate else 4 * model.feature_count
    return 4 + 4 * len(model.classes) + inputs + model.workspace_bytes
