"""What the pass over recordings keeps of their sound: mean spectra, and readings over time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.orders import FAULTS, Orders, columns

from ..data import Recording
from ..inputs import Answered
from ..vibration.windows import Windows, as_floats
from ..wording import duration
from . import trends
from .spectra import Spectra
from .timeline import Timeline

_MOST_SPECIMENS = 24
_LIFE_STAGES = (0.25, 1, 8)  # that are left, at which spectra are told apart


class Listening:
    def __init__(self, model: Model, recordings: Sequence[Recording], strikes: Array) -> None:
        self._model = model
        self.timelines: dict[str | None, Timeline] = {}  # by specimen, if they say their age
        self.has_ages = all(one.elapsed_s is not None for one in recordings)
        self._follows_specimens = self.has_ages or isinstance(model.contents.front_end, Life)
        self._played_s: dict[str | None, float] = defaultdict(float)
        instants = sum(one.instants * model.sample_rate // one.rate for one in recordings)
        has_speed = isinstance(model.contents.front_end, Orders) or all(
            one.rpm for one in recordings
        )
        self.spectra = Spectra(model.sample_rate, instants, strikes, has_speed)

    def add(self, part: Answered, windows: Windows, truth: str | None, group: str | None) -> None:
        results, details, recording = part.results, part.details, windows.recording
        readings = {name: np.array(values, float) for name, values in details.items()}
        labels, statuses = trends.labels_of(results), results.status
        stated = np.full(len(windows), recording.rpm or 0.0)
        speeds = readings.get("rpm", stated)
        speeds = np.where(speeds > 0, speeds, stated)
        groups = np.where(labels == "", "", group or self._groups(part, windows, truth))
        samples = as_floats(windows.samples)
        self.spectra.add(samples, groups, speeds)

        specimen = recording.group if self._follows_specimens else None
        times = self._played_s[specimen] + np.arange(len(windows)) * windows.seconds
        self._played_s[specimen] += len(windows) * windows.seconds
        if self.has_ages:
            times = (recording.elapsed_s or 0) + windows.starts_s
        if specimen not in self.timelines and len(self.timelines) == _MOST_SPECIMENS:
            return
        timeline = self.timelines.setdefault(specimen, Timeline())
        trends.add_answers(timeline, times, labels, statuses)
        with np.errstate(all="ignore"):  # bad input has no level
            power = samples.var(axis=1, dtype=float).sum(axis=1)
            readings["level_db"] = np.where(labels == "", np.nan, 10 * np.log10(power))
        readings["rpm"] = np.where(speeds > 0, speeds, np.nan)
        readings |= {
            name: readings[own]
            for name, own in zip(trends.LIFE, Life.QUANTILES, strict=True)
            if own in readings
        }
        if recording.rul_s is not None:
            readings[trends.TRUE_LIFE] = recording.rul_s - windows.starts_s
        timeline.add(
            times, trends.READINGS, {n: readings[n] for n in trends.SHOWN if n in readings}
        )
        if isinstance(self._model.contents.front_end, Orders):
            assert results.features is not None
            combs = results.features[:, columns(*FAULTS)]
            timeline.add(times, trends.FAULT_COMBS, dict(zip(FAULTS, combs.T, strict=True)))

    def _groups(self, part: Answered, windows: Windows, truth: str | None) -> Array:
        """Whose spectra are averaged: those of one true class, or else of one kind of answer."""
        results, front_end = part.results, self._model.contents.front_end
        if isinstance(front_end, Life):
            left_s = np.nan_to_num(np.array(part.details["rul_s"], float))
            if windows.recording.rul_s is not None:
                left_s = windows.recording.rul_s - windows.starts_s
            stages = np.digitize(left_s / front_end.stage_s, _LIFE_STAGES)
            return np.asarray(np.take(life_groups(front_end)[::-1], stages))
        if truth is not None:
            return np.array(truth)
        return results.status if len(self._model.classes) == 1 else trends.labels_of(results)


def life_groups(front_end: Life) -> list[str]:
    """From the longest time left to the shortest."""
    times = [duration(stages * front_end.stage_s) for stages in _LIFE_STAGES]
    between = [f"{low} to {high} left" for low, high in pairwise(times)]
    return [f"under {times[0]} left", *between, f"over {times[-1]} left"][::-1]
