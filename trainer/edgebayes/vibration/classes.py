"""Trains a classifier on labelled recordings, by bands, by orders or by the simple recipe."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edgebayes_runtime import Array, InputError, blob
from edgebayes_runtime.blob.front_ends import Bands, FrontEnd
from edgebayes_runtime.blob.orders import FAULTS, Orders, columns
from edgebayes_runtime.rows import plain_name

from ..counting.cluster import Cluster
from ..data import Recording
from .band_model import IDEAL_BINS, BandFit, fit_band_model
from .fitted import Fitted, Trial, cross_validate
from .front_end import extract_features
from .holdout import BY_GROUP, NEVER_TESTED, assign_folds
from .noise import Noisy, noisy_copies
from .order_model import RECIPES, USUAL, Recipe, fit_order_model, healthy_class
from .simple_model import fit_simple_model

# A few specimens cannot tell recipes apart by less, so the usual one keeps the benefit of doubt.
_CLEARLY_BETTER = 0.1
_NOISE_MAY_COST = 0.03  # of held-out accuracy, where its regimes crowd out those of the data


class Labelled(NamedTuple):
    """The usable windows of all recordings."""

    labels: list[str]
    features: Array
    classes: Array
    folds: Array
    held_out_by: dict[str, str]  # per label
    usable: list[Array]  # which of each recording's windows these are

    @property
    def everything(self) -> Array:
        return np.ones(len(self.classes), bool)

    def share(self, flags: Array, label: str | None = None) -> float | None:
        """Of the windows that were held out."""
        chosen = self.folds != NEVER_TESTED
        if label is not None:
            chosen &= self.classes == self.labels.index(label)
        return float(flags[chosen].mean()) if chosen.any() else None

    def mean_recall(self, trial: Trial) -> float:
        recalls = [self.share(trial.right, label) for label in self.labels]
        return float(np.mean([recall for recall in recalls if recall is not None] or [0]))


class Outcome(NamedTuple):
    fitted: Fitted
    trial: Trial
    bins: int | None = None
    unlimited_accuracy: float | None = None
    feature_groups: tuple[str, ...] = ()


def read_labelled(
    recordings: Sequence[Recording], labels: list[str], front_end: FrontEnd, cluster: Cluster | None
) -> Labelled:
    found = extract_features(recordings, front_end, cluster=cluster)
    usable = [np.isfinite(own[:, 0]) for own in found]
    counts = [int(own.sum()) for own in usable]
    classes = np.repeat([labels.index(str(one.label)) for one in recordings], counts)
    for index, label in enumerate(labels):
        if index not in classes:
            raise InputError(f"class {label!r} has no usable window")
    features = np.concatenate(found)[np.concatenate(usable)]
    return Labelled(labels, features, classes, *assign_folds(recordings, counts), usable)


def train_bands(
    recordings: Sequence[Recording], data: Labelled, bands: Bands, budget: int, with_noise: bool
) -> Outcome:
    def fit(chosen: Array, size: int, noisy: Noisy | None) -> BandFit:
        copies = None if noisy is None else noisy.of(chosen)
        return fit_band_model(
            data.features[chosen], data.classes[chosen], data.labels, bands, size, copies
        )

    def trial_of(size: int, noisy: Noisy | None) -> Trial:
        return cross_validate(
            data.features,
            data.classes,
            data.folds,
            lambda chosen: fit(chosen, size, noisy).fitted,
            noisy,
        )

    noisy = noisy_copies(recordings, bands, data.usable) if with_noise else None
    final = fit(data.everything, budget, noisy)
    noisy = noisy if final.plan.with_noise else None
    trial = trial_of(budget, noisy)
    if noisy is not None and final.lost_regimes:
        quiet = trial_of(budget, None)
        if data.mean_recall(quiet) > data.mean_recall(trial) + _NOISE_MAY_COST:
            final, trial, noisy = fit(data.everything, budget, None), quiet, None
    unlimited = None
    if final.plan.bins < IDEAL_BINS:
        unlimited = data.share(trial_of(blob.MAX_BYTES, noisy).right)
    return Outcome(final.fitted, trial, final.plan.bins, unlimited)


def train_simple(data: Labelled, bands: Bands, budget: int) -> Outcome:
    def fit(chosen: Array) -> Fitted:
        return fit_simple_model(
            data.features[chosen], data.classes[chosen], data.labels, bands, budget
        )

    return Outcome(
        fit(data.everything), cross_validate(data.features, data.classes, data.folds, fit)
    )


def _can_choose(data: Labelled) -> bool:
    """Without a second specimen, a recipe wins by knowing the first by heart. That is a risk worth
    taking only for classes that combs cannot see."""
    healthy = healthy_class(data.labels)
    faults = [plain_name(label) for i, label in enumerate(data.labels) if i != healthy]
    stems = [fault.split("_")[0] for fault in FAULTS]
    is_bearing_alone = all(any(stem in fault for stem in stems) for fault in faults)
    return BY_GROUP in data.held_out_by.values() or not is_bearing_alone


def train_orders(data: Labelled, orders: Orders, budget: int) -> Outcome:
    def outcome_of(recipe: Recipe) -> Outcome:
        def fit(chosen: Array) -> Fitted:
            return fit_order_model(
                data.features[chosen], data.classes[chosen], data.labels, orders, budget, recipe
            )

        trial = cross_validate(data.features, data.classes, data.folds, fit)
        unconfirmed = data.features[:, columns("speed_confirmed")[0]] == 0
        trial = trial._replace(unfamiliar=trial.unfamiliar | unconfirmed)
        return Outcome(fit(data.everything), trial, feature_groups=recipe.groups)

    outcomes = [outcome_of(USUAL)]
    for recipe in RECIPES[1:] if _can_choose(data) else ():
        with suppress(InputError):  # over the budget
            outcomes.append(outcome_of(recipe))
    best = max(outcomes, key=lambda outcome: data.mean_recall(outcome.trial))
    gain = data.mean_recall(best.trial) - data.mean_recall(outcomes[0].trial)
    return best if gain > _CLEARLY_BETTER else outcomes[0]
