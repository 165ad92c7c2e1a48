"""Alerts about features: stuck, in other units, missing, or moved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.blob.reference import Watch, as_shares, levels_of, values_of
from edgebayes_runtime.counters import Counters

from ..wording import listed, rough_percent, rounded
from . import units
from .chance import critical, matters, mean_deviation, share_deviation
from .expectation import Expectation
from .findings import Alert, FeatureShares

_FALSE_ALARMS = 0.004
_LEAST_OCTAVES = 0.58  # a factor of 1.5
_OCTAVE_ROUNDING = _SHARE_ROUNDING = 0.03
_FEWEST_LEVELS, _SHORTEST_RUN = 8, 8
_SAME_SIGNS = 0.15  # of the values
_FAR = 0.4  # of the values have crossed an edge


@dataclass(frozen=True)
class Feature:
    """A watched feature, as it was and as it is."""

    expected: Expectation
    counters: Counters
    index: int  # of its watch

    @property
    def watch(self) -> Watch:
        return self.expected.reference.watches[self.index]

    @cached_property
    def name(self) -> str:
        contents = self.expected.model.contents
        names = contents.front_end.feature_names if contents.front_end else contents.feature_names
        return str(self.watch.feature + 1) if names is None else names[self.watch.feature]

    @property
    def title(self) -> str:
        model = self.expected.model
        is_named = model.sample_rate or model.contents.feature_names is not None
        name = repr(self.name) if is_named else self.name
        return f"{'Feature' if model.sample_rate else 'Column'} {name}"

    @property
    def categories(self) -> Sequence[str] | None:
        return self.expected.model.contents.categories.get(self.watch.feature)

    @property
    def usual(self) -> Array:
        return self.expected.reference.features.bins[self.index, : len(self.watch.steps) + 1]

    @property
    def counts(self) -> Array:
        return self.counters.bins[self.index, : len(self.watch.steps) + 1]

    @property
    def looks(self) -> int:
        return int(self.counts.sum() + self.counters.missing[self.index])

    @cached_property
    def seen(self) -> Array:
        return as_shares(self.counts)

    @property
    def levels(self) -> tuple[float, float]:
        """The usual mean level, and the one seen."""
        code = self.counters.level_sums[self.index] / max(self.counters.levelled[self.index], 1)
        seen = levels_of(code.clip(max=0xFFFF), np.array(self.watch.in_decibels))
        return float(self.expected.reference.features.levels[self.index]), float(seen)

    def worth(self, usual_share: float, seen_count: float) -> tuple[float, float]:
        """In independent inputs: a share of the reference's, and a count of new ones."""
        features = self.expected.reference.features
        dependence = features.dependences[self.index]
        inputs = self.counters.classes.sum()  # of which it may have had its turn in some
        seen = seen_count * min(
            self.expected.discounted(inputs, dependence) / max(self.looks, 1), 1
        )
        return self.expected.worth(features.count * usual_share, dependence), float(seen)

    @property
    def usually_present(self) -> float:
        return float(1 - self.expected.reference.features.missing[self.index])

    def compare(self, usual: Array, seen: Array) -> tuple[Array, Array]:
        """Of shares of its values: their deviations, and whether these matter."""
        leeway = self.expected.leeway(self.index) * np.sqrt((usual * (1 - usual)).clip(0))
        nearest = seen.clip(usual - leeway, usual + leeway)
        usual_count, seen_count = self.worth(self.usually_present, self.counts.sum())
        return share_deviation(nearest, usual_count, seen, seen_count), matters(nearest, seen)

    @cached_property
    def edge_names(self) -> list[str]:
        edges = self.watch.edges.tolist()
        spellings = ([rounded(edge, digits) for edge in edges] for digits in range(3, 10))
        return next(names for names in spellings if len(set(names)) == len(edges))

    @cached_property
    def bin_names(self) -> list[str]:
        if (categories := self.categories) is not None:
            starts = [0, *map(math.ceil, self.watch.edges), len(categories)]
            return [listed(list(map(repr, categories[a:b])), 3) for a, b in pairwise(starts)]
        if not (edges := self.edge_names):
            return ["any value"]
        between = [f"from {low} to {high}" for low, high in pairwise(edges)]
        return [f"below {edges[0]}", *between, f"above {edges[-1]}"]

    @property
    def shares(self) -> FeatureShares:
        return FeatureShares(self.name, self.bin_names, self.usual.tolist(), self.seen.tolist())


def _stuck(feature: Feature, limit: float) -> Alert | None:
    counters, count = feature.counters, feature.counts.sum()
    run, last = counters.runs[feature.index], values_of(counters.last)[feature.index]
    if run < min(count, _SHORTEST_RUN):
        return None
    own = int(feature.watch.bins(last))
    deviations, matter = feature.compare(feature.usual, feature.seen)
    is_whole = run >= count
    # A run at the end must explain most of a rise that matters, as sorting a file does not.
    explains = matter[own] and 2 * run >= count * (feature.seen - feature.usual)[own]
    if deviations[own] <= limit or not (is_whole or (explains and feature.categories is None)):
        return None
    value = rounded(float(last), 7)
    if feature.categories is not None and 0 <= last < len(feature.categories):
        value = repr(feature.categories[int(last)])
    extent = "all" if is_whole else f"the last {rough_percent(run / count)}"
    message = f"{feature.title} is stuck: {extent} of its values are {value}."
    return Alert(
        "stuck", feature.name, message, float(feature.usual[own]), float(feature.seen[own])
    )


