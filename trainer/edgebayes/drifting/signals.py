"""Alerts about a signal: its gain, and its many features taken together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from edgebayes_runtime.blob.reference import as_shares

from ..wording import listed, rounded
from .chance import critical, mean_deviation
from .features import Feature, feature_alerts
from .findings import Alert

_FALSE_ALARMS = 0.005
_LEAST_GAIN_DB, _LEAST_MOVE_DB = 3.0, 2.0


def _usual_level(gauge: Feature) -> float:
    """Louder classes are no change of gain, so this is the level of the classes that were given."""
    levels = gauge.expected.reference.gauge_levels[gauge.index]
    return float(as_shares(gauge.counters.classes) @ levels)


def _gauges(features: Sequence[Feature]) -> list[Feature]:
    gauges = (one for one in features if one.index < len(one.expected.reference.gauge_levels))
    return [gauge for gauge in gauges if gauge.counts.any()]


def doubtful_gains(features: Sequence[Feature]) -> Iterator[str]:
    for gauge in _gauges(features):
        shift = gauge.levels[1] - _usual_level(gauge)
        if abs(shift) >= _LEAST_GAIN_DB and not _gain(gauge):
            yield (
                f"The signal's level ({gauge.name}) differs by {shift:+.1f} dB, but recordings "
                "vary too much, for so few, to tell that from chance."
            )


def _gain(gauge: Feature) -> Alert | None:
    expected, classes = gauge.expected, gauge.counters.classes
    reference = expected.reference
    usual = _usual_level(gauge)
    shift = gauge.levels[1] - usual
    dependence = reference.gauge_dependences[gauge.index]
    counts = (
        expected.worth(reference.features.count, dependence),
        expected.discounted(classes.sum(), dependence),
    )
    deviation = mean_deviation(abs(shift), reference.gauge_spreads[gauge.index], *counts)
    if abs(shift) < _LEAST_GAIN_DB or deviation <= critical(
        _FALSE_ALARMS, len(reference.gauge_levels)
    ):
        return None
    message = (
        f"The signal's level ({gauge.name}) is {abs(shift):.1f} dB "
        f"{'higher' if shift > 0 else 'lower'} than in the reference for the same classes, "
        f"{rounded(10 ** (shift / 20), 2)} times the amplitude: has the sensor's gain, unit or "
        "mounting changed?"
    )
    return Alert("gain", gauge.name, message, usual, usual + shift)


def _shift_db(feature: Feature) -> float:
    usual, seen = feature.levels
    return seen - usual


def _summed_up(moved: Sequence[tuple[Feature, Alert]], watched: int) -> Alert:
    def size(one: tuple[Feature, Alert]) -> float:
        feature, alert = one
        return (
            abs(_shift_db(feature)) if feature.watch.in_decibels else abs(alert.seen - alert.usual)
        )

    ranked = sorted(moved, key=size, reverse=True)
    first, alert = ranked[0]
    if len(ranked) == 1 and not first.watch.in_decibels:
        return alert
    names = [
        f"{one.name} by {_shift_db(one):+.1f} dB"
        if one.watch.in_decibels
        else f"{one.name} {'up' if (one.seen - one.usual).cumsum().sum() < 0 else 'down'}"
        for one, _ in ranked
    ]
    count = f"{len(ranked)} of {watched} watched features {'has' if len(ranked) == 1 else 'have'}"
    return replace(alert, message=f"{count} moved: {listed(names, 4)}.")


def signal_alerts(features: Sequence[Feature]) -> Iterator[Alert]:
    gains = [alert for gauge in _gauges(features) if (alert := _gain(gauge))]
    yield from gains
    explained = [0.0, *(alert.seen - alert.usual for alert in gains)]
    moved = []
    for feature, alert in feature_alerts(features):
        if alert.kind != "moved":
            yield alert
        elif not feature.watch.in_decibels or all(
            abs(_shift_db(feature) - shift) >= _LEAST_MOVE_DB for shift in explained
        ):
            moved.append((feature, alert))
    if moved:
        yield _summed_up(moved, len(features))
