"""Draws a timeline: a lane per state, and a plot per reading."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, Results
from edgebayes_runtime.blob.orders import FAULTS

from .charts import BLUE, GREY, INK, Axis, Plot, colours_of
from .timeline import Series, Timeline

# A timeline's topics. TOTAL counts all answers, and the next two the states among them.
TOTAL, ANSWERS, TROUBLES = "total", "answers", "troubles"
READINGS = "readings"
# Each has a series per fault. A gateway prints the first, which faults can share by a harmonic.
FAULT_LINES, FAULT_COMBS = "Tallest line of each fault, dB", "Comb score of each fault"

LIFE = ("life_low_s", "life_s", "life_high_s")
TRUE_LIFE = "true_life_s"
TITLES = {
    "velocity_mm_s": "Velocity RMS, mm/s",
    "anomaly": "Anomaly: 0 is usual, 1 the limit",
    "level_db": "Level, dB RMS",
    "rise_db": "Rise over the baseline, dB",
    "evidence": "Evidence for an alarm, 0 to 1",
    "rpm": "Speed, rpm",
    "probability": "Probability of the answer",
}
SHOWN = (*TITLES, *LIFE, TRUE_LIFE)
_MOST_LANES = 12
_FEW_POINTS = 40


class Trend(NamedTuple):
    title: str
    lanes: list[Plot]
    plots: list[Plot]
    fault_plot: Plot | None  # among those
    legend: dict[str, str]  # for it
    hidden_lanes: int


def add_answers(timeline: Timeline, times: Array, labels: Array, statuses: Array) -> None:
    timeline.add(times, TOTAL, {TOTAL: np.ones(len(times))})
    timeline.add_states(times, ANSWERS, labels)
    timeline.add_states(times, TROUBLES, np.where(statuses == "ok", "", statuses))


def labels_of(results: Results) -> Array:
    return np.append(results.classes.astype(str), "")[results.class_index]


def _lane(name: str, own: Series, total: Series, x: Axis, step: float, colour: str) -> Plot:
    last_ends = total.times + max(step, min(total.spacing, (x.high - x.low) / 8))
    ends = np.where(total.gaps, last_ends, np.roll(total.times, -1))
    at = np.searchsorted(total.times, own.times)
    corners = own.times, ends[at], 0, 1
    return Plot(x, Axis(0, 1), name).boxes(corners, own.counts / total.counts[at], colour)


def _reading(plot: Plot, series: Series, colour: str) -> Plot:
    own = series.broken_at_gaps()
    plot.band(own.times, own.lows, own.highs, colour).line(own.times, own.means, colour)
    is_alone = series.gaps & np.append(True, series.gaps[:-1])
    shown = is_alone | (len(series.times) < _FEW_POINTS)
    return plot.dots(series.times[shown], series.means[shown], colour, "specks")


def _axis_for(name: str, *series: Series) -> Axis:
    """Wide enough that a steady reading looks steady."""
    values = np.concatenate([end for one in series for end in (one.lows, one.highs)])
    middle = np.median(values)
    spans = {
        "velocity_mm_s": [0, 1.3 * middle],
        "level_db": [middle - 5, middle + 5],
        "rise_db": [0, 10],
        FAULT_LINES: [0, 20],
        FAULT_COMBS: [0, 20],
        "rpm": [0.95 * middle, 1.05 * middle],
    }
    return Axis.around(np.append(values, spans.get(name, [0, 1])))


def life_plot(timeline: Timeline, x: Axis, title: str) -> Plot | None:
    readings = timeline.series(READINGS)
    if not readings.keys() >= set(LIFE):
        return None
    low, median, high = (readings[name] for name in LIFE)
    truth = readings.get(TRUE_LIFE)
    top = max(high.means.max(), truth.highs.max() if truth else 0)
    y = Axis.of_seconds(0, 1.05 * top, "time left", 3)
    plot = Plot(x, y, title, y.title).band(median.times, low.means, high.means, BLUE)
    plot.line(median.times, median.means, BLUE)
    return plot.line(truth.times, truth.means, INK, "dashed") if truth else plot


def trend(timeline: Timeline, x: Axis, title: str, colours: Mapping[str, str]) -> Trend:
    """`colours` holds the answers that get a lane."""
    lanes, hidden = [], 0
    if total := timeline.series(TOTAL).get(TOTAL):
        answers = {name: own for name, own in timeline.series(ANSWERS).items() if name in colours}
        commonest = sorted(answers, key=lambda name: -answers[name].counts.sum())[:_MOST_LANES]
        states = [(name, answers[name], colours[name]) for name in colours if name in commonest]
        troubles = sorted(timeline.series(TROUBLES).items())[:_MOST_LANES]
        states += [(name.replace("_", " "), own, GREY) for name, own in troubles]
        lanes = [_lane(name, own, total, x, timeline.step, colour) for name, own, colour in states]
        hidden = len(answers) - len(commonest)

    plots = [life] if (life := life_plot(timeline, x, "Remaining life")) else []
    fault_plot, legend = None, {}
    topic = FAULT_COMBS if timeline.series(FAULT_COMBS) else FAULT_LINES
    if lines := timeline.series(topic):
        is_coloured = len({colours.get(fault) for fault in FAULTS} - {None}) == len(FAULTS)
        legend = {name: (colours if is_coloured else colours_of(FAULTS))[name] for name in lines}
        fault_plot = Plot(x, _axis_for(topic, *lines.values()), topic)
        plots.append(fault_plot)
        for name, own in lines.items():
            _reading(fault_plot, own, legend[name])
    readings = timeline.series(READINGS)
    for name in filter(readings.__contains__, TITLES):
        plots.append(
            _reading(Plot(x, _axis_for(name, readings[name]), TITLES[name]), readings[name], INK)
        )
    return Trend(title, lanes, plots, fault_plot, legend, hidden)
