"""Reads the lines that a gateway printed, however many, and finds the clips that it saved."""

import json
import logging
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import InputError
from edgebayes_runtime.blob.orders import FAULTS

from ..wording import duration
from . import trends
from .charts import INK, Axis, Plot
from .timeline import Timeline

log = logging.getLogger("edgebayes")

_LONGEST_LINE = 1 << 16
_OPENING_LINES = 50  # among which a log has an event; a journal adds notices
_LINES_AT_A_TIME = 4096
_MOST_ALARMS = 1000
_REPLAYED = 2.0  # seconds of signal per second of the clock, above which it was not live
_EARLIEST_S = 1.6e9  # in 2020; a board with no battery starts its clock long before
_BATCH_S = 60  # rows that all came within this time are told apart by their number


class Moment(NamedTuple):
    clock_s: float
    signal_s: float  # for a model of rows, their number


@dataclass
class Alarm:
    name: str
    raised: Moment
    clip: str | None
    ended: Moment | None = None


def _lines(path: Path) -> Iterator[dict[str, Any] | None]:
    """None for a line that is not the gateway's, or was cut short."""
    with path.open(encoding="utf-8", errors="replace") as file:
        while text := file.readline(_LONGEST_LINE):
            try:
                line = json.loads(text[text.index("{") :])
                yield line if line.keys() >= {"time", "event", "sample", "alarms"} else None
            except (ValueError, RecursionError):
                yield None


def is_log(path: Path) -> bool:
    return path.is_file() and any(islice(_lines(path), _OPENING_LINES))


def is_state(folder: Path) -> bool:
    return (folder / "state").is_file()


def clips_in(folder: Path) -> list[Path]:
    """The manifests of the clips in a state folder or its `clips`, from the oldest on."""
    folder = folder / "clips" if is_state(folder) else folder
    found = folder.glob("[0-9]" * 6 + "*-*.csv") if folder.resolve().name == "clips" else ()
    return sorted(path for path in found if path.with_suffix(".wav").is_file())


