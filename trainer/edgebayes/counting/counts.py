"""Counts: all that pure counting needs to know of any amount of data."""

import os
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, InputError, Model
from edgebayes_runtime.counting import Labels
from edgebayes_runtime.rows import as_columns, distinct_cells

from ..fitting.budget import check_class_count
from ..fitting.cells import summed
from ..sparse.counts import SparseCounts, sparse_likelihood
from ..tables.counts import DENSE_CELLS_AT_ONCE, Heading, TableCounts, check_width
from ..tables.examples import Examples, checked_examples
from ..tables.likelihoods import Choice, Likelihood
from ..vibration.counts import WindowCounts

if TYPE_CHECKING:
    from ..tables.learning import Fit, Settings

Features = TableCounts | SparseCounts | WindowCounts


def class_indices(labels: Array) -> tuple[Array, Array]:
    """The different labels in order, and each row's among them."""
    if labels.dtype.kind in "iu" and len(labels) and labels.min() >= 0 and labels.max() < 1 << 16:
        is_used = np.bincount(labels.astype(np.intp)) > 0  # much quicker than sorting
        return np.flatnonzero(is_used).astype(labels.dtype), (is_used.cumsum() - 1)[labels]
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    met, places = distinct_cells(labels)  # objects sort slowly
    classes, order = np.unique(np.array(met, object), return_inverse=True)
    return classes, order[places]


def _comparable(first: Array, second: Array) -> tuple[Array, Array]:
    """Numbers become text if the other classes are."""
    if not len(first):
        return second[:0], second
    if (first.dtype.kind in "OUS") == (second.dtype.kind in "OUS"):
        return first, second
    return first.astype(str), second.astype(str)


