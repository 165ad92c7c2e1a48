"""Named arrays, as NumPy and MATLAB save them, as signals."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError

from .columns import MOST_SIGNALS, find_time, timed, unknown_layout, window_a_row, without
from .reading import Reading
from .recording import Signals, count_of

# Not plain "rate" or "frequency": in MFPT's files that is the shaft's.
_RATE_NAME = re.compile(r"fs(amp\w*)?(hz)?|sr|s(rate|freq)|sampl(e|ing)(rate|freq(uency)?)(hz)?")
_PERIOD_NAME = re.compile(r"dt|deltat|sampl(e|ing)(interval|period)")
FEWEST_SAMPLES = 16
_OPENING_ROWS = 4096
_CLOCK_ROWS = 1 << 17


class Variable(NamedTuple):
    name: str  # with dots between the names of the structs that it is in
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], Any]  # for each block: something to slice, that reads no more than it must
    rate: float | None = None
    is_reversed: bool = False  # what load() gives has its dimensions the other way round


def _rows(variable: Variable, along: int, size: int) -> Iterator[Array]:
    """Each index of one dimension as a row."""
    for at in range(0, variable.shape[along], size):
        where = [slice(None)] * len(variable.shape)
        where[along] = slice(at, at + size)
        block = variable.load()[tuple(where[::-1] if variable.is_reversed else where)]
        block = np.moveaxis(block.T if variable.is_reversed else block, along, 0)
        yield block.reshape(len(block), -1)


def _stated_rates(variables: Sequence[Variable]) -> dict[str, float]:
    """By the struct that each is in."""
    rates = {}
    for one in variables:
        struct, _, name = one.name.rpartition(".")
        name = name.replace("_", "").lower()
        if math.prod(one.shape) == 1 and (
            _RATE_NAME.fullmatch(name) or _PERIOD_NAME.fullmatch(name)
        ):
            value = float(np.ravel(one.load()[()])[0])
            if 0 < value < math.inf:
                rates[struct] = value if _RATE_NAME.fullmatch(name) else 1 / value
    return rates


def _as_signals(variable: Variable, reading: Reading) -> Signals:
    name, shape = variable.name, variable.shape
    long, *short = [at for at, size in enumerate(shape) if size > 1]
    axes = reading.interleaved_axes
    if len(short) > 2 or (len(short) == 2 and shape[short[1]] > MOST_SIGNALS):
        raise InputError(f"{name or 'it'} has the shape {shape}, not (windows, samples, axes)")
    if len(short) == 2:
        axes = shape[short[1]]
    elif short and not axes:
        rows, columns = shape[long], shape[short[0]]
        if reading.layout is None and min(rows, columns) > MOST_SIGNALS:
            raise unknown_layout(rows, columns)
        if reading.layout == "rows" or (reading.layout is None and rows < columns):
            long = short[0]
    elif axes and len(shape) == 2:
        long = 0
    width = math.prod(shape) // shape[long]
    names = [name or "1"] if width == 1 else [f"{name} {at + 1}".strip() for at in range(width)]
    read = partial(_rows, variable, long)
    signals = Signals(names, shape[long], read, variable.rate, count_of(variable.dtype))
    return window_a_row(signals, width, axes, name) if axes else signals


def with_clocks(found: Sequence[Signals], reading: Reading) -> list[Signals]:
    """A time column serves its own array, and a time vector all those of its length."""
    kept, shared = [], {}
    for one in found:
        if one.gaps or not one.instants:
            kept.append(one)
            continue
        names = [name.replace("/", ".").rpartition(".")[2] for name in one.names]
        time, left_out = find_time(next(one.read(_OPENING_ROWS)), names, len(names) == 1)
        clock = time and time.read(one.read(_CLOCK_ROWS))
        if len(left_out) < len(names):
            one = without(one, left_out)
            kept.append(timed(one, time, clock, reading) if time and clock else one)
        elif time and clock:
            shared[one.instants] = time, clock
    return [
        timed(one, *shared[one.instants], reading) if one.instants in shared else one
        for one in kept
    ]


def signals_in_arrays(variables: Sequence[Variable], reading: Reading) -> list[Signals]:
    variables = [one for one in variables if one.dtype.kind in "iuf"]
    rates = _stated_rates(variables)
    general = next(iter(rates.values())) if len(set(rates.values())) == 1 else None
    found = []
    for one in variables:
        if math.prod(one.shape) >= FEWEST_SAMPLES:
            signals = _as_signals(one, reading)
            rate = signals.rate or rates.get(one.name.rpartition(".")[0], general)
            found.append(replace(signals, rate=rate))
    return with_clocks(found, reading)
