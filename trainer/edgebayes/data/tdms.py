"""National Instruments' TDMS files, a segment at a time, through npTDMS."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array

from .arrays import with_clocks
from .formats import import_extra, unreadable
from .reading import Reading
from .recording import Signals, count_of


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    nptdms = import_extra("nptdms", path, "TDMS")
    with unreadable(path, "TDMS file"), nptdms.TdmsFile.open(path) as file:
        yield file


def _blocks(path: Path, group: str, name: str, size: int) -> Iterator[Array]:
    with _opened(path) as file:
        for chunk in file[group][name].data_chunks():
            values = chunk[:]
            if values.dtype.kind == "M":
                values = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            yield values[:, None]


def _rate(properties: dict[str, Any]) -> float | None:
    # LabVIEW writes an increment of 1 for an array that is no waveform.
    increment = float(properties.get("wf_increment", 1))
    return 1 / increment if 0 < increment != 1 else None


def read_tdms(path: Path, reading: Reading) -> list[Signals]:
    with _opened(path) as file:
        is_cut = file.file_status.incomplete_final_segment
        found = [
            Signals(
                [f"{group.name}/{channel.name}"],
                len(channel),
                partial(_blocks, path.absolute(), group.name, channel.name),
                _rate(channel.properties),
                count_of(channel.dtype),
                notices={"cut": "its last segment is cut off"} if is_cut else {},
            )
            for group in file.groups()
            for channel in group.channels()
            if len(channel) and channel.dtype.kind in "iufM"
        ]
    return with_clocks(found, reading)
