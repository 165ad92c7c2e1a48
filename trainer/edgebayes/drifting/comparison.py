"""Holds counters against a reference."""

from collections.abc import Iterator, Sequence

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.reference import Reference, as_shares
from edgebayes_runtime.counters import Counters

from ..wording import counted
from .answers import CLASS_FALSE_ALARMS, answer_alerts, independent_answers
from .chance import critical, share_deviation
from .expectation import Expectation
from .features import Feature, any_differs, feature_alerts
from .findings import KINDS, Alert, ClassShare, Drift
from .labels import separation_alerts
from .signals import doubtful_gains, signal_alerts
from .watching import scored_features

_LARGE_CHANGE = (0.5, 0.9)
_ROUNDING, _NEARLY_ALL = 0.01, 0.9
_BETTER = "`--reference DATA` or `edgebayes reference` takes a reference from data"


def _too_little(expected: Expectation, counters: Counters) -> str | None:
    if counters.inputs == 0:
        return "Nothing has been counted yet."
    usual_count, seen_count = independent_answers(expected, counters.statuses.sum())
    usual, seen = map(np.array, _LARGE_CHANGE)
    if share_deviation(usual, usual_count, seen, seen_count) > critical(CLASS_FALSE_ALARMS, 1):
        return None
    which, count, worth = "the data has", counters.inputs, seen_count
    if usual_count < seen_count:
        which, count, worth = "the reference has", expected.reference.inputs, usual_count
    alike = f", worth about {max(worth, 1):.0f} independent ones" * bool(worth < count / 1.5)
    return (
        f"There is too little data to tell: {which} {counted(count, 'input')}{alike}, "
        "so only a gross change can show."
    )


def _limits(expected: Expectation, counters: Counters) -> Iterator[str]:
    reference, scored = expected.reference, len(scored_features(expected.model))
    if not reference.answers.count:
        yield (
            "The model was made from counts, without rows, so class shares are checked roughly, "
            f"and confidence not at all: {_BETTER}."
        )
    elif expected.class_shares is None:
        yield f"The model had no room for its class shares, so they are not checked: {_BETTER}."
    if expected.has_new_priors:
        yield (
            "The model's priors have changed since its reference was taken, so what the new mix of "
            f"classes could explain is not reported: {_BETTER}."
        )
    if expected.model.sample_rate and expected.class_shares is not None:
        best = counters.classes.argmax()
        if as_shares(counters.classes)[best] > _NEARLY_ALL > 1.5 * expected.class_shares[best]:
            yield (
                f"Nearly all answers are {str(expected.model.classes[best])!r}. If that is how the "
                f"machine should be, {_BETTER} like this."
            )
    if len(counters.bins) < len(reference.watches):
        yield (
            f"The device has memory to count {len(counters.bins)} of the "
            f"{len(reference.watches)} features that the model watches."
        )
    elif len(reference.watches) < scored and not (expected.model.sample_rate and reference.watches):
        yield (
            f"The model watches {len(reference.watches)} of its {scored} features; on data, "
            "`--reference DATA` watches all."
        )


def _is_same(reference: Reference, counters: Counters, features: Sequence[Feature]) -> bool:
    """Within rounding, and within what sampling and taking turns can change."""

    def matches(feature: Feature) -> bool:
        seen = min(reference.features.count, max(feature.looks, 1))
        sampling = 4 * max(1 / seen - 1 / max(counters.classes.sum(), 1), 0) ** 0.5
        usual, level = feature.levels
        spread = reference.features.spreads[feature.index]
        return bool(
            np.abs(feature.seen - feature.usual).max() <= _ROUNDING + sampling / 2
            and (
                not feature.watch.in_decibels or abs(level - usual) <= _ROUNDING + sampling * spread
            )
        )

    return counters.inputs == reference.inputs and all(map(matches, features))


def compare(
    model: Model,
    reference: Reference,
    counters: Counters,
    tables: Sequence[Array] = (),
    more: Sequence[Alert] = (),
) -> Drift:
    """`tables` count true classes by bins for each watch, if there are labels."""
    expected = Expectation.of(model, reference)
    watched = min(len(counters.bins), len(reference.watches))
    features = [Feature(expected, counters, index) for index in range(watched)]
    if model.sample_rate:
        alerts = list(signal_alerts(features))
        settled = [] if alerts else features
    else:
        alerts = [alert for _, alert in feature_alerts(features)]
        alerted = {alert.subject for alert in alerts}
        settled = [feature for feature in features if feature.name not in alerted]
    # Values that have left their bins cannot be told apart in them, which is no news.
    if tables and len(reference.answers.by_class) > 1:
        alerts += separation_alerts(settled, tables)
    # A model whose answers were never seen may have favoured a class all along.
    knows_shares = reference.answers.count > 0 or any_differs(features)
    alerts += [*more, *answer_alerts(expected, counters, knows_shares)]

    too_little = _too_little(expected, counters)
    shares = () if expected.class_shares is None else expected.class_shares.tolist()
    classes = zip(
        map(str, model.classes), shares, as_shares(counters.classes).tolist(), strict=False
    )
    return Drift(
        counters.inputs,
        reference.inputs,
        sorted(alerts, key=lambda alert: KINDS.index(alert.kind)),
        [*filter(None, [too_little]), *doubtful_gains(features), *_limits(expected, counters)],
        too_little is None,
        _is_same(reference, counters, features),
        [ClassShare(*one) for one in classes],
        [feature.shares for feature in features],
    )
