"""NaiveBayes, a scikit-learn estimator whose answers come from the C runtime."""

import os
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from edgebayes_runtime import Array, Explanation, InputError, Model, blob
from edgebayes_runtime.priors import Priors
from edgebayes_runtime.rows import Columns, as_columns

from ..fitting.budget import DEFAULT_BUDGET
from .counts import DENSE_CELLS_AT_ONCE, Counts
from .export import blob_labels
from .fitting import Fit, Settings, fit_model
from .likelihoods import Choice
from .refinement import Rows
from .schema import Schema
from .summary import summarise_columns, warn_of_non_normal


def _checked(inputs: Any) -> Any:
    """A sparse matrix, an array, or columns."""
    is_records = isinstance(inputs, list) and inputs and hasattr(inputs[0], "keys")
    if is_records or hasattr(inputs, "columns") or type(inputs) in (Columns, dict):
        table = as_columns(inputs)
        if not table.arrays or not len(table.arrays[0]):
            raise InputError("the table is empty")
        return table
    if isinstance(inputs, list | tuple) and np.asarray(inputs).dtype.kind in "US":
        inputs = np.array(inputs, object)
    return check_array(inputs, accept_sparse="csr", dtype=None, ensure_all_finite=False)


def _checked_labels(labels: Any) -> Array:
    if labels is None:
        raise InputError("NaiveBayes requires y to be passed, but the target y is None")
    labels = column_or_1d(labels, warn=True)
    if labels.dtype == object and any(label is None for label in labels):
        raise InputError("y has missing labels")
    if labels.dtype.kind not in "biu":
        check_classification_targets(labels)
    return np.asarray(labels)


def _class_indices(labels: Array) -> tuple[Array, Array]:
    if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < 1 << 16:
        is_used = np.bincount(labels.astype(np.intp)) > 0  # much quicker than sorting
        return np.flatnonzero(is_used).astype(labels.dtype), (is_used.cumsum() - 1)[labels]
    return np.unique(labels, return_inverse=True)


