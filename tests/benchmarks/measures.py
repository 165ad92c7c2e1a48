"""What the benchmarks share: timing, and the tables and cells of docs/figures.md."""

import os
import time
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from threadpoolctl import threadpool_limits

HOST_HEADER = ["Case", "edgebayes", "Peer", "Its time", "Lead"]


class Table(NamedTuple):
    name: str  # of its place in the page
    header: list
    rows: list

    @property
    def markdown(self):
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def held(value, form, *, at_least=None, at_most=None):
    """The figure, in bold and with its goal if it misses that. The page lists every such cell."""
    if at_least is not None and value < at_least:
        return f"**{form.format(value)}, under {form.format(at_least)}**"
    if at_most is not None and value > at_most:
        return f"**{form.format(value)}, over {form.format(at_most)}**"
    return form.format(value)


def lead(ours, theirs, goal=1):
    """How many times less ours costs."""
    ratio = theirs / ours
    decimals = 2 if goal - 0.05 <= ratio < goal else 1 if ratio < 100 else 0
    decimals = 3 if ratio < 0.1 else decimals
    return held(ratio, f"{{:,.{decimals}f}}x", at_least=goal)


def beside(ours, theirs, goal=1):
    """A count and its lead, in one cell."""
    ratio = lead(ours, theirs, goal)
    cell = f"{ours:,.0f} ({ratio.strip('*')})"
    return f"**{cell}**" if ratio.startswith("*") else cell


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


@contextmanager
def threads(count):
    """For us, the peers and any program that is started meanwhile."""
    with threadpool_limits(count), patch.dict(os.environ, OMP_NUM_THREADS=str(count)):
        yield


def best_seconds(*works, rounds=7, least=0.02):
    """For each, the best of several rounds, taken in turn so that a busy spell slows them alike. A
    round repeats the work for `least` seconds; work that takes over a second gets three rounds."""
    best = [float("inf")] * len(works)
    for number in range(rounds):
        if number >= 3 and max(best) > 1:
            break
        for index, work in enumerate(works):
            repeats = 1 if number == 0 else max(int(least / best[index]), 1)
            start = time.perf_counter()
            for _ in range(repeats):
                work()
            best[index] = min(best[index], (time.perf_counter() - start) / repeats)
    return best


def compared(case, ours, peers, goal=1, rounds=7):
    """A row under HOST_HEADER, beside the fastest of `peers`: a dict of names and functions."""
    own, *others = best_seconds(ours, *peers.values(), rounds=rounds)
    other, peer = min(zip(others, peers, strict=True))
    return [case, duration(own), peer, duration(other), lead(own, other, goal)]
