"""Chooses how to fit texts, by the log-loss on held-out training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import log_softmax

from edgebayes_runtime import Array
from edgebayes_runtime.terms import GAPPED, LETTERS3, LETTERS4, LETTERS5, PAIR, SHAPE, TRIPLE, WORD

from ..fitting.calibration import fit_temperature
from ..progress import track
from ..tables.likelihoods import TEXT_MODELS
from .corpus import Corpus, Cutter
from .counting import counted_weights
from .refinement import Pace, refined_weights
from .weights import Labels, Weights

_COLDEST = 0.2
_ROWS_OF_DOUBT = 50  # with this many rows, a temperature is half believed
_LEAST_GAIN = 0.003  # of the log-loss, to leave the usual recipe
_GAIN_PER_KIND = 0.004  # each kind of term costs time on the device


def _bits(*kinds: int) -> int:
    return sum(1 << kind for kind in kinds)


@dataclass(frozen=True)
class Recipe:
    model: str = "bernoulli"
    is_refined: bool = True
    letters: int = _bits(LETTERS4)
    phrases: int = _bits(PAIR)
    needed_kinds: int = _bits(WORD, SHAPE)
    alpha: float = 1.0
    damping: float = 0.5
    rate: float = 1.0
    dropout: float = 0.2

    @property
    def kinds(self) -> int:
        return self.letters | self.phrases | self.needed_kinds

    @property
    def counts_repeats(self) -> bool:
        return self.model != "bernoulli"

    def fit(self, corpus: Corpus, labels: Labels, room: int, effort: float) -> Weights:
        """Refinement makes at most `effort` visits to weights in each pass over the rows."""
        if not self.is_refined:
            return counted_weights(corpus, labels, self.model, self.alpha, self.damping, room)
        pace = Pace(self.rate, self.dropout)
        return refined_weights(corpus, labels, self.alpha, self.damping, pace, room, effort)


def usual_recipe(model: str, alpha: float, refine: bool, needed_kinds: int) -> Recipe:
    recipe = Recipe(alpha=alpha, needed_kinds=Recipe.needed_kinds | needed_kinds)
    if not refine:
        own = "multinomial" if model == "auto" else model
        return replace(recipe, model=own, is_refined=False, letters=0, damping=0.0)
    return replace(
        recipe, model=recipe.model if model == "auto" else model, alpha=max(alpha, 0.01) / 3
    )


def temperature_of(scores: Array, labels: Labels) -> float:
    fitted = fit_temperature(scores, labels.classes, labels.offsets, _COLDEST, labels.weights)
    return float(fitted ** (len(labels) / (len(labels) + _ROWS_OF_DOUBT)))


def _choices(usual: Recipe, model: str, cutter: Cutter) -> Iterator[list[dict[str, Any]]]:
    """Each list holds changes of one thing, tried on the best recipe so far. What matters most
    comes first."""
    letters = [0]
    if cutter.has(LETTERS4):
        letters += [_bits(LETTERS3), _bits(LETTERS3, LETTERS5)]
    yield [{"letters": one} for one in letters]
    phrases = [_bits(PAIR, GAPPED), _bits(PAIR, TRIPLE), 0]
    yield [{"phrases": one} for one in phrases]
    yield [{"rate": 2.0}, {"rate": 0.5}]
    yield [{"alpha": usual.alpha / 3}, {"alpha": usual.alpha * 4}]
    yield [{"dropout": 0.45}, {"dropout": 0.05}]
    yield [{"damping": 0.25}]
    if model == "auto":
        yield [{"model": "multinomial"}]
    models = TEXT_MODELS if model == "auto" else [model]
    yield [
        {"is_refined": False, "model": one, "alpha": usual.alpha, "damping": 0.5} for one in models
    ]


def choose_recipe(
    usual: Recipe,
    model: str,
    cutter: Cutter,
    labels: Labels,
    held_out: Sequence[Array],
    room: int,
    effort: float,
) -> Recipe:
    """Each of `held_out` marks the rows of one fold."""
    corpus_of: Callable[[int, bool], Corpus] = lru_cache(1)(cutter.corpus)
    judged = labels[np.concatenate([np.flatnonzero(is_out) for is_out in held_out])]

    def cost(recipe: Recipe) -> float:
        corpus = corpus_of(recipe.kinds, recipe.counts_repeats)
        scores = np.concatenate(
            [
                recipe.fit(corpus.with_rows(~is_out), labels[~is_out], room, effort).scores(
                    corpus.with_rows(is_out)
                )
                for is_out in held_out
            ]
        )
        logs = log_softmax(scores / temperature_of(scores, judged) + judged.offsets, axis=1)
        loss = -np.average(logs[np.arange(len(judged)), judged.classes], weights=judged.weights)
        return float((loss + 1e-3) * (1 + _GAIN_PER_KIND * recipe.kinds.bit_count()))

    best, least = usual, cost(usual)
    choices = list(_choices(usual, model, cutter))
    for changes in track(choices, "Choosing how to read the texts", len(choices)):
        rivals = [replace(best, **change) for change in changes]
        costs = list(map(cost, rivals))
        if min(costs) < least * (1 - _LEAST_GAIN):
            best, least = rivals[int(np.argmin(costs))], min(costs)
    return best
