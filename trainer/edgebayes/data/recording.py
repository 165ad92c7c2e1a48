"""A recording, whatever its file format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.stream import INT16_SCALE

_MOST_LISTED = 16


class Gap(NamedTuple):
    instant: int  # the first one after it
    seconds: float  # that were lost; 0 if that is not known


@dataclass(frozen=True)
class Recording:
    path: Path
    rate: int  # as models have it: in whole hertz
    axes: int
    instants: int
    # Streams blocks of this many instants, as float32 or full-scale int16 of shape (n, axes).
    blocks: Callable[[int], Iterator[Array]]
    label: str | None = None
    group: str | None = None  # the physical specimen
    rpm: float | None = None
    elapsed_s: float | None = None  # how long the specimen had run at the start of the recording
    rul_s: float | None = None  # and how long it then had left
    gaps: tuple[Gap, ...] = ()  # which no window may span
    pace: float = 1  # of the samples, against `rate`: 62.5 / 62 in a file of 62.5 Hz

    @property
    def exact_rate(self) -> float:
        return self.rate * self.pace

    @property
    def seconds(self) -> float:
        return self.instants / self.exact_rate

    @property
    def stretches(self) -> list[int]:
        """The instants in each part between gaps."""
        bounds = [0, *(gap.instant for gap in self.gaps), self.instants]
        return [end - start for start, end in pairwise(bounds)]

    @property
    def longest_stretch(self) -> int:
        return max(self.stretches)

    def split(self) -> Iterator["Recording"]:
        """The parts between gaps. They share one pass over the file, so each can be read once,
        and only before the next."""
        source: Iterator[Array] | None = None
        held, position = np.zeros((0, self.axes)), 0

        def between(start: int, end: int, size: int) -> Iterator[Array]:
            nonlocal source, held, position
            source = source or self.blocks(size)
            while position < end:
                held = held if len(held) else next(source)
                is_wanted = position >= start
                count = (end if is_wanted else start) - position
                piece, held = held[:count], held[count:]
                position += len(piece)
                if is_wanted:
                    yield piece

        if not self.gaps:
            yield self
            return
        for start, end in pairwise([0, *accumulate(self.stretches)]):
            yield replace(self, instants=end - start, blocks=partial(between, start, end), gaps=())


@dataclass(frozen=True)
class Signals:
    """Those of a file that are stored side by side."""

    names: Sequence[str]
    instants: int
    read: Callable[[int], Iterator[Array]]  # blocks of any type, and about this many instants
    rate: float | None = None
    count: float | None = None  # in a file of integers, what one of them reads as
    gaps: tuple[Gap, ...] = ()
    is_rate_measured: bool = False
    no_rate: str = "it states no sample rate"
    notices: dict[str, str] = field(default_factory=dict)  # by kind
    label: str | None = None


def listed(names: Sequence[str]) -> str:
    shown = (
        f"{number}" + f" {name!r}" * (name != str(number))
        for number, name in enumerate(names[:_MOST_LISTED], 1)
    )
    return ", ".join(shown) + f", ... {len(names)}" * (len(names) > _MOST_LISTED)


def count_of(dtype: np.dtype[np.generic]) -> float | None:
    """16-bit integers are scaled as in WAV files and in the runtime. Others have no known range."""
    is_int16 = dtype.kind == "i" and dtype.itemsize == 2
    return INT16_SCALE if is_int16 else 1.0 if dtype.kind in "iu" else None


def as_floats(block: Array) -> Array:
    return block * np.float32(INT16_SCALE) if block.dtype == np.int16 else block


def regrouped(blocks: Iterable[Array], size: int) -> Iterator[Array]:
    """In blocks of this size, and a last one of what is left."""
    held: list[Array] = []
    count = 0
    for block in blocks:
        while count + len(block) >= size:
            head, block = block[: size - count], block[size - count :]
            yield np.concatenate([*held, head]) if held else head
            held, count = [], 0
        if len(block):
            held.append(block)
            count += len(block)
    if held:
        yield np.concatenate(held) if len(held) > 1 else held[0]
