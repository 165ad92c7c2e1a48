"""Gaussian terms: plain or robust estimates, power transforms, and a check of normality."""

import numpy as np
from scipy.optimize import minimize_scalar

from edgebayes_runtime import Array, InputError, blob

from ..fitting.moments import Moments
from .binning import weighted_quantiles
from .histograms import Histogram
from .schema import Column
from .terms import Gaussian, transformed

_TRIMMED = 0.1  # from each end
_MAD_TO_DEVIATION = 1.4826
_JARQUE_BERA_AT_ONE_IN_1000 = 13.8


def _robust_moments(values: Array, counts: Array) -> Moments:
    plain = Moments.of_counts(values, counts)
    means, variances = plain.mean.copy(), plain.variance
    for index in np.flatnonzero(plain.weight):
        masses = counts[:, index]
        shares = np.concatenate([[0], masses.cumsum() / masses.sum()])
        kept = np.diff(shares.clip(_TRIMMED, 1 - _TRIMMED))
        means[index] = kept @ values / kept.sum()
        distances = np.abs(values - weighted_quantiles(values, masses, [0.5])[0])
        order = np.argsort(distances)
        deviation = weighted_quantiles(distances[order], masses[order], [0.5])[0]
        variances[index] = (_MAD_TO_DEVIATION * deviation) ** 2
    return Moments(plain.weight, means, variances * plain.weight)


def fit_transform(column: Column, histogram: Histogram) -> blob.Transform | None:
    """The power under which the classes are likeliest to be Gaussian. Values are brought near 1
    first, so that float32 keeps them apart and their unit does not matter."""
    kind = column.likelihood.transform
    if kind is None:
        return None
    values, masses = histogram.values.astype(float), histogram.counts.sum(axis=1)
    low, middle, high = weighted_quantiles(values, masses, [0.25, 0.5, 0.75])
    if kind == "box-cox":
        if values[0] <= 0:
            raise InputError(f"column {column.name!r} is not all positive: use yeo-johnson")
        shift, scale = 0.0, 1 / middle
        slopes = np.log(values * scale)
    else:
        shift, scale = float(np.float32(middle)), 1 / ((high - low) or np.ptp(values))
        slopes = np.sign(values - shift) * np.log1p(np.abs(values - shift) * scale)

    def misfit(power: float) -> float:
        changed = transformed(values, blob.Transform(kind, shift, scale, power))
        moments = Moments.of_counts(changed, histogram.counts)
        variances = np.maximum(moments.variance, 1e-6 * moments.pooled().variance + 1e-300)
        return float(moments.weight @ np.log(variances) / 2 - (power - 1) * (masses @ slopes))

    power = minimize_scalar(misfit, bounds=(-3, 5), method="bounded").x
    return blob.Transform(kind, shift, float(scale), round(float(power), 2))


def _cell_values(histogram: Histogram, transform: blob.Transform | None) -> Array:
    return transformed(histogram.values, transform or blob.Transform())


def fit_gaussian(
    feature: int, column: Column, histogram: Histogram, moments: Moments, information: float
) -> Gaussian:
    transform = fit_transform(column, histogram)
    values = _cell_values(histogram, transform)
    if column.likelihood.robust:
        moments = _robust_moments(values, histogram.counts)
    elif transform:
        moments = Moments.of_counts(values, histogram.counts)
    overall, is_seen = moments.pooled(), moments.weight > 0
    # A class whose values are all equal is as wide as rounding to this column's step makes it.
    floor = max(np.diff(values).min() ** 2 / 12, 1e-9 * float(overall.variance), 1e-70)
    variances = np.maximum(np.where(is_seen, moments.variance, overall.variance), floor)
    means = np.where(is_seen, moments.mean, overall.mean)
    return Gaussian(feature, means, 1 / variances, -np.log(variances) / 2, information, transform)


def normality_complaint(histogram: Histogram, transform: blob.Transform | None) -> str | None:
    """How the least Gaussian class departs, if that is both significant and large."""
    values, counts = _cell_values(histogram, transform), histogram.counts
    moments = Moments.of_counts(values, counts)
    deviations = np.sqrt(np.where(moments.variance > 0, moments.variance, np.inf))
    standard = (values[:, None] - moments.mean) / deviations
    shares = counts / np.where(moments.weight > 0, moments.weight, 1)
    cubes = shares * standard * standard * standard  # ** is many times slower
    skew, excess = cubes.sum(axis=0), (cubes * standard).sum(axis=0) - 3
    departure = np.where(moments.variance > 0, skew**2 + excess**2 / 4, 0)
    is_large = (np.abs(skew) > 1) | (excess > 2) | (excess < -1)
    departure *= is_large & (moments.weight / 6 * departure > _JARQUE_BERA_AT_ONE_IN_1000)
    worst = int(departure.argmax())
    if departure[worst] == 0:
        return None
    return f"skew {skew[worst]:.1f}, excess kurtosis {excess[worst]:.1f}"
