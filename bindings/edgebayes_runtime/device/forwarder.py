"""Samples as text, the way that Edge Impulse's data forwarder takes them: a line per instant, with
commas or tabs between its axes. Lines carry no counter, so only their timing shows a pause."""

import re
from itertools import pairwise

import numpy as np

from .._c import Array

_NUMBER = re.compile(rb"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_LARGEST = float(np.finfo(np.float32).max)
_LONGEST_LINE = 1024
_LINES_TO_AGREE = 3  # on the number of axes; a boot log holds numbers too
_JOINING_SECONDS = 0.1  # a line that is under way this soon may have lost its start
_PAUSE_SECONDS = 0.25  # USB and the scheduler delay lines by less
_SHORTEST_MEASUREMENT = 0.5

Mark = tuple[float, int]  # a time, and the instants that had come by then


def parse_line(line: bytes) -> list[float] | None:
    fields = re.split(rb"\s*[,\t]\s*", line.strip().removesuffix(b","))
    if len(line) > _LONGEST_LINE or not all(map(_NUMBER.fullmatch, fields)):
        return None
    values = list(map(float, fields))
    return values if max(map(abs, values)) <= _LARGEST else None


def typical_rate(marks: list[Mark], shortest: float = _SHORTEST_MEASUREMENT) -> float | None:
    """The median over many stretches, which a pause or a burst does not move."""
    if len(marks) < 3 or marks[-1][0] - marks[0][0] < shortest:
        return None
    times, counts = np.array(marks).T
    reach = max(len(marks) // 5, 1)
    spans = np.maximum(times[reach:] - times[:-reach], 1e-9)
    return float(np.median((counts[reach:] - counts[:-reach]) / spans)) or None


class Lines:
    """Gathers lines, from the first few that agree on the number of axes."""

    def __init__(self, opened: float) -> None:
        self.axes = 0
        self.rows: list[list[float] | None] = []  # None for an unreadable line
        self.marks: list[Mark] = []
        self.last_text = b""
        self._opened = opened
        self._unfinished: bytes | None = None

    def feed(self, data: bytes, now: float) -> None:
        if self._unfinished is None:
            self._unfinished = b"?" if now - self._opened < _JOINING_SECONDS else b""
        *lines, rest = re.split(rb"[\r\n]", self._unfinished + data)
        self._unfinished = rest[-2 * _LONGEST_LINE :]
        lines = [line for line in lines if line.strip()]
        self.last_text = lines[-1] if lines else self.last_text or rest
        for line in lines:
            self._add(parse_line(line))
        if lines and self.rows:
            self.marks.append((now, len(self.rows)))

    def _add(self, row: list[float] | None) -> None:
        if self.axes:
            self.rows.append(row if row and len(row) == self.axes else None)
            return
        if not row or any(len(row) != len(earlier or ()) for earlier in self.rows):
            self.rows, self.marks = [], []
        self.rows += [row] if row else []
        if row and len(self.rows) == _LINES_TO_AGREE:
            self.axes = len(row)

    def pauses(self, rate: float) -> dict[int, int]:
        """Before which rows the stream fell behind for good, and by about how many instants."""
        times, counts = np.array(self.marks).T
        never_made_up = np.minimum.accumulate((times - counts / rate)[::-1])[::-1]
        steps = np.diff(never_made_up)
        found = np.flatnonzero(steps > _PAUSE_SECONDS + 2 / rate)
        return {int(counts[at]): round(steps[at] * rate) for at in found}

    def parts(self, pauses: dict[int, int], limit: int) -> list[Array]:
        """The unbroken stretches among the first `limit` rows."""
        rows = self.rows[:limit]
        unreadable = [at for at, row in enumerate(rows) if row is None]
        cuts = {0, len(rows), *pauses, *unreadable, *(at + 1 for at in unreadable)}
        stretches = (rows[start:end] for start, end in pairwise(sorted(cuts)))
        return [np.array(one, np.float32) for one in stretches if one and one[0] is not None]
