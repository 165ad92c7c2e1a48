"""What a reference lets one expect of a model, whose priors may have changed since."""

from dataclasses import dataclass

import numpy as np

from edgebayes_runtime import Array, Model
from edgebayes_runtime.blob.reference import Reference

from .reference import priors_checksum

_LEAST_SHARE = 1e-4
_ODDS_OF_ANSWERS = 1.3


@dataclass(frozen=True)
class Expectation:
    """New priors state a new mix of classes. The reference holds too little to work out what that
    mix looks like, but enough to bound it."""

    model: Model
    reference: Reference
    class_shares: Array | None  # of the predictions
    class_bounds: tuple[Array, Array] | None
    has_new_priors: bool = False
    mix_change: float = 0.0  # the deviation of the classes' new weights
    most_weight: float = 1.0
    most_errors: float = 0.0  # as a share of the answers

    @classmethod
    def of(cls, model: Model, reference: Reference) -> "Expectation":
        rows = reference.answers.by_class
        is_known = reference.answers.count > 0 and len(rows) > 0
        if priors_checksum(model) != reference.priors_checksum:
            return cls._with_new_priors(model, reference, is_known)
        if not is_known and len(rows) > 1:  # answers are only roughly as common as the labels
            odds = np.outer([1 / _ODDS_OF_ANSWERS, _ODDS_OF_ANSWERS], rows[1])
            low, high = odds / (odds + 1 - rows[1])
            return cls(model, reference, rows[1], (low, high))
        if not is_known:
            return cls(model, reference, None, None)
        # Held out by specimen, answers are worse than the finished model's on those specimens.
        ends = rows[:2] if model.sample_rate else rows[:1]
        return cls(model, reference, rows[0], (ends.min(axis=0), ends.max(axis=0)))

    @classmethod
    def _with_new_priors(cls, model: Model, reference: Reference, is_known: bool) -> "Expectation":
        contents, rows = model.contents, reference.answers.by_class
        scores = contents.class_scores(contents.priors) * contents.nats_per_unit
        stated = np.exp(scores - scores.max())
        stated /= stated.sum()
        true = rows[:2][-1] if len(rows) else np.zeros(len(stated))
        weights = stated / np.maximum(true, _LEAST_SHARE)
        change = float(max(stated @ weights - 1, 0) ** 0.5)
        if not is_known or len(rows) < 3:
            return cls(model, reference, None, None, True, change, float(weights.max()), 1.0)
        # With the right priors a model errs no more than with the old ones, or than a constant.
        predicted, _, recalls = rows
        missed = stated * (1 - recalls)
        wrongly_given = np.maximum(predicted - true * recalls, 0) * weights.max()
        errors = np.minimum(missed + np.minimum(wrongly_given, missed.sum() - missed), stated)
        errors = np.minimum(errors, 1 - stated)
        bounds = (stated - errors, stated + errors)
        most_errors = float(min(missed.sum(), 1 - stated.max()))
        return cls(
            model, reference, stated, bounds, True, change, float(weights.max()), most_errors
        )

    def worth(self, count: float, dependence: float) -> float:
        """How many independent inputs these of the reference's stand for."""
        return count / dependence / min(1 + self.mix_change**2, 4)

    def discounted(self, count: float, dependence: float) -> float:
        """The same for new inputs, which lie closer together than those of a sample did."""
        thinning = max(self.reference.inputs / max(self.reference.features.count, 1), 1)
        return float(count / (1 + (dependence - 1) * thinning))

    def at_most(self, shares: Array) -> Array:
        """What the new mix can make of shares whose classes are not known."""
        return np.minimum(shares * self.most_weight, 1)

    def leeway(self, watch: int) -> float:
        """By how many of its own deviations the new mix can move any mean over a feature's bins."""
        bins = len(self.reference.watches[watch].steps) + 1
        most = max(min(bins, len(self.model.classes)) - 1, 1)
        explained = min(self.reference.features.separations[watch] * most, 1)
        return float(self.mix_change * explained**0.5)
