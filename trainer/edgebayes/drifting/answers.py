"""Alerts about a model's answers: class shares, confidence, statuses and unknown terms."""

from collections.abc import Iterator

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.blob.front_ends import Life
from edgebayes_runtime.blob.reference import as_shares
from edgebayes_runtime.counters import Counters
from edgebayes_runtime.results import BAD_INPUT, REASONS, UNFAMILIAR

from ..wording import rough_percent
from .chance import critical, matters, share_deviation
from .expectation import Expectation
from .findings import Alert

CLASS_FALSE_ALARMS = 0.005
_OTHER_FALSE_ALARMS = 0.0005  # for each of the other checks
_LEAST_CLASS_CHANGE = 0.15
_PROMISED_UNFAMILIAR = 0.02
_CAUSES = {
    "out_of_range": "values lie outside the training range",
    "poor_fit": "they fit no class",
    "all_missing": "they hold nothing usable",
    "not_finite": "samples are not finite",
    "flat": "the signal is flat",
    "clipped": "the signal is clipped",
    "too_short": "windows are too short",
    "no_speed": "the shaft stands, or its speed is not known",
    "too_fast": "the shaft turns too fast",
    "speed_unconfirmed": "the signal does not confirm the stated speed",
    "unexplained_lines": "something unknown strikes regularly",
    "new_speed": "the model did not learn the speed",
    "unknown_words": "the model knows none of their words",
    "too_long": "texts are too long",
}
_BAD_REASONS = ("all_missing", "not_finite", "flat", "clipped", "too_short", "no_speed", "too_fast")


def independent_answers(expected: Expectation, count: float) -> tuple[float, float]:
    """In the reference, and in `count` new ones."""
    usual = expected.reference.answers
    known = usual.count or expected.reference.features.count
    return expected.worth(known, usual.dependence), expected.discounted(count, usual.dependence)


def _deviations(expected: Expectation, usual: Array, seen: Array, count: float) -> Array:
    usual_count, seen_count = independent_answers(expected, count)
    return share_deviation(usual, usual_count, seen, seen_count)


def _class_shares(expected: Expectation, counters: Counters) -> Iterator[Alert]:
    if expected.class_shares is None or expected.class_bounds is None:
        return
    seen = as_shares(counters.classes)
    nearest = seen.clip(*expected.class_bounds)
    deviations = np.abs(_deviations(expected, nearest, seen, counters.classes.sum()))
    beyond_chance = deviations > critical(CLASS_FALSE_ALARMS, len(seen) - (len(seen) == 2))
    moved = beyond_chance & (np.abs(seen - nearest) > _LEAST_CLASS_CHANGE * nearest)
    source = "in the reference" if expected.reference.answers.count else "of the training labels"
    source = "by the model's priors" if expected.has_new_priors else source
    for index in sorted(np.flatnonzero(moved), key=lambda one: nearest[one] - seen[one]):
        label = str(expected.model.classes[index])
        usual, own = float(expected.class_shares[index]), float(seen[index])
        change = "rose" if own > usual else "fell"
        message = (
            f"The share of class {label!r} {change} to {rough_percent(own)} of the answers, from "
            f"{rough_percent(usual)} {source}."
        )
        yield Alert("class_share", label, message, usual, own)


def _lower_tail(expected: Expectation, allowed: Array, counts: Array) -> int | None:
    """The bin up to which the share has risen most beyond what is allowed, if that matters."""
    seen = as_shares(counts).cumsum()[:-1]
    deviations = _deviations(expected, allowed, seen, counts.sum()) * matters(allowed, seen)
    best = int(deviations.argmax())
    return best if deviations[best] > critical(2 * _OTHER_FALSE_ALARMS, len(seen)) else None


def _confidence(expected: Expectation, counters: Counters) -> Iterator[Alert]:
    usual = expected.reference.answers.confidence.cumsum()[:-1]
    limits = np.arange(1, len(usual) + 1) / len(counters.confidence)
    allowed = np.maximum(usual, expected.most_errors / (1 - limits)).clip(0, 1)  # by Markov
    if (at := _lower_tail(expected, allowed, counters.confidence)) is not None:
        seen = float(as_shares(counters.confidence)[: at + 1].sum())
        message = (
            f"Confidence has collapsed: {rough_percent(seen)} of the answers have a probability "
            f"below {limits[at]:.1f}, against {rough_percent(usual[at])} in the reference."
        )
        yield Alert("confidence", None, message, float(usual[at]), seen)


def _unknown_terms(expected: Expectation, counters: Counters) -> Iterator[Alert]:
    shares = expected.reference.answers.known_terms
    usual = shares.cumsum()[:-1]
    # The folds' models kept other terms than the finished one, which may know half a bin fewer.
    allowed = usual + shares[1:] / 2
    at = _lower_tail(expected, expected.at_most(allowed), counters.known_terms)
    if shares.any() and at is not None:
        seen = float(as_shares(counters.known_terms)[: at + 1].sum())
        message = (
            f"There is new vocabulary: in {rough_percent(seen)} of the texts the model knows less "
            f"than {(at + 1) / len(shares):.0%} of the terms, against {rough_percent(usual[at])} "
            "in the reference."
        )
        yield Alert("unknown_terms", None, message, float(usual[at]), seen)


def _chief_cause(expected: Expectation, counters: Counters, status: int) -> str:
    rises = as_shares(counters.reasons) - expected.reference.answers.reasons
    own = {
        name: rise
        for name, rise in zip(REASONS, rises, strict=False)
        if name and (name in _BAD_REASONS) == (status == BAD_INPUT)
    }
    name = max(own, key=own.__getitem__)
    return _CAUSES.get(name, name.replace("_", " "))


def _statuses(expected: Expectation, counters: Counters) -> Iterator[Alert]:
    answers, seen = expected.reference.answers, as_shares(counters.statuses)
    usual = answers.statuses if answers.count else np.full(len(seen), _PROMISED_UNFAMILIAR)
    allowed = expected.at_most(usual)
    deviations = _deviations(expected, allowed, seen, counters.statuses.sum())
    risen = (deviations > critical(2 * _OTHER_FALSE_ALARMS, 1)) & matters(allowed, seen)
    for status, kind, words in [
        (BAD_INPUT, "bad_input", "get no label"),
        (UNFAMILIAR, "unfamiliar", "are unfamiliar"),
    ]:
        if risen[status]:
            against = f"{rough_percent(usual[status])} " + (
                "in the reference" if answers.count else "at most"
            )
            message = (
                f"{rough_percent(seen[status])} of the inputs {words}, against {against}: mostly "
                f"because {_chief_cause(expected, counters, status)}."
            )
            yield Alert(kind, None, message, float(usual[status]), float(seen[status]))


def answer_alerts(expected: Expectation, counters: Counters, knows_shares: bool) -> Iterator[Alert]:
    yield from _statuses(expected, counters)
    if isinstance(expected.model.contents.front_end, Life):
        return  # the stages of a bearing's life are meant to follow each other
    if knows_shares:
        yield from _class_shares(expected, counters)
    if expected.reference.answers.count:
        yield from _confidence(expected, counters)
        yield from _unknown_terms(expected, counters)
