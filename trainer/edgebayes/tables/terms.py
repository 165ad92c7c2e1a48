"""The terms of a model before they are integers: log-likelihoods in nats, a column per class."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from edgebayes_runtime import Array, blob

from .counts import wrapped

_MOST_DEVIATIONS = 8.0
_SLIP_RANGES = 10.0


@dataclass(frozen=True)
class Axis:
    """How one feature finds its bin."""

    feature: int
    kind: str  # binned, cyclic, bernoulli or categorical
    bins: blob.Bins
    masses: Array  # the share of the rows in each bin
    positions: Array  # a typical value of each bin
    transform: blob.Transform | None = None  # wrapping, or an imported model's scaler

    @property
    def period(self) -> float:
        return self.transform.parameter if self.transform and self.kind == "cyclic" else 0.0

    def __len__(self) -> int:
        return len(self.bins)

    def locate(self, rows: Array) -> Array:
        """Each row's bin, or -1 where there is nothing to learn: no value, or a likely slip."""
        values = rows[:, self.feature]
        values = (wrapped(values, self.period) if self.period else values).astype(float)
        found = np.searchsorted(self.bins.edges, values, "right")
        is_present = self.positions[found] == values if self.bins.exact else np.isfinite(values)
        is_familiar = (values >= self.bins.low) & (values <= self.bins.high)
        return np.where(is_present & is_familiar, found, -1)


def joint_bins(first: Array, second: Array, second_size: int) -> Array:
    return np.where((first < 0) | (second < 0), -1, first * second_size + second)


@dataclass(frozen=True)
class Table:
    """A row per bin of one feature, or per pair of bins of two."""

    axes: tuple[Axis, ...]
    scores: Array
    information: float  # about the class, in nats

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(axis.feature for axis in self.axes)

    def locate(self, rows: Array) -> Array:
        found = [axis.locate(rows) for axis in self.axes]
        return found[0] if len(found) == 1 else joint_bins(found[0], found[1], len(self.axes[1]))

    def adjusted(self, weight: float, change: Array) -> "Table":
        return replace(self, scores=weight * self.scores + change)


def transformed(values: Array, transform: blob.Transform) -> Array:
    """What the runtime computes, in double precision."""
    from scipy.special import boxcox

    kind, shift, scale, power = transform
    scaled = np.where(np.isfinite(values), (values.astype(float) - shift) * scale, np.nan)
    if kind == "box-cox":
        scaled = boxcox(np.maximum(scaled, 1e-38), power)
    elif kind == "yeo-johnson":
        scaled = np.sign(scaled) * boxcox(
            1 + np.abs(scaled), np.where(scaled < 0, 2 - power, power)
        )
    return np.asarray(scaled.clip(-1e30, 1e30))


@dataclass(frozen=True)
class Gaussian:
    """offset - precision * (value - mean)^2 / 2, each with an entry per class."""

    feature: int
    means: Array
    precisions: Array
    offsets: Array
    information: float = 0.0
    transform: blob.Transform | None = None

    @property
    def features(self) -> tuple[int, ...]:
        return (self.feature,)

    @property
    def scores(self) -> Array:
        """The coefficients of the distance from the mean of means: squared, itself, and 1."""
        distances = self.means - self.means.mean()
        slopes = self.precisions * distances
        return np.stack([-self.precisions / 2, slopes, self.offsets - slopes * distances / 2])

    def design(self, rows: Array) -> Any:
        values = transformed(rows[:, self.feature], self.transform or blob.Transform())
        # One wild value would otherwise outweigh all the other rows, and a slip teaches nothing.
        reach = _MOST_DEVIATIONS / np.sqrt(np.maximum(self.precisions, 1e-300))
        low, high = (self.means - reach).min(), (self.means + reach).max()
        is_slip = np.maximum(low - values, values - high) > _SLIP_RANGES * (high - low)
        values = np.where(is_slip, np.nan, values.clip(low, high))
        powers = (values[:, None] - self.means.mean()) ** np.array([2, 1, 0])
        return sparse.csr_array(np.where(np.isfinite(values)[:, None], powers, 0))

    def adjusted(self, weight: float, change: Array) -> "Gaussian":
        offsets = weight * self.offsets + change[-1]
        return replace(self, precisions=weight * self.precisions, offsets=offsets)


@dataclass(frozen=True)
class Weights:
    """A row per count feature, multiplied by its value."""

    features: tuple[int, ...]
    scores: Array
    information: Array  # per feature
    transforms: tuple[blob.Transform, ...] = ()

    def design(self, rows: Any) -> Any:
        matrix = sparse.csr_array(rows[:, list(self.features)], dtype=float)
        matrix.data[~np.isfinite(matrix.data)] = 0
        return matrix

    def adjusted(self, weight: float, change: Array) -> "Weights":
        return replace(self, scores=weight * self.scores + change)


Term = Table | Gaussian | Weights
