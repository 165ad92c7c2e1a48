"""Recordings as the inputs of a model."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.device.batch import Batch

from ..data import DataPath, open_recordings
from ..inputs import Answered, evenly_spread
from .windows import answered_windows, at_speed, check_fit, window_count, windows_of

log = logging.getLogger("edgebayes")

_WINDOWS_PER_BATCH = 32


def _reported(values: Array) -> list[Any]:
    """As JSON can hold them, and with no more digits than mean something."""
    if values.dtype == bool:
        return list(values.tolist())
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in values.tolist()]


class RecordingInputs:
    def __init__(
        self,
        model: Model,
        data: DataPath,
        label: str | None,
        rpm: float | None = None,
        **reading: Any,
    ) -> None:
        self._model = model
        found = open_recordings(data, label, model_rate=model.sample_rate, **reading)
        self.recordings = at_speed(found, rpm)
        rate = reading.get("rate")
        if rate and all(abs(one.rate - rate) > 0.5 for one in found):
            log.warning("%s states %d Hz, so --rate is not used.", found[0].path, found[0].rate)
        check_fit(self.recordings, model)

    def __len__(self) -> int:
        return sum(window_count(recording, self._model) for recording in self.recordings)

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        """Features always come with them, since the readings are among those."""
        model, front_end = self._model, self._model.contents.front_end
        for windows, results in answered_windows(
            self.recordings, model, probabilities=probabilities
        ):
            assert front_end is not None and results.features is not None
            places: dict[str, Sequence[Any]] = {
                "window": range(windows.first, windows.first + len(windows)),
                "start_s": np.round(windows.starts_s, 6).tolist(),
            }
            readings = front_end.readings(results.features)
            yield Answered(
                str(windows.recording.path),
                results,
                [windows.recording.label] * len(windows),
                places | {name: _reported(values) for name, values in readings.items()},
                windows,
            )

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        model = self._model
        seen, total = 0, len(self)
        for windows in chain.from_iterable(windows_of(one, model) for one in self.recordings):
            chosen = evenly_spread(seen, len(windows), total, limit)
            seen += len(windows)
            size = (
                _WINDOWS_PER_BATCH
                if len(chosen) == len(windows) and windows.age_s(0) is None
                else 1
            )
            # An order model's filters run on from window to window, which a batch must not.
            ending: Any = "flush" if windows.is_partial else None if model.window else "lost"
            for at in range(0, len(chosen), size):
                samples = np.concatenate(windows.samples[chosen[at : at + size]])
                place = f"{windows.recording.path}, window {windows.first + chosen[at]}"
                yield Batch(
                    samples, place, windows.recording.rpm, ending, windows.age_s(int(chosen[at]))
                )
