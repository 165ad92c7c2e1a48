"""The `record` command."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array, DeviceError, InputError
from edgebayes_runtime.blob.front_ends import MAX_AXES, MIN_WINDOW
from edgebayes_runtime.device.raw import Layout, RawSampler, is_stream, opened_stream
from edgebayes_runtime.device.sampling import Sampler, find_sampler
from edgebayes_runtime.device.serial_port import DEFAULT_BAUD, SerialPort

from .data.manifest_editing import add_to_manifest, read_for_editing
from .flashing import GREETING_SECONDS, PathName
from .progress import track
from .wav_writing import write_wav

log = logging.getLogger("edgebayes")

MAX_SECONDS = 3600
RATE_TOLERANCE = 0.05
_SHORTEST_PART_SECONDS = 0.5  # a shorter one might not fill a window


@dataclass(frozen=True)
class Recorded:
    files: list[str]  # one per unbroken stretch
    manifest: str | None
    rate: int
    measured_rate: float | None
    axes: int
    instants: int  # saved
    lost: int  # instants that never came; an estimate for lines of text
    discarded: int  # instants in stretches too short to train on
    cut_short: str | None  # why, if the device failed

    @property
    def rate_is_off(self) -> bool:
        return abs((self.measured_rate or self.rate) / self.rate - 1) > RATE_TOLERANCE

    @property
    def is_sound(self) -> bool:
        return not (self.lost or self.rate_is_off or self.cut_short)


def _list_in_manifest(manifest: Path, files: Sequence[Path], facts: dict[str, str]) -> None:
    if not manifest.exists() and set(manifest.parent.rglob("*.wav")) - set(files):
        log.warning("`train` reads only what %s lists: add the other recordings there.", manifest)
    add_to_manifest(manifest, [file.name for file in files], facts)


def _free_names(path: Path) -> Iterator[Path]:
    yield path
    numbered = (path.with_stem(f"{path.stem}-part{number}") for number in count(2))
    yield from (name for name in numbered if not name.exists())


def _gather(sampler: Sampler, seconds: float) -> str | None:
    """Returns what cut it short. Ctrl-C is the user's way to say that it is enough."""
    try:
        with closing(sampler.gather(seconds)) as times:
            steps = (now - before for before, now in pairwise(round(1000 * at) for at in times))
            for _ in track(steps, "Recording", round(1000 * seconds), lambda step: step):
                pass
    except KeyboardInterrupt:
        pass
    except DeviceError as error:
        return str(error)
    return None


def _chosen_axes(parts: list[Array], axes: Sequence[int] | None) -> list[Array]:
    width = parts[0].shape[1]
    if axes and max(axes) > width:
        log.warning("The device sends only %d values an instant: keeping them all.", width)
    elif axes:
        return [part[:, np.subtract(axes, 1)] for part in parts]
    if width > MAX_AXES:
        log.warning("`train` takes up to %d axes, not %d: choose with --axes.", MAX_AXES, width)
    return parts


def _check_options(
    path: Path, seconds: float, rate: int | None, rpm: float | None, axes: Sequence[int] | None
) -> None:
    if path.suffix.lower() != ".wav":
        raise InputError(f"{path}: a recording's name must end in .wav")
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise InputError(f"{path} exists, and a recording cannot be made twice; choose a new name")
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be above 0 and at most {MAX_SECONDS:,}")
    if not all(value is None or 0 < value < 1e7 for value in (rate, rpm)):
        raise InputError("--rate and --rpm must be above 0 and below 10,000,000")
    if axes is not None and not (0 < len(axes) <= MAX_AXES and min(axes) > 0):
        raise InputError(f"--axes takes up to {MAX_AXES} numbers from 1, such as 1,2,3")


def record(
    port: PathName,
    output: PathName,
    *,
    seconds: float = 10.0,
    label: str | None = None,
    group: str | None = None,
    rpm: float | None = None,
    rate: int | None = None,
    axes: Sequence[int] | None = None,
    baud: int = DEFAULT_BAUD,
    **layout: Any,
) -> Recorded:
    """Saves a sensor's samples as a WAV file, and starts another after each loss.

    With a `label`, `group` or `rpm`, the files are listed in the manifest.csv beside them.
    `port` may also be a FIFO, a file or "-"; `layout` takes the fields of Layout.
    """
    path = Path(output)
    _check_options(path, seconds, rate, rpm, axes)
    raw = Layout(**layout)
    is_raw = raw != Layout() or is_stream(port)
    if is_raw and rate is None:
        raise InputError("raw samples do not tell their rate: give it with --rate")
    given = {"label": label, "group": group, "rpm": rpm and f"{rpm:g}"}
    facts = {name: str(value) for name, value in given.items() if value}
    manifest = path.with_name("manifest.csv")
    if facts or raw.speed_column:
        read_for_editing(manifest)
    with ExitStack() as stack:
        line: Any = stack.enter_context(
            opened_stream(port) if is_stream(port) else SerialPort(port, baud)
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{path}: cannot be written: permission denied")
        sampler: Sampler = (
            RawSampler(line.read, raw, rate, axes)
            if rate and is_raw
            else find_sampler(line, rate, GREETING_SECONDS)
        )
        cut_short = _gather(sampler, seconds)
    take = sampler.take()
    if not take.parts:
        raise DeviceError(f"nothing was recorded: {cut_short or 'no sample came'}")
    usable = max(MIN_WINDOW, _SHORTEST_PART_SECONDS * take.rate)
    kept = [part for part in take.parts if len(part) >= usable] or [max(take.parts, key=len)]
    parts = _chosen_axes(kept, None if is_raw else axes)
    files = list(islice(_free_names(path), len(parts)))
    for file, part in zip(files, parts, strict=True):
        write_wav(file, part, take.rate)
    if take.rpm is not None:
        facts.setdefault("rpm", f"{take.rpm:g}")
    if facts:
        _list_in_manifest(manifest, files, facts)
    instants = sum(map(len, parts))
    return Recorded(
        files=list(map(str, files)),
        manifest=str(manifest) if facts else None,
        rate=take.rate,
        measured_rate=take.measured_rate and round(take.measured_rate, 1),
        axes=parts[0].shape[1],
        instants=instants,
        lost=take.lost,
        discarded=sum(map(len, take.parts)) - instants,
        cut_short=cut_short,
    )
