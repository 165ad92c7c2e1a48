"""One temperature, fitted on held-out rows, that undoes naive Bayes' overconfidence."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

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
    is_right = np.arange(class_count) == classes[:, None]
    # Platt's doubt: without it, a flawless hold-out would ask for absolute certainty.
    doubt = 1 / (rows + 2)

    def loss(log_temperature: float) -> float:
        scores = log_likelihoods / np.exp(log_temperature) + log_priors
        right, wrong = scores[is_right], logsumexp(np.where(is_right, -np.inf, scores), axis=1)
        losses = np.logaddexp(right, wrong) - (1 - doubt) * right - doubt * wrong
        return float((weights * losses).sum())

    bounds = np.log([coldest, _HOTTEST])
    best = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