class Counts:
    """What was counted of a table, of sparse features or of recordings. They hold no rows, and are
    the same however the data was divided.

    >>> counts = Counts().add(X_monday, y_monday) + Counts.load("earlier.ebc")
    >>> counts.save("all.ebc")
    >>> counts.model().export("pump.ebb")

    `likelihood` is that of NaiveBayes.
    """

    def __init__(self, likelihood: Choice = "auto") -> None:
        self.likelihood = likelihood
        self.classes: Array = np.zeros(0)
        self.class_rows: Array = np.zeros(0)
        self.class_weights: Array = np.zeros(0)
        self.features: Features | None = None
        self.read_with: dict[str, str] = {}  # a file's columns of labels, weights and groups

    @property
    def rows(self) -> int:
        """Or windows."""
        return int(self.class_rows.sum())

    @property
    def rows_by_class(self) -> dict[str, int]:
        return dict(zip(map(str, self.classes), map(int, self.class_rows), strict=True))

    @property
    def kind(self) -> str | None:
        """Of data: "table", "sparse" or "recordings". None while nothing is counted."""
        return None if self.features is None else self.features.KIND

    def __repr__(self) -> str:
        return f"<Counts of {self.rows:,} rows in {len(self.classes):,} classes>"

    def add(self, X: Any, y: Any, sample_weight: Any = None) -> "Counts":
        """Counts more rows, in place. They may bring new classes and categories."""
        self.add_examples(checked_examples(X, y, sample_weight))
        return self

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        return deepcopy(self).merge(other)

    def merge(self, other: "Counts") -> "Counts":
        """Adds counts that were made elsewhere, in place."""
        if other.features is None:
            return self
        if self.kind not in (None, other.kind):
            raise InputError(f"counts of {other.kind} data cannot join counts of {self.kind} data")
        both = self._with_classes(other.classes)
        theirs = other._with_classes(both.classes)
        assert theirs.features is not None
        if both.features is None:
            both.features = deepcopy(theirs.features)
        else:
            both.features = both.features.plus(theirs.features)  # type: ignore[arg-type]
        both.read_with = self.read_with or other.read_with
        return self._become(both, theirs.class_rows, theirs.class_weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        from .storage import save

        self.text_features(False)
        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Counts":
        from .storage import load

        return load(path)

    def model(self, **options: Any) -> Model:
        """The model that pure counting gives. The options are `budget`, and but for recordings
        `alpha`, `priors` and `prior_alpha`, as in NaiveBayes."""
        from ..tables.learning import Settings
        from ..vibration.counted_model import counted_model

        if isinstance(self.features, WindowCounts):
            return counted_model(self.features, self.classes.tolist(), **options).model
        return self.fit(Settings(**options)).model

    # ---- For the trainer ----

    def fit(self, settings: "Settings", examples: Examples | None = None) -> "Fit":
        """Refines, if the settings say so, on `examples`: some or all of the counted rows."""
        from ..sparse.fitting import fit_sparse
        from ..tables.fitting import fit_table
        from ..tables.learning import Lesson

        if not self.rows:
            raise InputError("nothing has been counted")
        lesson = Lesson(
            self.classes, self.class_weights, self.rows, settings, self.read_with, examples
        )
        if examples is not None and lesson.is_refined and self.class_weights.sum() < self.rows:
            assert examples.weights is not None  # and as shares of 1 they would drown in alpha
            weights = examples.weights / examples.weights.mean() * (1 + 1e-9)
            examples = Examples(examples.inputs, examples.labels, weights, examples.groups)
            return self.emptied().add_examples(examples).fit(settings, examples)
        if isinstance(self.features, SparseCounts):
            return fit_sparse(self.features, lesson)
        assert isinstance(self.features, TableCounts)
        if features := self.text_features(examples is not None):
            from ..text.fitting import fit_with_texts

            return fit_with_texts(self.features, lesson, features)
        if np.size(np.array(settings.keep_terms, object)) and settings.keep_terms is not None:
            raise InputError("there are terms to keep, but no column of text")
        return fit_table(self.features, lesson)

    def text_features(self, has_rows: bool) -> list[int]:
        """Refuses them if their rows are not at hand."""
        from ..tables.schema import text_features

        if not isinstance(self.features, TableCounts):
            return []
        features = text_features(self.features)
        if features and not has_rows:
            name = self.features.heading.names[features[0]]
            raise InputError(
                f"column {name!r} holds text, which is learnt from rows and not from counts: "
                "train on the data itself, or give that column the likelihood 'ignore'"
            )
        return features

    def emptied(self) -> "Counts":
        """No rows, but ready for more of the same."""
        empty = copy(self)
        empty.class_rows = empty.class_weights = np.zeros(len(self.classes))
        empty.features = self.features and self.features.emptied()
        return empty

    def declare(self, classes: Array) -> "Counts":
        """Makes these classes known, whether or not they have rows."""
        return self._become(self._with_classes(np.unique(classes)), 0, 0)

    def add_examples(self, examples: Examples) -> "Counts":
        inputs, features = examples.inputs, self.features
        if isinstance(features, WindowCounts):
            raise InputError("these are counts of recordings, which take no rows")
        if isinstance(features, SparseCounts):
            likelihood: Likelihood | None = features.likelihood
        else:
            is_first_matrix = features is None and sparse.issparse(inputs)
            likelihood = sparse_likelihood(self.likelihood, inputs) if is_first_matrix else None
        if sparse.issparse(inputs) and likelihood is None:
            return self._add_as_table(examples)
        met, indices = class_indices(examples.labels)
        grown = self._with_classes(met)
        classes = np.searchsorted(grown.classes, _comparable(grown.classes, met)[1])[indices]
        labels = Labels(classes, len(grown.classes), examples.weights)
        if likelihood is not None:
            grown.features = features = grown.features or SparseCounts(
                likelihood, labels.class_count
            )
            assert isinstance(features, SparseCounts)
            features.add(features.checked(inputs), labels)
        elif isinstance(earlier := grown.features, TableCounts):
            grown.features = earlier.plus(TableCounts.of(earlier.heading, inputs, labels, earlier))
        else:
            heading = Heading.of(as_columns(inputs), self.likelihood)
            grown.features = TableCounts.of(heading, inputs, labels)
        rows = np.bincount(classes, None, labels.class_count)
        weights = (
            rows if labels.weights is None else np.bincount(classes, labels.weights, len(rows))
        )
        return self._become(grown, rows, weights)

    def without(self, examples: Examples) -> "Counts":
        """Sparse counts, less some rows that are in them."""
        own, rest = self.emptied().add_examples(examples), copy(self)
        assert isinstance(self.features, SparseCounts) and isinstance(own.features, SparseCounts)
        totals = self.features.totals.less(own.features.totals)
        rest.features = self.features.holding(totals, len(self.classes))
        return rest._become(
            rest, -own.class_rows, -np.minimum(own.class_weights, self.class_weights)
        )

    def renamed(self, classes: Array) -> "Counts":
        """With a new label for each class; those that get the same one become one class."""
        new, places = np.unique(classes, return_inverse=True)
        return self._regrouped(new, places)

    def _add_as_table(self, examples: Examples) -> "Counts":
        """A sparse matrix whose zeros are values like any other."""
        check_width(examples.inputs.shape[1])
        step, grown = DENSE_CELLS_AT_ONCE // examples.inputs.shape[1], copy(self)
        for at in range(0, len(examples), step):
            part = examples[at : at + step]
            grown.add_examples(Examples(part.inputs.toarray(), part.labels, part.weights))
        return self._become(grown, 0, 0)

    def _with_classes(self, classes: Array) -> "Counts":
        own, others = _comparable(self.classes, classes)
        both = np.union1d(own, others)
        check_class_count(len(both))
        return self._regrouped(both, np.searchsorted(both, own))

    def _regrouped(self, classes: Array, places: Array) -> "Counts":
        """A copy, which shares the features if no class has moved."""
        moved = copy(self)
        moved.classes = classes
        if not np.array_equal(places, np.arange(len(classes))):
            moved.class_rows = summed(self.class_rows, places, len(classes))
            moved.class_weights = summed(self.class_weights, places, len(classes))
            moved.features = self.features and self.features.regrouped(places, len(classes))
        return moved

    def _become(self, other: "Counts", rows: Any, weights: Any) -> "Counts":
        """Comes last, so that a refusal leaves the counts as they were."""
        vars(self).update(vars(other))
        self.class_rows, self.class_weights = other.class_rows + rows, other.class_weights + weights
        return self
