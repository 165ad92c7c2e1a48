"""A table of samples, as loggers, oscilloscopes, Edge Impulse and NanoEdge AI write it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from edgebayes_runtime import Array

from .arrays import FEWEST_SAMPLES, Variable, signals_in_arrays
from .columns import (
    MOST_SIGNALS,
    channels_notice,
    find_time,
    timed,
    unknown_layout,
    window_a_row,
)
from .footer import MOST_FOOTER_ROWS
from .formats import NoSamplesError
from .reading import Reading
from .recording import Signals
from .stated_rate import stated_rate
from .table import Table

_KEPT_SAMPLES = 1 << 22
# Those of the file that was opened last, if they are few, so that it is split only once.
_kept: dict[Table, list[Array]] = {}


class _Scan:
    """One pass over the file, which counts its rows and sees what its samples are like."""

    def __init__(self, columns: list[int] | slice, time: list[int]) -> None:
        self._columns, self._time, self._seen = columns, time, 0
        self.rows = 0  # without the notes after the last sample
        self.first_unread: tuple[int, int] | None = None
        self.are_whole = True
        self.samples: list[Array] | None = []

    def see(self, block: Array) -> Array:
        samples = block[:, self._columns]
        is_unread = np.isnan(samples)
        self.are_whole = self.are_whole and bool(((samples == samples.round()) | is_unread).all())
        is_untimed = np.isnan(block[:, self._time].sum(axis=1, keepdims=True))
        if not (is_unread.any() or is_untimed[-1]):
            self.rows = self._seen + len(block)
        else:
            for row, column in np.argwhere(is_unread)[:1].tolist():
                self.first_unread = self.first_unread or (self._seen + row, column)
            for last in np.flatnonzero(~(is_unread | is_untimed).any(axis=1))[-1:].tolist():
                self.rows = self._seen + last + 1
        self._seen += len(block)
        if self.samples is not None:
            is_short = self._seen * samples.shape[1] <= _KEPT_SAMPLES
            with np.errstate(over="ignore"):
                self.samples = [*self.samples, samples.astype(np.float32)] if is_short else None
        return block

    def signals(self, table: Table, names: Sequence[str], notices: dict[str, str]) -> Signals:
        if self._seen - self.rows > MOST_FOOTER_ROWS:  # no notes, but a column that ends early
            self.rows = self._seen
        _kept.clear()
        _kept[table] = self.samples or []
        if self.first_unread and self.first_unread[0] < self.rows:
            row, column = self.first_unread
            notices["unread"] = (
                f"row {row + 1:,} has no number for {names[min(column, len(names) - 1)]!r}; "
                "windows with such cells get no label"
            )
        read = partial(_samples, table, self._columns, self.rows)
        count = 1.0 if self.are_whole else None
        return Signals(names, self.rows, read, stated_rate(table.titles), count, notices=notices)


def _samples(table: Table, columns: list[int] | slice, rows: int, size: int) -> Iterator[Array]:
    for block in _kept.get(table) or (block[:, columns] for block in table.matrices()):
        if rows > 0:
            yield block[:rows]
        rows -= len(block)


def _only_label(table: Table, at: int) -> str | None:
    labels = {text for chunk in table.chunks([at]) for text in chunk.texts(at)} - {None}
    return labels.pop() if len(labels) == 1 else None


def signals_in_table(table: Table, reading: Reading, label: str | None = None) -> list[Signals]:
    blocks = table.matrices() if table.may_hold_samples else iter(())
    opening = next(blocks, np.zeros((0, 0)))
    is_number = np.isfinite(opening).sum(axis=0) > len(opening) / 2
    if np.isfinite(opening).sum() < FEWEST_SAMPLES or not is_number.any():
        raise NoSamplesError(f"{table.source}: not a readable recording: it holds no samples")
    blocks, width = chain([opening], blocks), opening.shape[1]
    if reading.layout == "rows":
        whole = np.concatenate(list(blocks))
        whole = whole.astype(np.int64) if (whole == whole.round()).all() else whole
        variable = Variable("", whole.shape, whole.dtype, whole.view, stated_rate(table.titles))
        return signals_in_arrays([variable], reading)
    names = [name if table.has_header else f"column {name}" for name in table.names]
    if axes := reading.interleaved_axes:
        scan = _Scan(slice(None), [])
        deque(map(scan.see, blocks), 0)
        return [window_a_row(scan.signals(table, names, {}), width, axes)]
    if width > MOST_SIGNALS and (width > len(names) or not (table.has_header or reading.layout)):
        raise unknown_layout(None, width)

    time, left_out = find_time(opening, names, table.has_header, table.units, table.clocks)
    label_at = table.find(label or "label")
    left_out |= {at for at in range(width) if at == label_at or not is_number[at]}
    kept = [at for at in range(width) if at not in left_out]
    if not kept:
        return []
    scan = _Scan(kept, time.columns if time else [])
    seen = map(scan.see, blocks)
    clock = time and time.read(seen)
    deque(seen, 0)
    names = [names[at] for at in kept]
    is_told = left_out and (reading.channel is None or not table.has_header)
    signals = scan.signals(table, names, channels_notice(names) if is_told else {})
    if label_at is not None:
        signals = replace(signals, label=_only_label(table, label_at))
    return [timed(signals, time, clock, reading) if time and clock else signals]
