"""What each important feature tells the model. It is read off the runtime itself, by scoring rows
in which every other feature is missing, so it holds for every kind of likelihood."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.front_ends import Bands, Baseline, Life
from edgebayes_runtime.blob.orders import FAULTS, Orders
from edgebayes_runtime.explanation import feature_names, number_text
from edgebayes_runtime.texts import TextRows

from ..fitting.heavy_tails import MAX_COST_NATS
from ..wording import number
from .charts import BLUE, GREY, INK, PALETTE, Axis, Bar, Plot, class_colours, colours_of, stairs

_MOST_CARDS = 5
_MOST_RIDGES = 12
_MOST_BARS = 12
_MOST_VALUES = 10
_PROBES = 160
_PAIR_PROBES = 40
_HISTOGRAM_BINS = 32
_SKEWED = 10  # times the median, that the largest value is
_TAILS = 0.002  # of each class, which the axis leaves out
_LIFE_TITLES = {
    "age": ("Age", ""),
    "rpm": ("Speed", "rpm"),
    "rise": ("Rise of the vibration", "dB above its quietest"),
}
_ORDER_TITLES = {
    "strongest": "score of the strongest fault comb",
    **{fault: f"score of the {fault} comb" for fault in FAULTS},
    **{f"{fault}_lead": f"lead of the {fault} comb" for fault in FAULTS},
}


class Sample(NamedTuple):
    weights: Array
    classes: Array
    rows: Array
    texts: Sequence[Array] = ()

    @property
    def inputs(self) -> Any:
        return TextRows(self.rows, self.texts) if self.texts else self.rows


class ValueRow(NamedTuple):
    name: str
    share: float  # of the data
    parts: list[Bar]  # a class each


class Card(NamedTuple):
    """Of a numeric feature, a ridge per class; of one with few values, a row per value; of a
    pair, a map."""

    title: str
    legend: dict[str, str]
    ridges: Sequence[Plot] = ()
    values: Sequence[ValueRow] = ()
    more_values: int = 0
    map: Plot | None = None


def _title(model: Model, name: str) -> str:
    is_order = isinstance(model.contents.front_end, Orders)
    return _ORDER_TITLES.get(name, name).replace("_", " ") if is_order else name


def _gains(model: Model, features: Sequence[int], values: Array) -> Array:
    """Rows of `values` by classes, in units of score and up to a constant per row."""
    rows = np.full((len(values), model.feature_count), np.nan, np.float32)
    rows[:, features] = values
    inputs = TextRows(rows, [[""] * len(rows)] * model.text_count) if model.text_count else rows
    contents, scores = model.contents, model.results(inputs, scores=True).scores
    assert scores is not None
    return np.asarray(contents.class_scores(scores) - contents.class_scores(contents.priors))


def _densities(model: Model, feature: int, values: Array) -> Array:
    """Of a vibration model, each class's likelihood over its own peak. Calibration, which would
    flatten them all, is undone."""
    unit = max(model.contents.nats_per_unit, MAX_COST_NATS / 255)
    nats = _gains(model, [feature], values[:, None]) * unit
    return np.asarray(np.exp(nats - nats.max(axis=0)))


def _shares(model: Model, features: Sequence[int], values: Array) -> Array:
    """Each class's part of the summed likelihood, which is all that a table model keeps."""
    nats = _gains(model, features, values) * model.contents.nats_per_unit
    likelihoods = np.exp(nats - nats.max(axis=1, keepdims=True))
    return np.asarray(likelihoods / likelihoods.sum(axis=1, keepdims=True))


def _legend(model: Model, shares: Array, most: int = len(PALETTE)) -> tuple[Array, dict[str, str]]:
    """All classes if there are at most so many, or else the few that these shares move the most."""
    if len(model.classes) <= most:
        return np.arange(len(model.classes)), class_colours(model)
    shown = np.sort(np.argsort(-np.ptp(shares, axis=0), kind="stable")[: len(PALETTE)])
    return shown, colours_of(model.classes[shown].astype(str).tolist())


