"""Chooses how far to refine, whether pairs pay, and the temperature, by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from edgebayes_runtime import Array

from ..fitting.calibration import fit_temperature
from ..progress import track
from .counts import Counts
from .pairs import find_pairs
from .refinement import Refiner, Rows, log_likelihoods
from .terms import Table, Term

_DEVIATIONS = (0.0, 0.1, 0.25, 0.6, 1.5, 4.0)
_USUAL_DEVIATION = 0.25
_COLDEST = 0.5
_LEAST_GAIN_OF_PAIRS = 0.01  # of the log-loss


class Recipe(NamedTuple):
    deviation: float | None  # of the corrections; None leaves the counted terms as they are
    has_pairs: bool = False
    temperature: float = 1.0


@dataclass(frozen=True)
class Task:
    """What every fold shares."""

    grid: Counts  # with no rows
    count: Callable[[Counts], list[Term]]
    affordable: Callable[[Sequence[Term], list[Table]], list[Table]]
    log_priors: Array


class Fitter:
    """Fits one set of rows to any recipe; quickest in the order of growing deviation."""

    def __init__(self, task: Task, rows: Rows, counts: Counts | None = None) -> None:
        self._task, self._rows = task, rows
        self._counts = counts or task.grid.plus(rows.values, rows.classes, rows.weights)
        self.counted = task.count(self._counts)
        self._refiner: Refiner | None = None
        self._paired: Refiner | None = None
        self._singles: dict[float, list[Term]] = {}

    def terms(self, recipe: Recipe) -> list[Term]:
        if recipe.deviation is None or not self.counted:
            return self.counted
        task, deviation = self._task, recipe.deviation
        if recipe.has_pairs and self._paired:
            return self._paired.refine(deviation, rebalance=True)
        self._refiner = self._refiner or Refiner(self.counted, self._rows, task.log_priors)
        if deviation not in self._singles:
            self._singles[deviation] = self._refiner.refine(deviation)
        singles = self._singles[deviation]
        if not recipe.has_pairs:
            return singles
        found = find_pairs(self._counts, singles, self._rows, task.log_priors)
        if not (pairs := task.affordable(singles, found)):
            return singles
        self._paired = Refiner([*self.counted, *pairs], self._rows, task.log_priors)
        return self._paired.refine(deviation, rebalance=True)


def tempered(terms: Sequence[Term], temperature: float) -> list[Term]:
    return [term.adjusted(1 / temperature, np.zeros_like(term.scores)) for term in terms]


class Trial(NamedTuple):
    recipe: Recipe
    losses: Array  # per held-out row, weighted
    fold_terms: list[list[Term]]

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    def beats(self, other: "Trial", standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)))


def choose_recipe(task: Task, rows: Rows, folds: Array, may_pair: bool) -> Trial:
    """Rows in fold -1 are never held out."""
    numbers = np.unique(folds[folds >= 0])
    fitters = [Fitter(task, rows[np.flatnonzero(folds != number)]) for number in numbers]
    parts = [rows[np.flatnonzero(folds == number)] for number in numbers]
    classes = np.concatenate([part.classes for part in parts])
    weights = np.concatenate([part.weights for part in parts])

    def attempt(recipe: Recipe) -> Trial:
        fold_terms = [fitter.terms(recipe) for fitter in fitters]
        scores = np.concatenate(
            [
                log_likelihoods(terms, part)
                if terms
                else np.zeros((len(part), len(task.log_priors)))
                for terms, part in zip(fold_terms, parts, strict=True)
            ]
        )
        temperature = fit_temperature(scores, classes, task.log_priors, _COLDEST, weights)
        log_posteriors = log_softmax(scores / temperature + task.log_priors, axis=1)
        losses = -weights * log_posteriors[np.arange(len(classes)), classes]
        return Trial(recipe._replace(temperature=temperature), losses, fold_terms)

    def climb(best: Trial, recipes: list[Recipe]) -> Trial:
        """Tries the recipes in order, until one is clearly past the best."""
        for recipe in track(recipes, "Cross-validating", len(recipes)):
            trial = attempt(recipe)
            if trial.loss > 1.003 * best.loss:
                break
            best = min(best, trial, key=lambda one: one.loss)
        return best

    cautious = [
        attempt(Recipe(one)) for one in (None, *_DEVIATIONS) if (one or 0) <= _USUAL_DEVIATION
    ]
    usual = cautious[-1]
    bolder = climb(usual, [Recipe(one) for one in _DEVIATIONS if one > _USUAL_DEVIATION])
    best = min([*cautious, bolder], key=lambda trial: trial.loss)
    # On few rows the winner is mostly luck, so it has to beat the usual recipe clearly.
    best = best if best.beats(usual, standard_errors=1) else usual
    if not may_pair:
        return best
    start = max(best.recipe.deviation or 0, _USUAL_DEVIATION)
    first, *rest = [Recipe(deviation, True) for deviation in _DEVIATIONS if deviation >= start]
    paired = attempt(first)
    if paired.loss >= best.loss:
        return best
    paired = climb(paired, rest)
    pays = (
        paired.beats(best, standard_errors=2)
        and paired.loss < (1 - _LEAST_GAIN_OF_PAIRS) * best.loss
    )
    return paired if pays else best