class GatewayLog:
    def __init__(self, path: Path, rate: int) -> None:
        self.path, self._rate = path, rate
        self.asset: str | None = None
        self.models: set[str] = set()  # their checksums
        self.events: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()  # "" is bad input
        self.unreadable = 0
        self.alarms: deque[Alarm] = deque(maxlen=_MOST_ALARMS)
        self.alarm_count = 0
        self.active: dict[str, Alarm] = {}
        self.latest: dict[str, Any] = {}  # of each key, the last value that was printed
        self._timelines = Timeline(), Timeline()  # by each of a Moment's two times
        self._earlier_samples = self._sample = self._printed_samples = 0
        self._first_sample: int | None = None
        lines = _lines(path)
        try:
            while chunk := list(islice(lines, _LINES_AT_A_TIME)):
                self.unreadable += chunk.count(None)
                self._add([line for line in chunk if line])
        except InputError:
            raise
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"{path}: not as a gateway writes its log ({error})") from None
        if self.unreadable:
            log.warning("Lines that are not the gateway's, or cut short: %d.", self.unreadable)

    def _follow(self, line: dict[str, Any]) -> Moment:
        if self.events and line.get("asset") != self.asset:
            raise InputError(
                f"{self.path}: has lines of both {self.asset} and {line.get('asset')}; a report is "
                "on one measuring point"
            )
        self.asset = line.get("asset")
        self.events[line["event"]] += 1
        if self._first_sample is None:
            self._first_sample = line["sample"] - line.get("length", 0)
        if line["sample"] < self._sample:  # it was started again
            self._earlier_samples += self._sample
        self._sample = line["sample"]
        self._printed_samples += line.get("length", 0)
        clock = datetime.fromisoformat(line["time"].replace("Z", "+00:00"))
        now = Moment(clock.timestamp(), self.signal_s if self._rate else self.events["row"])
        for name in self.active.keys() - line["alarms"]:
            self.active.pop(name).ended = now
        for name in line["alarms"]:
            if name not in self.active:
                self.active[name] = Alarm(str(name), now, line.get("clip"))
                self.alarms.append(self.active[name])
                self.alarm_count += 1
        if line.get("model"):
            self.models.add(line["model"])
        self.latest.update(line)
        return now

    def _add(self, lines: list[dict[str, Any]]) -> None:
        moments = np.array(list(map(self._follow, lines))).reshape(-1, 2)
        readings = {
            name: np.array([one.get(name) for one in lines], float) for name in trends.SHOWN
        }
        levels = [line.get("fault_db") or {} for line in lines]
        faults = {name: np.array([one.get(name) for one in levels], float) for name in FAULTS}
        windows = [index for index, line in enumerate(lines) if line.get("status")]
        labels = np.array([lines[index].get("label") or "" for index in windows], str)
        statuses = np.array([lines[index]["status"] for index in windows], str)
        self.labels.update(labels.tolist())
        for timeline, times in zip(self._timelines, moments.T, strict=True):
            timeline.add(times, trends.READINGS, readings)
            timeline.add(times, trends.FAULT_LINES, faults)
            trends.add_answers(timeline, times[windows], labels, statuses)

    @property
    def _samples(self) -> int:
        return self._earlier_samples + self._sample - (self._first_sample or 0)

    @property
    def signal_s(self) -> float:
        return self._samples / self._rate

    @property
    def clock_s(self) -> float:
        return self._timelines[0].last - self._timelines[0].first

    @property
    def is_clockless(self) -> bool:
        """Whether its clock is of no use: not set, or outrun by a replay."""
        if self._timelines[0].first < _EARLIEST_S:
            return True
        return self.signal_s > _REPLAYED * self.clock_s if self._rate else self.clock_s < _BATCH_S

    @property
    def has_every_window(self) -> bool:
        """--changes prints only a few, which say nothing about the rest."""
        return not self._rate or self._printed_samples > self._samples / 2

    def when(self, moment: Moment) -> str:
        if self.is_clockless:
            return (
                f"{duration(moment.signal_s)} into the signal"
                if self._rate
                else f"row {moment.signal_s:,}"
            )
        return f"{np.datetime64(int(moment.clock_s), 's')} UTC".replace("T", " ", 1)

    def span(self, alarm: Alarm) -> tuple[float, float]:
        """From its raising to its end, or to the log's."""
        end = (
            alarm.ended[self.is_clockless]
            if alarm.ended
            else self._timelines[self.is_clockless].last
        )
        return alarm.raised[self.is_clockless], end

    def trend(self, colours: dict[str, str]) -> trends.Trend:
        timeline = self._timelines[self.is_clockless]
        if not self.is_clockless:
            x = Axis.of_clock(timeline.first, timeline.last)
        elif self._rate:
            x = Axis.of_seconds(0, timeline.last, "signal heard")
        else:
            x = Axis.over(0, timeline.last, "row")
        lanes = []
        for name in dict.fromkeys(alarm.name for alarm in self.alarms):
            starts, ends = np.transpose([self.span(one) for one in self.alarms if one.name == name])
            corners = np.minimum(starts, ends - timeline.step), ends, 0, 1
            lane = Plot(x, Axis(0, 1), f"alarm: {name}")
            lanes.append(lane.boxes(corners, np.ones(1), INK))
        own = trends.trend(timeline, x, "", colours)
        return own._replace(lanes=lanes + own.lanes * self.has_every_window)

    def clips(self) -> list[Path]:
        """The log names them as the gateway saw them, and they may since have been copied."""
        named = [Path(str(alarm.clip)) for alarm in self.alarms if alarm.clip]
        beside = self.path.parent
        for clip in named[-1:]:
            tails = [beside.joinpath(*clip.parts[-count:-1]) for count in (2, 3)]
            for folder in (beside / clip.parent, *tails, clip.parent):
                found = {path.stem: path for path in clips_in(folder)}
                if clip.stem in found:
                    return [found[one.stem] for one in named if one.stem in found]
        return []