def _axis(model: Model, sample: Sample, feature: int, title: str = "") -> Axis:
    values, known = sample.rows[:, feature].astype(float), np.isfinite(sample.rows[:, feature])
    ends = [
        np.quantile(values[known & (sample.classes == own)], [_TAILS, 1 - _TAILS], method="nearest")
        for own in np.unique(sample.classes[known])
    ]
    if isinstance(model.contents.front_end, Baseline):  # the learnt peak must show
        ends.append(model.contents.blocks[0].familiar[feature])  # type: ignore[union-attr]
    return Axis.over(np.min(ends), np.max(ends), title, 5)


def _unit_if_skewed(values: Array, x: Axis) -> float | None:
    """The size of small values, if most would crowd at zero on this axis."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    is_skewed = len(sizes) and np.median(sizes) < max(-x.low, x.high) / _SKEWED
    return float(np.quantile(sizes, 0.05)) / 2 if is_skewed else None


def _logarithmic(x: Axis, unit: float) -> Axis:
    """For the arcsinh of values in this unit, which keeps zero and signs."""
    powers = np.arange(np.ceil(np.log10(unit)), np.log10(max(-x.low, x.high)))
    sizes = 10 ** powers[:: len(powers) // 5 + 1]
    sizes = np.append(sizes, 3 * sizes) if len(sizes) < 3 else sizes
    ticks = [
        (np.arcsinh(at / unit), number(at)) for at in (*-sizes, 0, *sizes) if x.low <= at <= x.high
    ]
    return Axis(
        np.arcsinh(x.low / unit), np.arcsinh(x.high / unit), "on a logarithmic scale", ticks
    )


def _ridges(model: Model, sample: Sample, feature: int, name: str) -> Card:
    front_end = model.contents.front_end
    is_level = isinstance(front_end, Bands) and feature < len(front_end.band_names)
    x = _axis(model, sample, feature, "dB" * is_level)
    values = sample.rows[:, feature].astype(float)
    grid = probes = np.linspace(x.low, x.high, _PROBES)
    if not model.sample_rate and (unit := _unit_if_skewed(values, x)):
        x, values = _logarithmic(x, unit), np.arcsinh(values / unit)
        grid = np.linspace(x.low, x.high, _PROBES)
        probes = unit * np.sinh(grid)
    shares = (
        _densities(model, feature, probes)
        if model.sample_rate
        else _shares(model, [feature], probes[:, None])
    )
    shown, legend = _legend(model, shares, _MOST_RIDGES)
    edges = np.linspace(x.low, x.high, _HISTOGRAM_BINS + 1)
    if (np.nan_to_num(values) % 1 == 0).all():  # or bins would hold unequally many whole numbers
        step = np.ceil(edges[1] - edges[0])
        edges = x.low - 0.5 + step * np.arange(_HISTOGRAM_BINS + 2)
    y = Axis(0, 1 if len(shown) == len(model.classes) else float(shares.max()))
    ridges = []
    for index, (label, colour) in zip(shown, legend.items(), strict=True):
        plot = Plot(x, y, label).band(grid, 0, shares[:, index], colour, 0.4)
        plot.line(grid, shares[:, index], colour)
        counts = np.histogram(values[sample.classes == index], edges)[0]
        if counts.any():
            plot.line(*stairs(edges, 0.95 * y.high * counts / counts.max()), INK, "thin")
        ridges.append(plot)
    return Card(_title(model, name), {}, ridges)


def _value_rows(model: Model, sample: Sample, feature: int, name: str) -> Card:
    known = np.isfinite(sample.rows[:, feature])
    values, places = np.unique(sample.rows[known, feature], return_inverse=True)
    common = np.bincount(places, sample.weights[known]) / sample.weights.sum()
    categories = model.contents.categories.get(feature)
    kept = np.argsort(-common, kind="stable")[:_MOST_VALUES] if categories else range(len(values))
    shares = _shares(model, [feature], values[kept, None])
    shown, legend = _legend(model, shares)
    rows = [
        ValueRow(
            categories[round(values[index])] if categories else number_text(values[index]),
            float(common[index]),
            [
                Bar(label, float(share), "", colour)
                for share, (label, colour) in zip(own[shown], legend.items(), strict=True)
            ],
        )
        for index, own in zip(kept, shares, strict=True)
    ]
    if len(shown) < len(model.classes):
        legend["other classes"] = GREY
    return Card(name, legend, values=rows, more_values=len(values) - len(rows))


def _pair_map(model: Model, sample: Sample, features: list[int], names: list[str]) -> Card:
    x, y = (_axis(model, sample, *own) for own in zip(features, names, strict=True))
    across, up = (np.linspace(one.low, one.high, _PAIR_PROBES + 1) for one in (x, y))
    columns, rows = np.indices((_PAIR_PROBES, _PAIR_PROBES)).reshape(2, -1)
    corners = np.array([across[columns], across[columns + 1], up[rows], up[rows + 1]])
    shares = _shares(model, features, corners.reshape(2, 2, -1).mean(axis=1).T)
    shown, legend = _legend(model, shares)
    plot, even = Plot(x, y, y.title), 1 / len(model.classes)
    for index, colour in zip(shown, legend.values(), strict=True):
        own = shares.argmax(axis=1) == index
        plot.boxes(list(corners[:, own]), 0.75 * (shares[own, index] - even) / (1 - even), colour)
    return Card(" with ".join(names), legend, map=plot)


def life_maps(model: Model, sample: Sample) -> list[Card]:
    """Per feature, a map of which remaining lives each of its values favours."""
    front_end, found = model.contents.front_end, []
    assert isinstance(front_end, Life)
    y = Axis.of_seconds(0, len(model.classes) * front_end.stage_s, "time left", 4)
    for feature in model.contents.input_features.tolist():
        if np.isfinite(sample.rows[:, feature]).any():
            name = front_end.feature_names[feature]
            x = _axis(model, sample, feature, _LIFE_TITLES[name][1])
            x = Axis.of_seconds(x.low, x.high, name) if name == "age" else x
            edges = np.linspace(x.low, x.high, _PAIR_PROBES + 1)
            shares = _shares(model, [feature], (edges[1:, None] + edges[:-1, None]) / 2)
            columns, stages = np.indices(shares.shape).reshape(2, -1)
            times = stages * front_end.stage_s
            corners = edges[columns], edges[columns + 1], times, times + front_end.stage_s
            strengths = (shares / shares.max(axis=1, keepdims=True)).ravel().round(1)
            plot = Plot(x, y, y.title).boxes(corners, strengths, BLUE)
            found.append(Card(_LIFE_TITLES[name][0], {}, map=plot))
    return found


def cards(model: Model, sample: Sample, ranked: Sequence[tuple[str, float]]) -> list[Card]:
    names, categories = feature_names(model.contents), model.contents.categories
    has_values = np.isfinite(sample.rows).sum(axis=0)
    indices = {names[i]: i for i in model.contents.input_features.tolist() if has_values[i]}
    found = []
    for name, _ in ranked:
        pair = [indices[one] for one in name.split(" x ") if one in indices]
        if name in indices:
            feature = indices[name]
            has_few_values = not model.sample_rate and (
                feature in categories or len(np.unique(sample.rows[:, feature])) <= _MOST_VALUES
            )
            found.append((_value_rows if has_few_values else _ridges)(model, sample, feature, name))
        elif len(pair) == 2 and not categories.keys() & pair:
            found.append(_pair_map(model, sample, pair, [names[index] for index in pair]))
        if len(found) == _MOST_CARDS:
            break
    return found


def weight_bars(model: Model, ranked: Sequence[tuple[str, float]]) -> list[Bar]:
    top = [(name, weight) for name, weight in ranked[:_MOST_BARS] if weight >= 0.005]
    return [Bar(_title(model, name), weight / top[0][1], f"{weight:.2f}") for name, weight in top]


def surprises(model: Model, rows: Array) -> list[tuple[str, float]]:
    """For a model of one class: each feature's mean cost in nats, above that of its likeliest
    value, in the regime that fits the row best. The dearest comes first."""
    contents, scores = model.contents, model.results(rows, scores=True).scores
    assert scores is not None
    regimes, names, found = scores.argmax(axis=1), feature_names(contents), []
    tables = contents.blocks[0].tables  # type: ignore[union-attr]
    for feature, table in zip(contents.input_features.tolist(), tables, strict=True):
        alone = np.where(np.arange(model.feature_count) == feature, rows, np.nan)
        own = model.results(alone, scores=True).scores
        assert own is not None
        costs = (contents.priors - own - table.min(axis=0))[np.arange(len(rows)), regimes]
        found.append((names[feature], float(costs.mean() * contents.nats_per_unit)))
    return sorted(found, key=lambda pair: -pair[1])
