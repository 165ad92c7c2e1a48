"""A fitted model of windows, and what holding windows out teaches about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.blob.front_ends import FrontEnd
from edgebayes_runtime.results import ANSWER, UNFAMILIAR

from ..fitting.calibration import fit_temperature
from ..fitting.heavy_tails import MAX_COST_NATS
from ..progress import track
from .holdout import NEVER_TESTED
from .noise import Noisy

LEAST_RANGE_DB = 10.0
LEAST_NATS_PER_FEATURE = 0.5
_FAMILIAR_QUANTILE = 0.995  # for each of two tests, against a promise of 98% for both
_HEADROOM = 1.25


class Tolerances(NamedTuple):
    """What is learnt from held-out windows."""

    temperature: float
    range_db: float  # past the training range, before a feature is unfamiliar
    fit_nats: float  # above a regime's usual cost, before a window is
    # In regimes of added noise: what noisy copies need, and what recorded windows that land there.
    noisy_nats: float = 0.0
    stray_nats: float = 0.0


@dataclass(frozen=True)
class Fitted:
    contents: blob.Contents  # before tolerances: see export
    usual_costs: Array  # in nats, per column
    is_noisy: Array  # per column
    mere_noise_nats: Array  # per column: how much more noise with no machine in it costs, at least

    @classmethod
    def of(cls, contents: blob.Contents, features: Array, columns: Array) -> "Fitted":
        """`columns` says which regime each window of `features` was counted in."""
        count = len(contents.priors)
        fitted = cls(contents, np.zeros(count), np.zeros(count, bool), np.zeros(count))
        costs = -fitted.log_likelihoods(features)[np.arange(len(columns)), columns]
        return replace(fitted, usual_costs=np.bincount(columns, costs) / np.bincount(columns))

    def with_noise(self, is_noisy: Array, noise_alone: Array) -> "Fitted":
        costs = np.quantile(-self.log_likelihoods(noise_alone), 0.01, axis=0)
        return replace(self, is_noisy=is_noisy, mere_noise_nats=costs - self.usual_costs)

    @property
    def scored(self) -> Array:
        picks = self.contents.picks
        return np.arange(self.contents.feature_count) if picks is None else picks

    def export(self, tolerances: Tolerances, notes: dict[str, Any] | None = None) -> Model:
        contents, unit = self.contents, self.contents.nats_per_unit
        # Noisy copies should be familiar, but not at the price of noise with no machine in it.
        in_noise = np.minimum(self.mere_noise_nats, tolerances.noisy_nats)
        allowed = np.where(
            self.is_noisy, np.maximum(in_noise, tolerances.stray_nats), tolerances.fit_nats
        )
        margins = np.array([-tolerances.range_db, tolerances.range_db])
        finished = replace(
            contents,
            score_scale=blob.scale_for(unit / tolerances.temperature),
            limits=np.maximum(-np.ceil((self.usual_costs + allowed) / unit), blob.NO_LIMIT),
            blocks=[
                replace(one, familiar=one.familiar + margins)
                if isinstance(one, blob.GridBlock)
                else one
                for one in contents.blocks
            ],
            notes=notes or {},
        )
        return Model(blob.encode(finished))

    def log_likelihoods(self, features: Array) -> Array:
        """Windows by columns, as the C runtime scores them."""
        scores = Model(blob.encode(self.contents)).results(features, scores=True).scores
        assert scores is not None
        return scores * self.contents.nats_per_unit

    def excesses(self, features: Array) -> Array:
        """Per window, the nats that it costs in its best regime above what is usual there."""
        scores = self.log_likelihoods(features)
        return np.asarray(-scores.max(axis=1) - self.usual_costs[scores.argmax(axis=1)])

    def overshoots(self, features: Array) -> Array:
        """Per window, how far its worst feature lies beyond the training range."""
        grid = self.contents.blocks[0]
        if not isinstance(grid, blob.GridBlock):
            return np.zeros(len(features))
        rows, (lows, highs) = features[:, self.scored], grid.familiar.T
        return np.asarray(np.maximum(lows - rows, rows - highs).max(axis=1))


def empty_contents(
    front_end: FrontEnd, labels: Sequence[str], regimes: Sequence[int]
) -> blob.Contents:
    """With no tables yet, even priors and no limits. A cost of 255 is MAX_COST_NATS."""
    columns, scale = sum(regimes), blob.scale_for(MAX_COST_NATS / 255)
    no_limits = np.full(columns, blob.NO_LIMIT)
    count = len(front_end.feature_names)
    return blob.Contents(
        count, labels, regimes, scale, np.zeros(columns), no_limits, [], front_end=front_end
    )


def as_costs(nats: Array, contents: blob.Contents) -> Array:
    return np.minimum(np.round(nats / contents.nats_per_unit), 255)


def with_headroom(held_out: Sequence[Array]) -> float:
    """A little more than nearly all of these stay within."""
    values = np.concatenate([*held_out, [0.0]])
    return _HEADROOM * float(np.quantile(values, _FAMILIAR_QUANTILE, method="higher"))


class Trial(NamedTuple):
    """Every window once, before a model that has not seen it."""

    tolerances: Tolerances
    right: Array
    unfamiliar: Array
    answers: Array  # zeros for windows that are never held out


Fit = Callable[[Array], Fitted]  # on the windows that a mask selects


def _tolerances(
    folds: Sequence[tuple[Fitted, Array]],
    features: Array,
    classes: Array,
    noisy: Noisy | None,
) -> Tolerances:
    scored = len(folds[0][0].scored) if folds else features.shape[1]
    least_nats = LEAST_NATS_PER_FEATURE * scored
    if not folds:
        return Tolerances(1.0, LEAST_RANGE_DB, least_nats, least_nats)
    held_out, overshoots, excesses, strays, copies = [], [], [], [], []
    for model, unseen in folds:
        scores = model.log_likelihoods(features[unseen])
        best = scores.argmax(axis=1)
        held_out.append(model.contents.class_scores(scores))
        overshoots.append(model.overshoots(features[unseen]))
        excesses.append(model.excesses(features[unseen]))
        strays.append(excesses[-1] * model.is_noisy[best])
        if noisy is not None and model.is_noisy.any():
            copies.append(model.excesses(noisy.of(unseen).features))
    truths = np.concatenate([classes[unseen] for _, unseen in folds])
    return Tolerances(
        fit_temperature(np.concatenate(held_out), truths),
        max(with_headroom(overshoots), LEAST_RANGE_DB),
        max(with_headroom(excesses), least_nats),
        max(with_headroom(copies), least_nats),
        with_headroom(strays),
    )


def cross_validate(
    features: Array, classes: Array, folds: Array, fit: Fit, noisy: Noisy | None = None
) -> Trial:
    numbers = np.unique(folds[folds != NEVER_TESTED])
    models = [(fit(folds != n), folds == n) for n in track(numbers, "Holding out", len(numbers))]
    tolerances = _tolerances(models, features, classes, noisy)
    right, unfamiliar = np.zeros((2, len(classes)), bool)
    answers = np.zeros(len(classes), ANSWER)
    for model, unseen in models:
        results = model.export(tolerances).results(features[unseen])
        answers[unseen] = results.answers
        right[unseen] = results.class_index == classes[unseen]
        unfamiliar[unseen] = results.answers["status"] == UNFAMILIAR
    return Trial(tolerances, right, unfamiliar, answers)
