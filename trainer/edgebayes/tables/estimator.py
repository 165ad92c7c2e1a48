"""NaiveBayes, a scikit-learn estimator whose answers come from the C runtime."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from edgebayes_runtime import Array, Explanation, InputError, Model
from edgebayes_runtime.priors import Priors
from edgebayes_runtime.rows import Columns, as_columns, is_one_column

from ..counting.counts import Counts, class_indices
from ..fitting.budget import DEFAULT_BUDGET
from .counts import DENSE_CELLS_AT_ONCE
from .examples import Examples, checked_examples, checked_inputs, width_of
from .learning import Fit, KeepTerms, Settings
from .likelihoods import Choice
from .summary import ColumnSummary


def _check_declared(labels: Array, declared: Array) -> None:
    met = class_indices(labels)[0]
    if len(strangers := met[~np.isin(met, declared)]):
        raise InputError(f"y holds {strangers[0]}, which is not among the declared classes")


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes for tables of numbers and text, with missing values, as a blob for a device.

    Parameters
    ----------
    likelihood : str or dict
        For all numeric columns, or by column name or position, with "*" for the other numeric
        ones: "auto", "binned", "gaussian" (with ":robust", ":yeo-johnson" or ":box-cox"),
        "categorical", "bernoulli[:threshold]", "multinomial", "complement", "cyclic:period",
        "text" (with ":multinomial", ":bernoulli" or ":complement") or "ignore".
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
    keep_terms : list of str, path or None
        Words and phrases that a model of text keeps whatever the budget, or a file of them.

    Attributes
    ----------
    model_ : edgebayes_runtime.Model
    columns_ : list of ColumnSummary
        Each column's likelihood, or why it is ignored.
    counts_ : Counts
        Which can be saved, merged and added to.

    Examples
    --------
    >>> NaiveBayes().fit([[1.5, "pump"], [9.0, "fan"]], ["ok", "worn"]).predict([[8.0, "fan"]])
    array(['worn'], dtype='<U4')
    >>> NaiveBayes().fit(["win a prize", "see you at six"], ["spam", "ham"]).predict(["a prize!"])
    array(['spam'], dtype='<U4')
    """

    _fit: Fit | None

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
        keep_terms: KeepTerms = None,
    ) -> None:
        self.likelihood = likelihood
        self.alpha = alpha
        self.priors = priors
        self.prior_alpha = prior_alpha
        self.refine = refine
        self.pairs = pairs
        self.budget = budget
        self.keep_terms = keep_terms

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, classes: Any = None
    ) -> "NaiveBayes":
        """Rows that share a value of `groups` are held out together while refining. `classes` may
        list more than occur in `y`."""
        settings, examples = self._settings(), checked_examples(X, y, sample_weight, groups)
        counts = self._first_counts(examples, classes)
        self._adopt(counts, examples, counts.fit(settings, examples))
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "NaiveBayes":
        """Adds rows to the counts. The first call needs `classes` unless it has them all. The
        result is pure counting, since refinement needs rows; it is made when it is first used."""
        self._settings()
        examples = checked_examples(X, y, sample_weight)
        if not hasattr(self, "counts_"):
            counts = self._first_counts(examples, classes)
            counts.text_features(False)
            self._adopt(counts, examples, None)
            return self
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError("classes is not the same as on the first call to partial_fit")
        self._checked_like_training(examples.inputs)
        _check_declared(examples.labels, self.classes_)
        self.counts_.add_examples(examples)
        self._fit = None
        return self

    def _settings(self) -> Settings:
        return Settings(
            **{key: one for key, one in self.get_params().items() if key != "likelihood"}
        )

    def _first_counts(self, examples: Examples, classes: Any) -> Counts:
        counts = Counts(self.likelihood)
        if classes is not None:
            _check_declared(examples.labels, counts.declare(classes).classes)
        return counts.add_examples(examples)

    def _adopt(self, counts: Counts, examples: Examples, fit: Fit | None) -> None:
        self.counts_, self.classes_, self._fit = counts, counts.classes, fit
        self.n_features_in_ = width_of(examples.inputs)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if isinstance(examples.inputs, Columns) and examples.inputs.names is not None:
            self.feature_names_in_ = np.array(examples.inputs.names, object)

    @property
    def fit_(self) -> Fit:
        check_is_fitted(self)
        self._fit = self._fit or self.counts_.fit(self._settings())
        return self._fit

    @property
    def model_(self) -> Model:
        return self.fit_.model

    @property
    def columns_(self) -> list[ColumnSummary]:
        return self.fit_.columns

    def _checked_like_training(self, X: Any) -> Any:
        check_is_fitted(self)
        inputs = checked_inputs(X)
        is_table = isinstance(inputs, Columns)
        width = width_of(inputs)
        by_name = is_table and inputs.names is not None and hasattr(self, "feature_names_in_")
        if width != self.n_features_in_ and not by_name:
            raise InputError(
                f"X has {width} features, but NaiveBayes is expecting {self.n_features_in_} "
                "features as input"
            )
        return inputs

    def device_rows(self, X: Any) -> Any:
        """The rows as the device takes them."""
        if self.model_.text_count == 1 and is_one_column(X):
            return self.model_.rows(X)
        inputs = self._checked_like_training(X)
        if isinstance(inputs, np.ndarray) and self.model_.contents.categories:
            inputs = as_columns(inputs)  # so that numbers name categories, and are not their codes
        return self.model_.rows(inputs)

    def _in_parts(self, X: Any) -> Iterator[Any]:
        if self.model_.is_sparse:
            return iter([self._checked_like_training(X)])
        if not sparse.issparse(X):
            return iter([self.device_rows(X)])
        inputs = self._checked_like_training(X)
        step = DENSE_CELLS_AT_ONCE // inputs.shape[1]
        return (inputs[at : at + step].toarray() for at in range(0, inputs.shape[0], step))

    def predict(self, X: Any) -> Array:
        labels = np.concatenate([self.model_.predict(part) for part in self._in_parts(X)])
        if labels.dtype == self.classes_.dtype:
            return labels
        order = np.argsort(self.model_.classes)  # a blob has fewer types of label than NumPy has
        return np.asarray(self.classes_[order][np.searchsorted(self.model_.classes[order], labels)])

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
