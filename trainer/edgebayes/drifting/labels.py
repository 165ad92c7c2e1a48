"""What only labels can show: features that no longer tell the classes apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from edgebayes_runtime import Array

from .chance import critical, separation
from .features import Feature
from .findings import Alert

_FALSE_ALARMS = 0.005  # and far fewer, since half of the association must be gone too
_LEAST_USUAL = 0.01  # a correlation of 0.1
_LOST = 0.25  # of the square, so half of the correlation
_FEWEST_OF_A_CLASS, _LEAST_COVERED = 3, 0.9


def can_judge(true_shares: Array, class_counts: Array) -> bool:
    """With classes absent, a feature may rightly say nothing of the others."""
    present = class_counts >= _FEWEST_OF_A_CLASS
    return bool(present.sum() > 1 and true_shares[present].sum() >= _LEAST_COVERED)


def separation_alerts(features: Sequence[Feature], tables: Sequence[Array]) -> Iterator[Alert]:
    """`tables` count classes by bins, and are weighed to the reference's mix of classes."""
    for feature in features:
        reference, table = feature.expected.reference, tables[feature.index]
        mix, sizes = reference.answers.by_class[1], table.sum(axis=1)
        usual = float(reference.features.separations[feature.index])
        if usual < _LEAST_USUAL or not can_judge(mix, sizes):
            continue
        contingency, by_chance, _ = separation(table, mix)
        bins, classes = int((feature.usual > 0).sum()), int((mix > 0).sum())
        most, freedom = max(min(bins, classes) - 1, 1), max((bins - 1) * (classes - 1), 1)
        seen = max(contingency - by_chance, 0) / most
        # The root of a chi-square, whatever its mean, deviates by about 1.
        kept = sizes > 0
        count = (kept.sum() - 1) / (mix * (1 - mix) / np.maximum(sizes, 1))[kept].sum()
        dependence = reference.answers.dependence
        both = dependence / reference.features.count
        both += 1 / feature.expected.discounted(count, dependence)
        roots = np.sqrt(np.array([usual, seen]) * most / both + freedom / 2)
        if seen < _LOST * usual and roots[0] - roots[1] > critical(
            2 * _FALSE_ALARMS, len(features)
        ):
            message = (
                f"{feature.title} no longer separates the classes: its association with them "
                f"(Cramér's V) is {seen**0.5:.2f}, against {usual**0.5:.2f} in the reference."
            )
            yield Alert("separation", feature.name, message, usual**0.5, seen**0.5)
