"""Chooses how far to refine, whether pairs pay, and the temperature, by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from edgebayes_runtime import Array

from ..fitting.calibration import fit_temperature
from ..progress import track
from .refinement import Refiner, Rows, all_scores, design
from .terms import Term

_DEVIATIONS = (0.1, 0.25, 0.6, 1.5, 4.0)
_USUAL_DEVIATION = 0.25
_HEAD_START_NATS = 1.0
_COLDEST = 0.5
_LEAST_GAIN, _STANDARD_ERRORS = 0.01, 2.0  # what pairs must take off the log-loss


class Recipe(NamedTuple):
    deviation: float | None  # of the corrections; None leaves the counted terms as they are
    has_pairs: bool = False
    temperature: float = 1.0


class Counted(NamedTuple):
    terms: list[Term]
    # Given refined terms and their rows, blank tables for pairs that the budget has room for.
    pairs: Callable[[Sequence[Term], Rows], Sequence[Term]] | None = None


@dataclass(frozen=True)
class Task:
    """What every fold shares."""

    count: Callable[[Rows, Rows], Counted]  # given the rows to learn from, and those held out
    log_priors: Array


class Fitter:
    """Fits one set of rows to any recipe; quickest in the order of growing deviation."""

    def __init__(self, task: Task, rows: Rows, counted: Counted) -> None:
        self._task, self._rows = task, rows
        self.counted, self._pairs = counted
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
        if not (recipe.has_pairs and self._pairs and (pairs := self._pairs(singles, self._rows))):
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

    def clearly_beats(self, other: "Trial") -> bool:
        gains = other.losses - self.losses
        by_chance = _STANDARD_ERRORS * gains.std() * np.sqrt(len(gains))
        return bool(gains.sum() > max(by_chance, _LEAST_GAIN * other.loss))


def _best(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.loss)


def _blended_deviation(trials: Sequence[Trial]) -> float:
    """Each counts by the likelihood of the held-out rows. On few rows the single best is mostly
    luck, and one changed cell could swing it."""
    deviations = np.array([trial.recipe.deviation for trial in trials])
    head_starts = _HEAD_START_NATS * (deviations == _USUAL_DEVIATION)
    shares = softmax(head_starts - np.array([trial.loss for trial in trials]))
    return float(np.exp(shares @ np.log(deviations)))


def choose_recipe(task: Task, rows: Rows, folds: Array, may_pair: bool) -> Trial:
    """Rows in fold -1 are never held out."""
    numbers = np.unique(folds[folds >= 0])
    parts = [rows[np.flatnonzero(folds == number)] for number in numbers]
    rests = (rows[np.flatnonzero(folds != number)] for number in numbers)
    fitters = [
        Fitter(task, rest, task.count(rest, part)) for rest, part in zip(rests, parts, strict=True)
    ]
    classes = np.concatenate([part.classes for part in parts])
    weights = np.concatenate([part.weights for part in parts])

    designs: dict[tuple[int, int], Any] = {}  # a fold's terms differ only in having pairs or not

    def held_out_scores(fold: int, terms: list[Term]) -> Array:
        if not terms:
            return np.zeros((len(parts[fold]), len(task.log_priors)))
        if (fold, len(terms)) not in designs:
            designs[fold, len(terms)] = design(terms, parts[fold])
        return np.asarray(designs[fold, len(terms)] @ all_scores(terms))

    def attempt(recipe: Recipe) -> Trial:
        fold_terms = [fitter.terms(recipe) for fitter in fitters]
        scores = np.concatenate([held_out_scores(*one) for one in enumerate(fold_terms)])
        temperature = fit_temperature(scores, classes, task.log_priors, _COLDEST, weights)
        log_posteriors = log_softmax(scores / temperature + task.log_priors, axis=1)
        losses = -weights * log_posteriors[np.arange(len(classes)), classes]
        return Trial(recipe._replace(temperature=temperature), losses, fold_terms)

    def climb(trials: list[Trial], deviations: list[float], has_pairs: bool) -> list[Trial]:
        """Tries these in order, until one is clearly past the best."""
        for deviation in track(deviations, "Cross-validating", len(deviations)):
            trials = [*trials, attempt(Recipe(deviation, has_pairs))]
            if deviation > _USUAL_DEVIATION and trials[-1].loss > 1.003 * _best(trials).loss:
                break
        return trials

    counted, trials = attempt(Recipe(None)), climb([], list(_DEVIATIONS), False)
    best, blend = _best(trials), _blended_deviation(trials)
    if abs(np.log(blend / (best.recipe.deviation or blend))) > 0.05:
        best = attempt(Recipe(blend))
    best = counted if counted.loss < best.loss - _HEAD_START_NATS else best
    if not may_pair:
        return best
    start = max(best.recipe.deviation or 0, _USUAL_DEVIATION)
    paired = attempt(Recipe(start, True))
    if paired.loss >= best.loss:
        return best
    paired = _best(climb([paired], [one for one in _DEVIATIONS if one > 1.2 * start], True))
    return paired if paired.clearly_beats(best) else best
