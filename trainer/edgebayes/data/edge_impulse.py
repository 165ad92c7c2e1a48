"""Edge Impulse's JSON: a payload of `interval_ms`, `sensors` and `values`. It is read whole."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from edgebayes_runtime import Array

from .formats import NoSamplesError, unreadable
from .reading import Reading
from .recording import Signals


@lru_cache(maxsize=1)
def _loaded(path: Path, changed: int) -> tuple[list[str], Array, float]:
    with unreadable(path, "Edge Impulse file"):
        document = json.loads(path.read_bytes())
        payload = document.get("payload", document) if isinstance(document, dict) else None
        if not isinstance(payload, dict) or "values" not in payload:
            raise NoSamplesError(
                f"{path}: JSON is read only as Edge Impulse's, with payload.values"
            )
        names = [str(sensor["name"]) for sensor in payload["sensors"]]
        values = np.array(payload["values"], float).reshape(len(payload["values"]), len(names))
        return names, values, float(payload["interval_ms"])


def _blocks(path: Path, size: int) -> Iterator[Array]:
    yield _loaded(path, path.stat().st_mtime_ns)[1]


def read_edge_impulse(path: Path, reading: Reading) -> list[Signals]:
    names, values, interval_ms = _loaded(path, path.stat().st_mtime_ns)
    rate = 1000 / interval_ms if interval_ms > 0 else None
    count = 1.0 if (values == values.round()).all() else None
    read = partial(_blocks, path.absolute())
    # The interval is rounded, such as to 0.0833.
    return [Signals(names, len(values), read, rate, count, is_rate_measured=rate is not None)]
