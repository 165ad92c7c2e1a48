"""Recordings as the inputs of a model."""

from collections.abc import Iterator

import numpy as np

from edgebayes_runtime import Model
from edgebayes_runtime.device.batch import Batch

from ..data import DataPath, open_recordings
from ..inputs import Answered, evenly_spread
from .windows import Windows, check_fit, window_count, windows_of

_WINDOWS_PER_BATCH = 32


class RecordingInputs:
    def __init__(self, model: Model, data: DataPath, label: str | None) -> None:
        self._model = model
        self._recordings = open_recordings(data, label)
        check_fit(self._recordings, model)

    def __len__(self) -> int:
        return sum(window_count(recording, self._model) for recording in self._recordings)

    def _windows(self) -> Iterator[Windows]:
        for recording in self._recordings:
            yield from windows_of(recording, self._model)

    def answers(self, *, probabilities: bool = False, features: bool = False) -> Iterator[Answered]:
        model = self._model
        stream = model.stream(probabilities=probabilities, features=features)
        for windows in self._windows():
            numbers = np.arange(windows.first, windows.first + len(windows))
            starts = np.round(numbers * model.window / model.sample_rate, 6)
            yield Answered(
                str(windows.recording.path),
                windows.classify(stream),
                [windows.recording.label] * len(windows),
                {"window": numbers.tolist(), "start_s": starts.tolist()},
            )

    def device_batches(self, limit: int | None) -> Iterator[Batch]:
        seen, total = 0, len(self)
        for windows in self._windows():
            chosen = evenly_spread(seen, len(windows), total, limit)
            seen += len(windows)
            size = _WINDOWS_PER_BATCH if len(chosen) == len(windows) else 1
            for at in range(0, len(chosen), size):
                samples = np.concatenate(windows.samples[chosen[at : at + size]])
                place = f"{windows.recording.path}, window {windows.first + chosen[at]}"
                yield Batch(samples, place)
