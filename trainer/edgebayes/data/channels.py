"""From the signals that a file holds to the recording that the user means."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError
from edgebayes_runtime.blob.front_ends import MAX_AXES
from edgebayes_runtime.rows import plain_name
from edgebayes_runtime.stream import INT16_SCALE

from .formats import NoSamplesError, about, is_recording, read_file
from .reading import Reading
from .recording import Recording, Signals, as_floats, count_of, listed, regrouped
from .scales import check_scales

log = logging.getLogger("edgebayes")

RATE_TOLERANCE = 0.01  # between a logger's clock and the rate that it was set to


class Opened(NamedTuple):
    recording: Recording
    signals: Signals  # the first of those chosen


def _index_of(wanted: str, names: Sequence[str], path: Path) -> int:
    """By number, by name, or by a part of a name: DE finds X105_DE_time in one file, and
    X106_DE_time in the next."""
    if wanted.isdecimal() and 0 < int(wanted) <= len(names):
        return int(wanted) - 1
    key = plain_name(wanted)
    word = re.compile(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])")
    tests: list[Callable[[str], bool]] = [wanted.__eq__, lambda name: plain_name(name) == key]
    if not wanted.isdecimal():
        tests += [lambda name: bool(word.search(plain_name(name)))]
        tests += [lambda name: fnmatchcase(plain_name(name), key)]
    for test in tests:
        found = [index for index, name in enumerate(names) if test(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{path}: --channel {wanted} fits several of {listed(names)}")
    raise InputError(f"{path}: no channel {wanted!r}; it has {listed(names)}")


def _chosen(path: Path, found: Sequence[Signals], reading: Reading) -> list[tuple[int, int]]:
    """Each axis, as its place in `found` and its column there."""
    places = [(at, column) for at, one in enumerate(found) for column in range(len(one.names))]
    names = [name for one in found for name in one.names]
    if reading.channel is None:
        if len(found) == 1 and len(names) <= MAX_AXES:
            return places
        has_rate = reading.rate or all(one.rate for one in found)
        raise InputError(
            f"{path}: it holds {len(names)} signals: {listed(names)}; choose up to {MAX_AXES} "
            "with --channel" + ", and give their sample rate with --rate" * (not has_rate)
        )
    given = [reading.channel] if isinstance(reading.channel, str | int) else reading.channel
    wanted = [
        part.strip()
        for one in map(str, given)
        for part in ([one] if one in names else one.split(","))
    ]
    if names == ["1"] and len(wanted) == 1 and not wanted[0].isdecimal():
        return places  # a name is meant for the other files of a set
    if not 0 < len(wanted) <= MAX_AXES:
        raise InputError(f"--channel takes 1 to {MAX_AXES} signals, not {len(wanted)}")
    return [places[_index_of(one, names, path)] for one in wanted]


def _samples(
    signals: Signals, columns: list[int], scale: float | None, size: int
) -> Iterator[Array]:
    is_whole = columns == list(range(len(signals.names)))
    factor = scale / signals.count if scale and signals.count else 1
    for block in regrouped(signals.read(size), size):
        block = block if is_whole else block[:, columns]
        with np.errstate(over="ignore", invalid="ignore"):
            is_int16 = count_of(block.dtype) == INT16_SCALE
            block = np.ascontiguousarray(block, np.int16 if is_int16 else np.float32)
            block = block if factor == 1 else as_floats(block) * np.float32(factor)
        yield block


def _blocks(
    found: Sequence[Signals], chosen: list[tuple[int, int]], scale: float | None, size: int
) -> Iterator[Array]:
    if len({at for at, _ in chosen}) == 1:
        return _samples(found[chosen[0][0]], [column for _, column in chosen], scale, size)
    streams = [_samples(found[at], [column], scale, size) for at, column in chosen]
    return (np.hstack([as_floats(axis) for axis in axes]) for axes in zip(*streams, strict=True))


def _is_near(measured: float, rate: float, slack: float = 0) -> bool:
    return abs(measured - rate) <= RATE_TOLERANCE * rate + slack


def _rates(path: Path, signals: Signals, axes: int, reading: Reading) -> tuple[int, float]:
    """In whole hertz, and exactly."""
    rate = signals.rate or reading.rate
    if rate is None:
        raise InputError(
            f"{path}: {signals.instants:,} samples of {axes} ax{'ie'[axes > 1]}s, but "
            f"{signals.no_rate}; give it with --rate"
        )
    if not 1 <= rate < 2**31:
        raise InputError(f"{path}: its sample rate of {rate:g} Hz is not from 1 Hz to 2 GHz")
    if signals.is_rate_measured:
        if reading.rate and _is_near(rate, reading.rate):
            rate = reading.rate
        elif reading.model_rate and _is_near(rate, reading.model_rate, 0.5):  # for its rounding
            return reading.model_rate, rate
    return round(round(rate, 2)), rate


def recording_of(path: Path, found: Sequence[Signals], reading: Reading) -> Opened:
    if not found:
        raise NoSamplesError(f"{path}: not a readable recording: it holds no signal")
    chosen = _chosen(path, found, reading)
    first = found[chosen[0][0]]
    if not first.instants:
        raise InputError(f"{path}: the recording is empty")
    for at, column in chosen:
        if (found[at].instants, found[at].rate) != (first.instants, first.rate):
            raise InputError(
                f"{path}: {found[at].names[column]!r} and {first.names[chosen[0][1]]!r} differ in "
                "length or rate, so they cannot be axes of one recording"
            )
    blocks = partial(_blocks, found, chosen, reading.scale)
    rate, exact = _rates(path, first, len(chosen), reading)
    recording = Recording(path, rate, len(chosen), first.instants, blocks, first.label)
    return Opened(replace(recording, gaps=first.gaps, pace=exact / rate), first)


def signals_in(path: Path, reading: Reading) -> Sequence[Signals]:
    with about(path):
        found = read_file(path, reading)
        if is_recording(path):
            return list(found)
        from .logged import signals_in_table

        return signals_in_table(found, reading)


def open_recording(path: Path, reading: Reading) -> Opened:
    return recording_of(path, signals_in(path, reading), reading)


def _tell(notices: Iterable[tuple[Path, dict[str, str]]]) -> None:
    """Each kind once, however many files it is about."""
    by_kind: dict[str, list[str]] = {}
    for path, own in notices:
        for kind, notice in own.items():
            by_kind.setdefault(kind, []).append(f"{path}: {notice}")
    for first, *others in by_kind.values():
        log.warning("%s.%s", first, f" Likewise in {len(others):,} more." * bool(others))


def as_one_set(opened: Sequence[Opened], reading: Reading) -> list[Recording]:
    """Settles what only the files together can show."""
    _tell((one.recording.path, one.signals.notices) for one in opened)
    if reading.scale is None:
        check_scales([(one.recording, one.signals.count) for one in opened])
    elif not any(one.signals.count for one in opened):
        raise InputError(
            f"--scale is for files of integers, and {opened[0].recording.path} is none"
        )
    stated = [one for one in opened if not one.signals.is_rate_measured]
    by_rate = sorted((one.recording for one in stated or opened), key=lambda one: one.exact_rate)
    usual = by_rate[(len(by_rate) - 1) // 2]
    return [
        replace(recording, rate=usual.rate, pace=recording.exact_rate / usual.rate)
        if signals.is_rate_measured and _is_near(recording.exact_rate, usual.exact_rate)
        else recording
        for recording, signals in opened
    ]
