"""One temperature, fitted on held-out rows, that undoes naive Bayes' overconfidence."""

import numpy as np
from scipy.optimize import minimize_scalar

from edgebayes_runtime import Array

_HOTTEST = 1000.0


def fit_temperature(
    log_likelihoods: Array,
    classes: Array,
    log_priors: Array | float = 0.0,
    coldest: float = 1.0,
    weights: Array | float = 1.0,
) -> float:
    """The divisor of the log-likelihoods (rows by classes, in nats) with the least log-loss."""
    rows, class_count = log_likelihoods.shape
    if rows == 0 or class_count == 1:
        return 1.0
    # By class first: NumPy reduces a short last axis slowly.
    own, by_class = (classes, np.arange(rows)), np.array(log_likelihoods.T, float, order="C")
    priors = np.broadcast_to(log_priors, log_likelihoods.shape).T  # they may differ by row
    right_likelihoods, by_class[own] = by_class[own], -np.inf
    # Platt's doubt: without it, a flawless hold-out would ask for absolute certainty.
    doubt = 1 / (rows + 2)

    def loss(log_temperature: float) -> float:
        right = right_likelihoods * np.exp(-log_temperature) + priors[own]
        others = by_class * np.exp(-log_temperature) + priors
        best = others.max(axis=0)
        others -= best
        wrong = best + np.log(np.exp(others, out=others).sum(axis=0))
        losses = np.logaddexp(right, wrong) - (1 - doubt) * right - doubt * wrong
        return float((weights * losses).sum())

    bounds = np.log([coldest, _HOTTEST])
    best = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
