"""Time responses in the Universal File Format's data sets 58 and 58b. pyuff reads them whole."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from edgebayes_runtime import Array, InputError

from .columns import Time, timed
from .formats import import_extra, unreadable
from .reading import Reading
from .recording import Signals

_FUNCTION = 58
_TIME_RESPONSE, _GENERAL = 1, 0  # types of function
_REAL = (2, 4)  # types of ordinate
_FREQUENCY = 18  # type of abscissa
_DIRECTIONS = ["", "X", "Y", "Z", "RX", "RY", "RZ"]


def _function(path: Path, index: int) -> tuple[Array, Array]:
    """Its times and its values."""
    with unreadable(path, "UFF file"):
        found = import_extra("pyuff", path, "UFF").UFF(str(path)).read_sets(index)
    count = found["num_pts"]
    if len(found["data"]) < count:
        raise InputError(f"{path}: the recording is cut off: {len(found['data']):,} of {count:,}")
    return np.asarray(found["x"][:count]), np.asarray(found["data"][:count])


def _blocks(path: Path, index: int, size: int) -> Iterator[Array]:
    yield _function(path, index)[1][:, None]


def _name(header: dict[str, Any]) -> str:
    direction = header["rsp_dir"]
    axis = "-+"[direction > 0] + _DIRECTIONS[abs(direction)] if 0 < abs(direction) < 7 else ""
    title = header["id1"].strip()
    return f"{header['rsp_node']}{axis}" if title.upper() in ("", "NONE") else title


def read_uff(path: Path, reading: Reading) -> list[Signals]:
    pyuff = import_extra("pyuff", path, "UFF")
    found = []
    with unreadable(path, "UFF file"):
        file = pyuff.UFF(str(path))
        for index in np.flatnonzero(file.get_set_types() == _FUNCTION).tolist():
            header = file.read_sets(index, header_only=True)
            is_over_time = header["func_type"] == _TIME_RESPONSE or (
                header["func_type"] == _GENERAL and header["abscissa_spec_data_type"] != _FREQUENCY
            )
            if not is_over_time or header["ord_data_type"] not in _REAL:
                continue
            read = partial(_blocks, path.absolute(), index)
            step = header["abscissa_inc"] if header["abscissa_spacing"] else 0
            signals = Signals([_name(header)], header["num_pts"], read, 1 / step if step else None)
            if not header["abscissa_spacing"]:
                time = Time("the abscissa", [0], [1], 1.0)
                clock = time.read([_function(path, index)[0][:, None]])
                signals = timed(signals, time, clock, reading)
            found.append(signals)
    return found
