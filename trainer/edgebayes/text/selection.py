"""Chooses how to fit texts, by the log-loss on held-out training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from edgebayes_runtime import Array
from edgebayes_runtime.terms import GAPPED, LETTERS3, LETTERS4, LETTERS5, PAIR, SHAPE, TRIPLE, WORD

from ..progress import track
from ..tables.likelihoods import TEXT_MODELS
from .calibration import temperature_and_loss
from .corpus import Corpus, Cutter
from .counting import counted_weights
from .refinement import Pace, refined_weights
from .weights import Labels, Weights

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
        if not self.is_refined:
            return counted_weights(corpus, labels, self.model, self.alpha, room)
        rate = self.rate * min(labels.class_count**0.5 / 2, 2.5)  # among many, each gets less push
        pace = Pace(self.damping, rate, self.dropout, effort)
        return refined_weights(corpus, labels, self.alpha, pace, room)


def usual_recipe(model: str, alpha: float, refine: bool, needed_kinds: int) -> Recipe:
    recipe = Recipe(alpha=alpha, needed_kinds=Recipe.needed_kinds | needed_kinds)
    if not refine:
        own = "multinomial" if model == "auto" else model
        return replace(recipe, model=own, is_refined=False, letters=0, damping=0.0)
    return replace(
        recipe, model=recipe.model if model == "auto" else model, alpha=max(alpha, 0.01) / 3
    )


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
    yield [{"dropout": 0.4}, {"dropout": 0.05}]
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
    splits: Sequence[tuple[Array, Array]],
    room: int,
    effort: float,
) -> Recipe:
    """Each split is the rows to learn from, and those to judge by."""
    corpus_of: Callable[[int, bool], Corpus] = lru_cache(1)(cutter.corpus)
    judged = labels[np.concatenate([unseen for _, unseen in splits])]

    def cost(recipe: Recipe) -> float:
        corpus = corpus_of(recipe.kinds, recipe.counts_repeats)
        scores = np.concatenate(
            [
                recipe.fit(corpus.with_rows(seen), labels[seen], room, effort).scores(
                    corpus.with_rows(unseen), recipe.damping
                )
                for seen, unseen in splits
            ]
        )
        loss = temperature_and_loss(scores, judged)[1]
        return float((loss + 1e-3) * (1 + _GAIN_PER_KIND * recipe.kinds.bit_count()))

    best, least = usual, cost(usual)
    choices = list(_choices(usual, model, cutter))
    for changes in track(choices, "Choosing how to read the texts", len(choices)):
        rivals = [replace(best, **change) for change in changes]
        costs = list(map(cost, rivals))
        if min(costs) < least * (1 - _LEAST_GAIN):
            best, least = rivals[int(np.argmin(costs))], min(costs)
    return best
