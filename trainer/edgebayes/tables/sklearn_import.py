"""Carries a fitted scikit-learn naive Bayes model over into a blob."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import naive_bayes, preprocessing
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.blob.sparse import Sparse

from ..fitting.budget import DEFAULT_BUDGET, check_class_count, too_small, usable_bytes
from ..sparse.counts import Totals
from ..sparse.selection import SparseWeights, features_within, presence_weights, select
from .export import Frame, blob_labels, export
from .schema import notice
from .terms import Axis, Gaussian, Table, Term, Weights

# With no training data to ask, a row is unfamiliar only when it is absurdly far from its class.
_MISFIT_NATS, _MISFIT_NATS_PER_FEATURE, _MOST_MISFIT_NATS = 200.0, 20.0, 8000.0
_TEXT_STEPS = CountVectorizer, HashingVectorizer, TfidfTransformer

Scaling = tuple[Array, Array]  # (value - shifts) * scales


def _scaling_of(step: Any, width: int) -> Scaling:
    def given(values: Array | None, otherwise: float) -> Array:
        return np.full(width, otherwise) if values is None else np.asarray(values, float)

    if getattr(step, "clip", False):
        raise InputError(f"{type(step).__name__} with clip=True cannot be carried over")
    if type(step) is preprocessing.StandardScaler:
        return given(step.mean_ if step.with_mean else None, 0), 1 / given(step.scale_, 1)
    if type(step) is preprocessing.RobustScaler:
        return given(step.center_, 0), 1 / given(step.scale_, 1)
    if type(step) is preprocessing.MaxAbsScaler:
        return np.zeros(width), 1 / given(step.scale_, 1)
    if type(step) is preprocessing.MinMaxScaler:
        return -step.min_ / given(step.scale_, 1), given(step.scale_, 1)
    if isinstance(step, _TEXT_STEPS):
        raise InputError(
            f"{type(step).__name__} cannot be carried over, since a device cuts words by its own "
            "rules. Train on the same texts with NaiveBayes().fit(texts, labels); or import "
            "pipeline[-1] alone, and give it the rows of pipeline[:-1].transform(texts)"
        )
    raise InputError(
        f"{type(step).__name__} cannot be carried over; a pipeline may hold StandardScaler, "
        "MinMaxScaler, MaxAbsScaler and RobustScaler"
    )


def _steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    steps = (step for _, step in model.steps if step not in (None, "passthrough"))
    return [inner for step in steps for inner in _steps(step)]


def _finite(log_probabilities: Array) -> Array:
    if not np.isfinite(log_probabilities).all():
        raise InputError("alpha=0 left infinite log-probabilities, which cannot be carried over")
    return log_probabilities


def _gaussian(model: Any, scaling: Scaling) -> list[Term]:
    if not (model.var_ > 0).all():
        raise InputError("var_smoothing=0 left a variance of 0, which cannot be carried over")
    shifts, scales = scaling
    means, variances = model.theta_ / scales + shifts, model.var_ / scales**2
    terms: list[Term] = []
    for feature, (mean, variance) in enumerate(zip(means.T, variances.T, strict=True)):
        # A term that is the same for all classes could only drown the others in float32.
        is_useless = np.ptp(mean) == 0 and np.ptp(variance) == 0
        if (
            not is_useless
            and (np.abs(np.spacing(mean.astype(np.float32))) > 0.01 * np.sqrt(variance.max())).any()
        ):
            raise InputError(f"feature {feature} varies too little for float32; subtract an offset")
        terms.append(Gaussian(feature, mean, (not is_useless) / variance, -np.log(variance) / 2))
    return terms


def _counts(model: Any, scaling: Scaling) -> list[Term]:
    scores = _finite(model.feature_log_prob_).T
    changes = [blob.Transform("linear", *pair) for pair in zip(*scaling, strict=True)]
    is_scaled = any(change != blob.Transform() for change in changes)
    return [Weights(tuple(range(len(scores))), scores, np.zeros(0), tuple(changes * is_scaled))]


def _table(feature: int, kind: str, bins: blob.Bins, scores: Array) -> Table:
    positions = np.arange(len(bins), dtype=float)
    return Table((Axis(feature, kind, bins, positions, positions),), _finite(scores), 0.0)


def _edges_at(levels: Array, shift: float, scale: float, is_strict: bool) -> Array:
    """The least float32 values that are above these levels once scaled, or at them."""
    exact = levels / scale + shift
    edges = exact.astype(np.float32)
    # A value that is exactly at a level, as a mean or a minimum may be, stays there in float32.
    return np.nextafter(edges, np.float32(np.inf)) if is_strict else edges


def _log_absence(log_presence: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log1p(-np.exp(log_presence)))


def _bernoulli(model: Any, scaling: Scaling) -> list[Term]:
    threshold = np.array([0.5 if model.binarize is None else model.binarize])
    present = _finite(model.feature_log_prob_)
    scores = np.stack([_log_absence(present), present]).transpose(2, 0, 1)
    edges = (
        _edges_at(threshold, shift, scale, True) for shift, scale in zip(*scaling, strict=True)
    )
    return [
        _table(feature, "bernoulli", blob.Bins(edge, -np.inf, np.inf), scores[feature])
        for feature, edge in enumerate(edges)
    ]


def _categorical(model: Any, scaling: Scaling) -> list[Term]:
    """scikit-learn truncates a value to its category, and fails on one that it has not seen."""
    terms: list[Term] = []
    for feature, (shift, scale) in enumerate(zip(*scaling, strict=True)):
        scores = model.feature_log_prob_[feature].T
        edges = _edges_at(np.arange(len(scores) + 1.0), shift, scale, False)
        edges[0] = np.nextafter(np.float32(shift - 1 / scale), np.float32(np.inf))
        unseen = np.zeros((1, scores.shape[1]))
        rows = np.concatenate([unseen, scores, unseen])
        differs = (rows[1:] != rows[:-1]).any(axis=1)  # equal neighbours share a bin
        bins = blob.Bins(edges[differs], -np.inf, np.inf)
        terms.append(_table(feature, "binned", bins, rows[np.append(True, differs)]))
    return terms


_IMPORTERS: dict[type, Callable[[Any, Scaling], list[Term]]] = {
    naive_bayes.GaussianNB: _gaussian,
    naive_bayes.MultinomialNB: _counts,
    naive_bayes.ComplementNB: _counts,
    naive_bayes.BernoulliNB: _bernoulli,
    naive_bayes.CategoricalNB: _categorical,
}


def _priors(model: Any) -> Array:
    if type(model) is naive_bayes.GaussianNB:
        return np.asarray(model.class_prior_)
    if type(model) is naive_bayes.ComplementNB:  # which does not use its priors
        return np.ones(len(model.classes_))
    return np.asarray(np.exp(model.class_log_prior_))


def _selected(model: Any, scaling: Scaling, labels: list[Any], budget: int) -> Model:
    """A model of sparse features, with as many of the most informative ones as fit."""
    name, (shifts, scales) = type(model).__name__, scaling
    is_presence = type(model) is naive_bayes.BernoulliNB
    threshold = (0.5 if model.binarize is None else model.binarize) if is_presence else None
    if shifts.any() or (threshold and (threshold < 0 or (scales != 1).any())):
        raise InputError(
            f"{len(shifts):,} features need sparse input, in which 0 is absent; with this {name}'s "
            "scaler or threshold it is not"
        )
    counted = sparse.coo_array(model.feature_count_.T)
    totals = Totals(counted.row, counted.col, counted.data)
    chosen = select(totals, model.class_count_, is_presence, features_within(budget, labels))
    if len(chosen.numbers) < chosen.among:
        notice(
            f"kept {len(chosen.numbers):,} of the {name}'s {chosen.among:,} features, which hold "
            f"{chosen.information_kept:.0%} of its information, so its answers will differ; "
            "measure the result"
        )
    front_end = Sparse(len(shifts), chosen.numbers, threshold)
    scores = _finite(model.feature_log_prob_[:, chosen.numbers]).T
    if is_presence:
        weights = presence_weights(front_end, scores, _finite(_log_absence(scores)))
    else:
        scores = scores * scales[chosen.numbers, None]
        weights = SparseWeights.of(front_end, scores, np.zeros(len(labels)))
    return weights.model(_priors(model), labels)


def from_sklearn(fitted: Any, *, budget: int = DEFAULT_BUDGET) -> Model:
    """A model that answers as this GaussianNB, MultinomialNB, BernoulliNB, ComplementNB or
    CategoricalNB does, alone or behind scalers in a Pipeline. Of a multinomial, complement or
    Bernoulli model with over 16,384 features, it keeps the most informative, with a warning.

    >>> from_sklearn(GaussianNB().fit(X, y)).export("pump.ebb")
    """
    *scalers, model = steps = _steps(getattr(fitted, "best_estimator_", fitted))
    if type(model) not in _IMPORTERS:
        known = ", ".join(kind.__name__ for kind in _IMPORTERS)
        raise InputError(f"{type(model).__name__} cannot be carried over; these can: {known}")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"the {type(model).__name__} is not fitted") from None
    width, labels = model.n_features_in_, blob_labels(model.classes_)
    shifts, scales = np.zeros(width), np.ones(width)
    for own_shifts, own_scales in (_scaling_of(scaler, width) for scaler in scalers):
        shifts, scales = shifts + own_shifts / scales, scales * own_scales
    check_class_count(len(labels))
    if width > blob.MAX_FEATURES:
        if hasattr(model, "feature_count_"):
            return _selected(model, (shifts, scales), labels, budget)
        raise InputError(
            f"{width:,} features; a {type(model).__name__} may have {blob.MAX_FEATURES:,}, since "
            "it scores every one, zeros too"
        )

    names = getattr(steps[0], "feature_names_in_", None)
    frame = Frame(width, labels, None if names is None else names.tolist())
    terms = _IMPORTERS[type(model)](model, (shifts, scales))
    misfit = min(_MISFIT_NATS + _MISFIT_NATS_PER_FEATURE * width, _MOST_MISFIT_NATS)
    encoded = blob.encode(export(terms, _priors(model), frame, 16, misfit))
    if len(encoded) > usable_bytes(budget):
        raise too_small(budget, len(encoded), f"this {type(model).__name__}")
    return Model(encoded)