def _checked_weights(sample_weight: Any, count: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape not in ((), (count,)):
        raise InputError(f"sample_weight has shape {weights.shape}, for {count} rows")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample weights must be finite, not negative, and not all zero")
    return np.array(np.broadcast_to(weights, count))


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes for tables of numbers and text, with missing values, as a blob for a device.

    Parameters
    ----------
    likelihood : str or dict
        For all numeric columns, or by column name or position, with "*" for the other numeric
        ones: "auto", "binned", "gaussian" (with ":robust", ":yeo-johnson" or ":box-cox"),
        "categorical", "bernoulli[:threshold]", "multinomial", "complement", "cyclic:period" or
        "ignore".
    alpha : float
        Added to every count.
    priors : sequence, dict or None
        The share of each class, if not that in the training data.
    prior_alpha : float
        Added to each class's count, which smooths the priors.
    refine : bool
        Refine and calibrate the tables by cross-validation. False is pure counting.
    pairs : bool
        Let refinement add tables over two columns.
    budget : int
        The most bytes of the blob.

    Attributes
    ----------
    model_ : edgebayes_runtime.Model
    columns_ : list of ColumnSummary
        Each column's likelihood, or why it is ignored.

    Examples
    --------
    >>> NaiveBayes().fit([[1.5, "pump"], [9.0, "fan"]], ["ok", "worn"]).predict([[8.0, "fan"]])
    array(['worn'], dtype='<U4')
    """

    def __init__(
        self,
        likelihood: Choice = "auto",
        *,
        alpha: float = 1.0,
        priors: Priors | None = None,
        prior_alpha: float = 0.0,
        refine: bool = True,
        pairs: bool = True,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        self.likelihood = likelihood
        self.alpha = alpha
        self.priors = priors
        self.prior_alpha = prior_alpha
        self.refine = refine
        self.pairs = pairs
        self.budget = budget

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, classes: Any = None
    ) -> "NaiveBayes":
        """Rows that share a value of `groups` are held out together while refining. `classes` may
        list more than occur in `y`."""
        return self._learn(
            X, y, sample_weight, None, classes=classes, groups=groups, may_refine=True
        )

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "NaiveBayes":
        """Adds rows to the counts. The first call needs `classes` unless it has them all. The
        result is pure counting, since refinement needs every row."""
        counts = getattr(self, "counts_", None)
        if counts is None:
            return self._learn(X, y, sample_weight, None, classes=classes)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError("classes is not the same as on the first call to partial_fit")
        return self._learn(X, y, sample_weight, deepcopy(counts), classes=self.classes_)

    def _learn(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        counts: Counts | None,
        *,
        classes: Any = None,
        groups: Any = None,
        may_refine: bool = False,
    ) -> "NaiveBayes":
        parameters = self.get_params()
        likelihood = parameters.pop("likelihood")
        settings = Settings(**parameters)
        inputs = _checked(X) if counts is None else self._checked_like_training(X)
        known, indices = _class_indices(_checked_labels(y))
        if classes is not None:
            declared = np.unique(classes)
            if not np.isin(known, declared).all():
                stranger = known[~np.isin(known, declared)][0]
                raise InputError(f"y holds {stranger}, which is not among the declared classes")
            known, indices = declared, np.searchsorted(declared, known)[indices]
        if len(known) > blob.MAX_COLUMNS:
            raise InputError(f"{len(known):,} classes; a model holds at most {blob.MAX_COLUMNS:,}")

        counts = counts or Counts.empty(Schema.infer(inputs, likelihood), len(known))
        values = counts.schema.encode(inputs)
        if groups is not None:
            groups = np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
        if {len(indices), len(indices if groups is None else groups)} != {values.shape[0]}:
            raise InputError(f"inconsistent numbers of samples: X has {values.shape[0]} rows")
        weights = _checked_weights(sample_weight, len(indices))
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            values, indices, weights = values[kept], indices[kept], weights[kept]
            groups = None if groups is None else groups[kept]

        if weights is not None and may_refine and self.refine:
            weights = weights / min(weights.mean(), 1)  # shares of 1 would drown in alpha

        counts = counts.with_room_for(values).plus(values, indices, weights)
        rows = Rows(values, indices, np.ones(len(indices)) if weights is None else weights)
        fit = fit_model(counts, blob_labels(known), settings, rows if may_refine else None, groups)
        self._adopt(counts, known, fit)
        warn_of_non_normal(self.columns_)
        return self

    def _adopt(self, counts: Counts, classes: Array, fit: Fit) -> None:
        self.counts_, self.classes_, self.fit_ = counts, classes, fit
        self.model_: Model = fit.model
        self.columns_ = summarise_columns(counts, fit)
        self.n_features_in_ = len(counts.schema.columns)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if counts.schema.is_named:
            self.feature_names_in_ = np.array([one.name for one in counts.schema.columns], object)

    def _checked_like_training(self, X: Any) -> Any:
        check_is_fitted(self)
        inputs = _checked(X)
        is_table = isinstance(inputs, Columns)
        width = len(inputs.arrays) if is_table else inputs.shape[1]
        by_name = is_table and inputs.names is not None and hasattr(self, "feature_names_in_")
        if width != self.n_features_in_ and not by_name:
            raise InputError(
                f"X has {width} features, but NaiveBayes is expecting {self.n_features_in_} "
                "features as input"
            )
        return inputs

    def device_rows(self, X: Any) -> Array:
        """The rows as the device takes them."""
        inputs = self._checked_like_training(X)
        if isinstance(inputs, np.ndarray) and self.model_.contents.categories:
            inputs = as_columns(inputs)  # so that numbers name categories, and are not their codes
        return self.model_.rows(inputs)

    def _in_parts(self, X: Any) -> Iterator[Array]:
        if not sparse.issparse(X):
            return iter([self.device_rows(X)])
        inputs = self._checked_like_training(X)
        step = DENSE_CELLS_AT_ONCE // inputs.shape[1]
        return (inputs[at : at + step].toarray() for at in range(0, inputs.shape[0], step))

    def predict(self, X: Any) -> Array:
        parts = [self.model_.results(part).class_index for part in self._in_parts(X)]
        indices, likeliest = np.concatenate(parts), self.model_.contents.class_priors.argmax()
        return np.asarray(self.classes_[np.where(indices < 0, likeliest, indices)])

    def predict_proba(self, X: Any) -> Array:
        parts = [self.model_.predict_proba(part) for part in self._in_parts(X)]
        probabilities = np.concatenate(parts, dtype=float)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def explain(self, row: Any) -> Explanation:
        """The prior's and each column's part in one row's answer."""
        check_is_fitted(self)
        return self.model_.explain(row)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Saves the blob."""
        check_is_fitted(self)
        self.model_.export(path)
