"""The known answer that firmware_examples/sdk/self_test.c checks: the same inputs, run here."""

import zlib
from collections.abc import Iterator
from itertools import islice, product
from string import ascii_lowercase
from typing import cast

import numpy as np

from edgebayes_runtime import Array, Model, Results, blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.blob.sparse import Sparse
from edgebayes_runtime.device.packing import least_memory_bytes
from edgebayes_runtime.texts import TextRows

_ROWS = 48
_ENTRIES = 16  # of a sparse row
_TEXT_BYTES = 40
_KNOWN_WORDS = 100
_AWKWARD_TEXT = (
    "The 2 PUMPS aren't running! \u0391\u03a3 \u041d\u0415\u0422 \uff2f\uff2b cafe\u0301"
)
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


def _rows(noise: Iterator[int], width: int) -> Array:
    values, numbers = _draw(noise, _ROWS, width), np.arange(_ROWS)[:, None]
    rows = np.where(numbers % 4 == 0, values % 8, (values - 1024) * 2.0 ** (numbers - 28))
    return rows.astype(np.float32)


def sample_text(model: Model) -> bytes:
    """A blob holds no words, so this tries many short ones, and keeps some that the model knows."""
    letters = ["".join(one) for size in (1, 2, 3) for one in product(ascii_lowercase, repeat=size)]
    letters += ["".join(one) for one in product(map(chr, range(0x430, 0x450)), repeat=2)]
    words = [*letters, *map(chr, range(0x80, 0xD800))]
    rows = np.full((len(words), model.feature_count), np.nan, np.float32)
    terms = model.results(TextRows(rows, [words] * model.text_count)).terms
    assert terms is not None
    known = np.flatnonzero(terms[:, 0])
    chosen = [words[at] for at in known[:: len(known) // _KNOWN_WORDS + 1]]
    return " ".join([_AWKWARD_TEXT, *chosen]).encode()


def _row_inputs(model: Model) -> object:
    if model.is_sparse:
        numbers = cast(Sparse, model.contents.front_end).numbers.tolist()
        step = len(numbers) // _ENTRIES + 1
        rows = enumerate(_rows(_noise(), _ENTRIES).tolist())
        return [dict(zip(numbers[at % step :: step], row, strict=False)) for at, row in rows]
    values = _rows(_noise(), model.feature_count)
    if not model.text_count:
        return values
    text = sample_text(model)
    starts = np.arange(_ROWS) * len(text) // _ROWS
    cells = [[text[at : at + _TEXT_BYTES + i] for at in starts] for i in range(model.text_count)]
    return TextRows(values, cells)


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
    if model.sample_rate:
        results, instants = _signal_results(model, period, rpm)
    else:
        results, instants = model.results(_row_inputs(model), scores=True, probabilities=True), 0
    return {
        "ROWS": _ROWS,
        "TEXTS": model.text_count,
        "TEXT_BYTES": _TEXT_BYTES,
        "ENTRIES": _ENTRIES * model.is_sparse,
        "BLOCK_INSTANTS": _BLOCK_INSTANTS,
        "INSTANTS": instants,
        "SHAFT_PERIOD": period,
        "RPM": rpm,
        "CHECKSUM": _checksum(results),
    }


def memory_bytes(model: Model) -> int:
    return 4 + least_memory_bytes(model) + 4 * (_ENTRIES if model.is_sparse else 0)