def _keeps_signs(feature: Feature) -> bool:
    """Whether as many values as before can be negative."""
    edges = feature.watch.edges
    ends = [np.searchsorted(edges, 0, "left"), np.searchsorted(edges, 0, "right") + 1]
    usual, seen = (np.append(0, own.cumsum())[ends] for own in (feature.usual, feature.seen))
    return bool(max(usual[0] - seen[1], seen[0] - usual[1]) < _SAME_SIGNS)


def _other_units(feature: Feature, limit: float) -> Alert | None:
    """A factor moves the mean logarithm of the values by its own, however wide their bins are."""
    features, index = feature.expected.reference.features, feature.index
    share = feature.usually_present * features.levelled[index]
    counts = feature.worth(share, feature.counters.levelled[index])
    has_size = feature.categories is None and not feature.watch.in_decibels
    if not has_size or feature.expected.model.sample_rate or min(counts) < _FEWEST_LEVELS:
        return None
    (usual, seen), spread = feature.levels, float(features.spreads[index])
    beyond = abs(seen - usual) - feature.expected.leeway(index) * spread
    if beyond < _LEAST_OCTAVES or mean_deviation(beyond, spread, *counts) <= limit:
        return None
    error = spread * (1 / counts[0] + 1 / counts[1]) ** 0.5
    tolerance = 3 * error + _OCTAVE_ROUNDING + abs(seen - usual) - beyond
    known = units.known_factor(seen - usual, tolerance)
    temperature = None
    if np.abs((feature.seen - feature.usual).cumsum()).max() > _FAR and spread < 1:
        temperature = units.temperature_change(2**usual, 2**seen, tolerance + spread**2 / 2)
    if not (temperature or (_keeps_signs(feature) and (known or beyond > spread))):
        return None
    factor, pair = known or (2 ** abs(seen - usual), None)
    guesses = " or ".join(filter(None, [pair, temperature]))
    message = (
        f"{feature.title} is {units.times(factor, seen > usual, 3 if known else 2)} than in the "
        f"reference, typically {rounded(2**seen)} in size against {rounded(2**usual)}: has its "
        f"unit changed{f' ({guesses})' * bool(guesses)}?"
    )
    return Alert("units", feature.name, message, 2**usual, 2**seen)


def _missing(feature: Feature, limit: float) -> Alert | None:
    missing, looks = feature.counters.missing[feature.index], feature.looks
    usual, seen = 1 - feature.usually_present, np.array(missing / max(looks, 1))
    allowed = feature.expected.at_most(np.array(usual))
    usual_count, seen_count = feature.worth(1, looks)
    if share_deviation(allowed, usual_count, seen, seen_count) <= limit or not matters(
        allowed, seen
    ):
        return None
    what = "is missing" if feature.categories is None else "is missing, or an unknown category,"
    message = (
        f"{feature.title} {what} in {rough_percent(float(seen))} of the inputs, against "
        f"{rough_percent(usual)} in the reference."
    )
    return Alert("missing", feature.name, message, usual, float(seen))


def _moved(feature: Feature, limit: float) -> Alert | None:
    """By the share below each edge, or else by that of each bin."""
    if feature.categories is None and len(feature.usual) > 1:
        usual, seen = feature.usual.cumsum()[:-1], feature.seen.cumsum()[:-1]
        deviations, matter = feature.compare(usual, seen)
        at = int(np.abs(deviations * matter).argmax())
        if abs(deviations[at] * matter[at]) > limit:
            is_up = seen[at] < usual[at]
            before, now = (float(1 - own[at] if is_up else own[at]) for own in (usual, seen))
            is_wider = ((seen - usual) * matter * (1 if is_up else -1) > 0).any()
            change = "changed its spread" if is_wider else f"moved {'up' if is_up else 'down'}"
            message = (
                f"{feature.title} has {change}: {rough_percent(now)} of its values are "
                f"{'above' if is_up else 'below'} {feature.edge_names[at]}, against "
                f"{rough_percent(before)} in the reference."
            )
            return Alert("moved", feature.name, message, before, now)
    deviations, matter = feature.compare(feature.usual, feature.seen)
    at = int(np.abs(deviations * matter).argmax())
    if abs(deviations[at] * matter[at]) <= limit:
        return None
    before, now = float(feature.usual[at]), float(feature.seen[at])
    message = (
        f"{feature.title} has changed: {rough_percent(now)} of its values are "
        f"{feature.bin_names[at]}, against {rough_percent(before)} in the reference."
    )
    return Alert("moved", feature.name, message, before, now)


def _limit(features: Sequence[Feature]) -> float:
    tests = sum(2 * len(one.usual) + 1 if len(one.usual) > 2 else 3 for one in features)
    return critical(_FALSE_ALARMS, tests)


def any_differs(features: Sequence[Feature]) -> bool:
    """Beyond chance and rounding, if perhaps by too little to matter."""
    limit = _limit(features)
    for feature in features:
        usual, seen = feature.usual.cumsum()[:-1], feature.seen.cumsum()[:-1]
        deviations, _ = feature.compare(usual, seen)
        if ((np.abs(deviations) > limit) & (np.abs(seen - usual) > _SHARE_ROUNDING)).any():
            return True
    return False


def feature_alerts(features: Sequence[Feature]) -> Iterator[tuple[Feature, Alert]]:
    """Per feature, missing values and the most particular cause of any other change."""
    limit = _limit(features)
    for feature in features:
        found = [_missing(feature, limit)]
        lost_categories = found[0] and feature.categories is not None  # which explains the rest
        if feature.counts.any() and feature.usual.any() and not lost_categories:
            causes = (check(feature, limit) for check in (_stuck, _other_units, _moved))
            found.append(next(filter(None, causes), None))
        yield from ((feature, alert) for alert in found if alert)
