"""Mean spectra and envelope spectra of groups of windows. They are for the eye: the model's own
features come from the C front end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from edgebayes_runtime import Array
from edgebayes_runtime.blob.orders import FAULTS, WINDOW_TURNS

from .charts import BLUE, GREY, Axis, Mark, Plot

_POINTS = 512
_ENOUGH_STRETCHES = 1000  # of all the data; longer data is sampled
_FEWEST_STRETCHES = 4  # of each group, which are taken regardless
_FEWEST_INSTANTS = 64
_MOST_SHOWN = 12
_ABBREVIATIONS = ("BPFO", "BPFI", "2 BSF", "FTF")
_HARMONICS = 3.3  # of the highest fault order, that are shown
_TOP_ORDER, _TOP_HZ = 20.0, 500.0  # with no bearing, and with no speed


def _power(signal: Array) -> Array:
    """Summed over the axes, and scaled so that the bins add up to the variance."""
    taper = np.hanning(len(signal))[:, None]
    spectrum = fft.rfft((signal - signal.mean(axis=0)) * taper, axis=0)
    return np.asarray((np.abs(spectrum) ** 2).sum(axis=1) * 2 / (len(signal) * (taper**2).sum()))


def _envelope(signal: Array) -> Array:
    """The squared envelope of the upper frequencies, which are levelled first so that impacts
    stand out wherever they ring."""
    spectrum = fft.rfft(signal - signal.mean(axis=0), axis=0)
    bins = len(spectrum)
    level = uniform_filter1d(np.abs(spectrum), max(bins // 100, 5), axis=0)
    band = (spectrum / np.maximum(level, 1e-9 * level.max()))[bins // 6 : bins * 9 // 10]
    return np.asarray(np.abs(fft.ifft(band, len(signal), axis=0)) ** 2)


def _on_grid(values: Array, step: float, top: float, peaks: bool) -> Array:
    """Values that lie `step` apart, at _POINTS places up to `top`."""
    places, grid = np.arange(len(values)) * step, _grid(top)
    cells = (places[places < top] * _POINTS / top).astype(int)
    between = np.interp(grid, places, values)
    if peaks:
        np.maximum.at(between, cells, values[: len(cells)])
        return between
    counts = np.bincount(cells, minlength=_POINTS)
    sums = np.bincount(cells, values[: len(cells)], _POINTS)
    return np.where(counts > 1, sums / np.maximum(counts, 1), between)


def _grid(top: float) -> Array:
    return (np.arange(_POINTS) + 0.5) * top / _POINTS


@dataclass
class _Group:
    count: int = 0
    density: Array = field(default_factory=lambda: np.zeros(_POINTS))
    envelope: Array = field(default_factory=lambda: np.zeros(_POINTS))


class Panel(NamedTuple):
    name: str
    spectrum: Plot
    envelope: Plot


class Drawn(NamedTuple):
    panels: list[Panel]
    backdrop: str | None  # the group whose spectrum lies behind the others'
    orders: list[tuple[str, str, float]]  # abbreviation, fault, order
    hidden: int


class Spectra:
    """`strikes` has a row of FAULTS per bearing. The envelope is over orders if `has_speed`."""

    def __init__(self, rate: int, instants: int, strikes: Array, has_speed: bool) -> None:
        self._rate, self._has_speed = rate, has_speed
        self._strikes = strikes[: len(strikes) * has_speed]
        self._top = _HARMONICS * strikes.max() if len(strikes) else _TOP_ORDER
        self._top = self._top if has_speed else min(_TOP_HZ, rate / 4)
        self._share = _ENOUGH_STRETCHES / max(instants, 1)  # of an instant, as a stretch's chance
        self._random = np.random.default_rng(0)
        self._groups: dict[str, _Group] = {}

    def add(self, windows: Array, names: Array, rpms: Array) -> None:
        """Consecutive windows, each with its group ("" for none) and speed."""
        rpm = float(np.median(rpms))
        if self._has_speed and not rpm > 0:
            return
        seconds = WINDOW_TURNS * 60 / rpm if self._has_speed else 1.0
        count = max(round(seconds * self._rate / windows.shape[1]), 1)
        for first in range(0, max(len(windows) - count, 0) + 1, count):
            own = slice(first, first + count)
            found, votes = np.unique(names[own], return_counts=True)
            signal = np.concatenate(windows[own])
            if "" in found or len(signal) < _FEWEST_INSTANTS:
                continue
            group = self._groups.setdefault(str(found[votes.argmax()]), _Group())
            if group.count < _FEWEST_STRETCHES or self._random.random() < self._share * len(signal):
                self._add_stretch(group, signal.astype(float), float(rpms[own].mean()))

    def _add_stretch(self, group: _Group, signal: Array, rpm: float) -> None:
        hertz = self._rate / len(signal)
        step = hertz * 60 / rpm if self._has_speed else hertz
        lines = _power(_envelope(signal))
        floor = np.median(lines[: int(self._top / step) + 2])
        group.count += 1
        group.density += _on_grid(_power(signal) / hertz, hertz, self._rate / 2, peaks=False)
        group.envelope += _on_grid(np.sqrt(lines / max(floor, 1e-300)), step, self._top, peaks=True)

    def _marks(self, fault: str | None, colour: str, is_first: bool) -> list[Mark]:
        """Each fault's order, and for the group's own fault the harmonics too."""
        marks = []
        for place, flat in enumerate(np.argsort(self._strikes, axis=None)):
            order, index = self._strikes.flat[flat], flat % len(FAULTS)
            is_own, text = FAULTS[index] == fault, _ABBREVIATIONS[index] * is_first
            marks.append(Mark(order, colour if is_own else GREY, text, place % 2, is_own))
            if is_own:
                marks += [
                    Mark(at, colour, is_stressed=True)
                    for at in order * np.arange(2, 7)
                    if at < self._top
                ]
        return marks

    def drawn(
        self, names: Sequence[str], colours: Mapping[str, str], faults: Mapping[str, str]
    ) -> Drawn | None:
        """In the order of `names`. `faults` says which fault a group is thought to have."""
        found = [name for name in names if name in self._groups]
        groups = {name: self._groups[name] for name in found[:_MOST_SHOWN]}
        if not groups:
            return None
        levels = {
            name: 10 * np.log10(np.maximum(own.density / own.count, 1e-300))
            for name, own in groups.items()
        }
        heights = {name: own.envelope / own.count for name, own in groups.items()}
        loudest = max(own.max() for own in levels.values())
        quietest = max(min(np.quantile(own, 0.08) for own in levels.values()) - 5, loudest - 90)
        spectrum_axes = (
            Axis.over(0, self._rate / 2, "frequency, Hz"),
            Axis.over(quietest, loudest + 4, most_ticks=3),
        )
        envelope_axes = (
            Axis.over(0, self._top, "multiples of shaft speed" if self._has_speed else "Hz", 9),
            Axis.over(0, max(1.1 * max(own.max() for own in heights.values()), 6), most_ticks=3),
        )
        quietest_group = min(
            groups, key=lambda name: groups[name].density.sum() / groups[name].count
        )
        backdrop = quietest_group if len(groups) > 1 and not faults else None
        panels: list[Panel] = []
        for name in sorted(groups, key=lambda name: name != backdrop):
            colour, hertz = colours.get(name, BLUE), _grid(self._rate / 2)
            spectrum, envelope = Plot(*spectrum_axes, name), Plot(*envelope_axes, name)
            if backdrop not in (None, name):
                spectrum.line(hertz, levels[quietest_group], GREY, "thin")
            spectrum.line(hertz, levels[name], colour)
            envelope.band(_grid(self._top), 0, heights[name], colour)
            envelope.line(_grid(self._top), heights[name], colour)
            envelope.marks = self._marks(faults.get(name, name), colour, not panels)
            panels.append(Panel(name, spectrum, envelope))
        orders = [
            (short, fault.replace("_", " "), order)
            for bearing in self._strikes.tolist()
            for short, fault, order in zip(_ABBREVIATIONS, FAULTS, bearing, strict=True)
        ]
        return Drawn(panels, backdrop, orders, len(found) - len(groups))
