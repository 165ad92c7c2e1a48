"""Which features a model leans on, overall and for each class."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from edgebayes_runtime import Array, Model, blob
from edgebayes_runtime.blob.text import FACTOR_ONE, length_steps
from edgebayes_runtime.explanation import feature_names
from edgebayes_runtime.texts import TextRows

from .text.ranking import top_terms

_EXPLAINED_ROWS = 400
_READ_TEXTS = 2000
_USUAL_TERMS = 30
_NORMAL_NONILES = np.array([-1.59, -0.97, -0.59, -0.28, 0, 0.28, 0.59, 0.97, 1.59])


@dataclass(frozen=True)
class Ranking:
    """Features and pairs with their weight in nats, the heaviest first."""

    basis: str  # "data" or "tables"
    overall: list[tuple[str, float]]
    by_class: dict[str, list[tuple[str, float]]]
    terms: dict[str, list[tuple[str, float]]] = field(default_factory=dict)  # of texts, by class


def _ranked(basis: str, weights: dict[str, Array], model: Model, is_seen: Array) -> Ranking:
    def ordered(values: Array) -> list[tuple[str, float]]:
        pairs = zip(weights, np.round(values, 4).tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])

    table = np.array(list(weights.values()))
    by_class = {str(model.classes[i]): ordered(table[:, i]) for i in np.flatnonzero(is_seen)}
    return Ranking(basis, ordered(table[:, is_seen].mean(axis=1)), by_class)


def _spread(winners: Array, count: int) -> Array:
    """About that many rows, shared among the classes, so that rare ones count."""
    by_class = [np.flatnonzero(winners == index) for index in np.unique(winners)]
    most = max(count // len(by_class), 5)
    return np.concatenate([own[:: -(-len(own) // most)] for own in by_class])


def rank_by_use(model: Model, rows: Array | TextRows) -> Ranking:
    """The mean evidence for each class when it wins, against its runner-up."""
    labels = model.classes.tolist()
    sums: dict[str, Array] = defaultdict(lambda: np.zeros(len(labels)))
    wins = np.zeros(len(labels))
    winners = model.results(rows).class_index
    for explanation in map(model.explain, rows[_spread(winners, _EXPLAINED_ROWS)]):
        winner = labels.index(explanation.winner)
        wins[winner] += 1
        for contribution in explanation.contributions:
            sums[" x ".join(contribution.features)][winner] += contribution.evidence
    means = {name: own / np.maximum(wins, 1) for name, own in sums.items()}
    ranking = _ranked("data", means, model, wins > 0)
    if isinstance(rows, TextRows):
        return replace(ranking, terms=top_terms(model, rows[_spread(winners, _READ_TEXTS)]))
    return ranking


def _log_posteriors(log_likelihoods: Array) -> Array:
    """Relative to equal priors, along the last axis."""
    shifted = log_likelihoods - log_likelihoods.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).mean(axis=-1, keepdims=True)))


def _terms(block: blob.Block, unit: float) -> Iterator[tuple[int, Array]]:
    """Per term: its number of inputs, and what it alone tells about each column."""
    if isinstance(block, blob.GaussianBlock):
        for means, scales, offsets in zip(
            block.means.T, block.scales.T, block.normalisers.T, strict=True
        ):
            deviations = 1 / np.sqrt(2 * unit) / np.maximum(scales.astype(float), 1e-30)
            points = means + _NORMAL_NONILES[:, None] * deviations
            costs = ((points[..., None] - means) * scales) ** 2 + offsets
            yield 1, np.einsum("pcc->c", _log_posteriors(-unit * costs)) / len(points)
    elif isinstance(block, blob.WeightBlock):
        for costs in block.costs.astype(float):
            yield 1, np.maximum(_log_posteriors(-unit * block.unit * costs), 0)
    else:
        sizes = map(len, block.bins) if isinstance(block, blob.EdgeBlock) else [1] * len(block)
        for size, table in zip(sizes, block.tables, strict=True):
            gains = _log_posteriors(-unit * table.astype(float))
            shares = np.exp(gains) + 1e-300
            yield size, (shares * gains).sum(axis=0) / shares.sum(axis=0)


def rank_by_tables(model: Model) -> Ranking:
    """What each term alone tells about each class, taking all its bins to be equally common."""
    contents = model.contents
    names = feature_names(contents)
    inputs = iter(contents.input_features.tolist())
    weights = {
        " x ".join(names[next(inputs)] for _ in range(size)): (
            np.bincount(contents.column_classes, gains) / contents.regimes
        )
        for block in contents.blocks
        for size, gains in _terms(block, contents.nats_per_unit)
    }
    if text := contents.text:  # as a text of usual length, whose terms are all equally common
        nats = (
            text.factors[length_steps(np.array(_USUAL_TERMS))] / FACTOR_ONE * contents.nats_per_unit
        )
        some = np.arange(min(len(text.table.slots), 4096))
        gains = np.maximum(_log_posteriors(nats * text.table.weights(some)), 0).mean(axis=0)
        gains = _USUAL_TERMS * np.bincount(contents.column_classes, gains) / contents.regimes
        weights |= {names[feature]: gains for feature in text.features}
    return _ranked("tables", weights, model, np.ones(len(model.classes), bool))
