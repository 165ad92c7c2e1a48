"""Per-feature moments that merge, so that chunks and their order do not matter."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.counting import LabelledRows


@dataclass(frozen=True)
class Moments:
    """Arrays of one shape. `scatter` is the sum of squared distances from the mean."""

    weight: Array
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, rows: Array, owners: Array, owner_count: int) -> "Moments":
        """Owners by features."""
        parts = [rows[owners == owner].astype(float) for owner in range(owner_count)]
        weight = np.array([np.full(rows.shape[1], len(part)) for part in parts], float)
        mean = np.array([part.sum(axis=0) for part in parts]) / np.maximum(weight, 1)
        scatter = [((part - own) ** 2).sum(axis=0) for part, own in zip(parts, mean, strict=True)]
        return cls(weight, mean, np.array(scatter))

    @classmethod
    def of_counts(cls, values: Array, counts: Array) -> "Moments":
        """Per class, of values that were counted so often in each."""
        return cls(counts, np.broadcast_to(values[:, None], counts.shape), 0 * counts).pooled()

    @classmethod
    def by_feature(cls, rows: LabelledRows, features: Sequence[int]) -> dict[int, "Moments"]:
        """Each with an entry per class."""
        parts = [one.T for one in rows.moments(features)] if features else []
        return {feature: cls(*own) for feature, *own in zip(features, *parts, strict=True)}

    def regrouped(self, places: Array, count: int) -> "Moments":
        """With each entry moved to its place among `count`."""
        goes = places[:, None] == np.arange(count)
        return Moments(*(goes * part[:, None] for part in astuple(self))).pooled()

    @property
    def variance(self) -> Array:
        return np.divide(
            self.scatter, self.weight, out=np.zeros_like(self.scatter), where=self.weight > 0
        )

    def merged(self, other: "Moments") -> "Moments":
        return Moments(*np.stack([astuple(self), astuple(other)], axis=1)).pooled()

    def pooled(self) -> "Moments":
        """Merges along the first axis."""
        weight = self.weight.sum(axis=0)
        mean = (self.weight * self.mean).sum(axis=0) / np.where(weight > 0, weight, 1)
        scatter = (self.scatter + self.weight * (self.mean - mean) ** 2).sum(axis=0)
        return Moments(weight, mean, scatter)
