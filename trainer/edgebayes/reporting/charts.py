"""The geometry of charts. Only their lines are SVG: the browser sets every label, so that a chart
stretches to a phone or a sheet of paper, and any script that the reader's fonts have is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timezone
from typing import Literal, NamedTuple

import numpy as np
from matplotlib import dates, ticker
from numpy.typing import ArrayLike

from edgebayes_runtime import Array, Model

from ..wording import time_unit

# Six of Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
BLUE, VERMILION = PALETTE[:2]
INK, GREY = "#1c2530", "#98a2ae"
_CANVAS = 2000  # each side of the SVG, so that whole numbers are precise enough
_DAY = 86400


def colours_of(names: Sequence[str]) -> dict[str, str]:
    """A colour each while there are enough to go round."""
    enough = len(names) <= len(PALETTE)
    return {name: PALETTE[index * enough] for index, name in enumerate(names)}


def class_colours(model: Model) -> dict[str, str]:
    """The calm colour goes to the usual class, and the loud ones to the others."""
    names, priors = model.classes.astype(str).tolist(), model.contents.class_priors.round(1)
    order = sorted(range(len(names)), key=lambda i: (names[i].lower() != "normal", -priors[i]))
    colours = colours_of([names[index] for index in order])
    return {name: colours[name] for name in names}


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    ticks: Sequence[tuple[float, str]] = ()

    def at(self, values: ArrayLike) -> Array:
        """From 0 to 100."""
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(np.round(100 * np.clip(shares, 0, 1), 2))

    @classmethod
    def over(cls, low: float, high: float, title: str = "", most_ticks: int = 6) -> "Axis":
        if not high - low > 1e-9 * abs(high):
            room = max(abs(high) / 20, 0.5)
            low, high = low - room, high + room
        values = ticker.MaxNLocator(most_ticks, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [(value, f"{value + 0:,.10g}") for value in values if low <= value <= high]
        return cls(low, high, title, ticks)

    @classmethod
    def around(cls, values: ArrayLike, title: str = "", most_ticks: int = 4) -> "Axis":
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        room = 0.08 * (high - low)
        return cls.over(
            max(low - room, 0) if low >= 0 else low - room, high + room, title, most_ticks
        )

    @classmethod
    def of_seconds(cls, low: float, high: float, title: str, most_ticks: int = 6) -> "Axis":
        """Values in seconds, labelled in the unit that suits them."""
        unit, name = time_unit(high)
        own = cls.over(low / unit, high / unit, most_ticks=most_ticks)
        ticks = [(value * unit, text) for value, text in own.ticks]
        return cls(own.low * unit, own.high * unit, f"{title}, {name}", ticks)

    @classmethod
    def of_clock(cls, low: float, high: float) -> "Axis":
        """Values in seconds since 1970."""
        high = max(high, low + 5)
        locator = dates.AutoDateLocator(timezone.utc, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator, timezone.utc)  # type: ignore[no-untyped-call]
        days = locator.tick_values(*dates.num2date([low / _DAY, high / _DAY]))  # type: ignore[no-untyped-call]
        days = [day for day in days if low <= day * _DAY <= high]
        ticks = list(zip(np.multiply(days, _DAY), formatter.format_ticks(days), strict=True))  # type: ignore[no-untyped-call]
        return cls(low, high, f"UTC {formatter.get_offset()}", ticks)  # type: ignore[no-untyped-call]


SHARES = Axis(0, 1, ticks=[(share / 100, f"{share}%") for share in range(0, 101, 25)])


class Shape(NamedTuple):
    kind: str
    colour: str
    path: str
    opacity: float = 1.0


class Mark(NamedTuple):
    """A line from the top of a plot to its bottom."""

    value: float
    colour: str
    text: str = ""
    level: int = 0  # of the text, to keep it clear of a neighbour's
    is_stressed: bool = False


@dataclass
class Plot:
    x: Axis
    y: Axis
    title: str = ""
    note: str = ""
    shapes: list[Shape] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)

    def _points(self, xs: ArrayLike, ys: ArrayLike) -> list[str]:
        across, down = self.x.at(xs) * _CANVAS / 100, (100 - self.y.at(ys)) * _CANVAS / 100
        return [f"{x:.0f} {y:.0f}" for x, y in np.broadcast(across, down)]

    def line(
        self, xs: Array, ys: Array, colour: str, kind: Literal["line", "thin", "dashed"] = "line"
    ) -> "Plot":
        for run in _finite_runs(ys):  # "h0" makes a lone point show
            self.shapes.append(
                Shape(kind, colour, f"M{' '.join(self._points(xs[run], ys[run]))}h0")
            )
        return self

    def band(
        self, xs: Array, lows: ArrayLike, highs: Array, colour: str, opacity: float = 0.2
    ) -> "Plot":
        lows = np.broadcast_to(lows, highs.shape)
        for run in _finite_runs(highs):
            outline = self._points(xs[run], highs[run]) + self._points(xs[run], lows[run])[::-1]
            self.shapes.append(Shape("fill", colour, f"M{' '.join(outline)}z", opacity))
        return self

    def dots(self, xs: Array, ys: Array, colour: str, kind: str = "dots") -> "Plot":
        known = np.isfinite(ys)
        path = "".join(f"M{point}h0" for point in self._points(xs[known], ys[known]))
        self.shapes.append(Shape(kind, colour, path))
        return self

    def boxes(self, corners: Sequence[ArrayLike], strengths: Array, colour: str) -> "Plot":
        """`corners` are lefts, rights, bottoms and tops. Any strength above 0 shows."""
        lefts, rights, bottoms, tops, levels = np.broadcast_arrays(*corners, np.ceil(8 * strengths))
        for level in np.unique(levels[levels > 0]):
            own = levels == level
            pairs = [(lefts, tops), (rights, tops), (rights, bottoms), (lefts, bottoms)]
            outlines = zip(*(self._points(xs[own], ys[own]) for xs, ys in pairs), strict=True)
            path = "".join(f"M{' '.join(outline)}z" for outline in outlines)
            self.shapes.append(Shape("boxes", colour, path, round(0.1 + 0.9 * level / 8, 2)))
        return self


def _finite_runs(values: Array) -> list[slice]:
    changes = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    return [slice(start, stop) for start, stop in changes.reshape(-1, 2)]


def stairs(edges: Array, heights: Array) -> tuple[Array, Array]:
    """The outline of a histogram."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


class Bar(NamedTuple):
    name: str
    length: float  # from 0 to 1
    text: str
    colour: str = BLUE
