"""Changing how common a model takes its classes to be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import blob
from ._c import Array
from .errors import InputError
from .rows import find_name

Priors = Mapping[Any, float] | Sequence[float] | Array


def resolved_priors(priors: Priors, classes: Sequence[Any], current: Array) -> Array:
    """A share per class. Those that a dict leaves out split the rest as `current` does."""
    names = [str(label) for label in classes]
    if isinstance(priors, Mapping):
        shares = np.zeros(len(names))
        is_given = np.zeros(len(names), bool)
        for label, share in priors.items():
            index = find_name(str(label), names)
            if index is None:
                raise InputError(
                    f"no class {label!r} to give a prior; there are {', '.join(names)}"
                )
            shares[index], is_given[index] = share, True
        if current[~is_given].sum() > 0:
            rest = max(1 - shares.sum(), 0)
            shares[~is_given] = rest * current[~is_given] / current[~is_given].sum()
    else:
        shares = np.asarray(priors, float)
    if shares.shape != (len(names),):
        raise InputError(f"{shares.size} priors for {len(names)} classes")
    if not ((shares >= 0).all() and abs(shares.sum() - 1) < 1e-3):
        raise InputError(f"priors must be shares that add up to 1, not {shares.round(4).tolist()}")
    return np.asarray(shares / shares.sum())


def prior_scores(shares: Array, nats_per_unit: float) -> Array:
    """Integer scores, the highest 0. A share of 0 gets the lowest that a blob can hold."""
    with np.errstate(divide="ignore"):
        scores = np.round(np.log(shares / shares.max()) / nats_per_unit)
    return np.asarray(np.maximum(scores, -blob.MAX_PRIOR_COST).astype(np.int64))


def changed_priors(contents: blob.Contents, priors: Priors) -> blob.Contents:
    shares = resolved_priors(priors, contents.classes, contents.class_priors)
    old = contents.priors.astype(np.int64)
    owners = contents.column_classes
    within_class = old - contents.class_scores(old)[owners]
    new = prior_scores(shares, contents.nats_per_unit)[owners] + within_class
    new = np.maximum(new, -blob.MAX_PRIOR_COST)
    # Limits move along, so that the priors make no input more or less familiar.
    moved = np.clip(contents.limits + (new - old), blob.NO_LIMIT, 0)
    limits = np.where(contents.limits == blob.NO_LIMIT, blob.NO_LIMIT, moved)
    notes = {key: value for key, value in contents.notes.items() if key != "accuracy"}
    return replace(contents, priors=new, limits=limits, notes=notes)
