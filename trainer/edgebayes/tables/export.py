"""Rounds terms to integers and lays them out as the contents of a blob."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgebayes_runtime import Array, blob
from edgebayes_runtime.priors import prior_scores

from .terms import Axis, Gaussian, Table, Term, Weights

_FINEST_UNIT = 2.0**-12  # nats; float terms then saturate at 8,192 nats
_WIDEST_8_BIT_COST = 16.0
_LARGEST_SCALE = 1e38


@dataclass(frozen=True)
class Frame:
    """What a blob says of its inputs and classes."""

    feature_count: int
    classes: Sequence[Any]
    feature_names: Sequence[str] | None = None
    # The text of each code that the terms use, by feature.
    category_names: dict[int, Sequence[str]] = field(default_factory=dict)


def blob_labels(classes: Array) -> list[Any]:
    labels = [
        label.item() if isinstance(label, np.generic) else label for label in classes.tolist()
    ]
    is_plain = {type(label) for label in labels} in ({str}, {int}, {float}, {bool})
    return labels if is_plain else [str(label) for label in labels]


def _costs(scores: Array) -> Array:
    """Only differences between classes matter, so each row's best class costs nothing."""
    return np.asarray(scores.max(axis=1, keepdims=True) - scores)


def blob_categories(terms: Sequence[Term], frame: Frame) -> dict[int, Array]:
    """Per text feature, the terms' codes in the order of the blob's, which is by name."""
    return {
        axis.feature: np.array(
            sorted(axis.positions.astype(int), key=frame.category_names[axis.feature].__getitem__)
        )
        for term in terms
        if isinstance(term, Table) and len(term.axes) == 1
        for axis in term.axes
        if axis.feature in frame.category_names
    }


def _recoded(axis: Axis, codes: dict[int, Array]) -> tuple[blob.Bins, Array]:
    """The axis's bins in the blob's codes, and the old bin of each."""
    if axis.feature not in codes:
        return axis.bins, np.arange(len(axis))
    new_codes = np.flatnonzero(np.isin(codes[axis.feature], axis.positions)).astype(np.float32)
    order = np.searchsorted(axis.positions, codes[axis.feature][new_codes.astype(int)])
    return blob.Bins(new_codes[1:], new_codes[0], new_codes[-1], exact=True), order


def _is_numbered(bins: Sequence[blob.Bins]) -> bool:
    """Categories 0, 1, 2 and so on, which even bins find without a search."""
    values = np.append(bins[0].low, bins[0].edges)
    is_dense = bins[0].exact and np.array_equal(values, np.arange(len(values)))
    return len(bins) == 1 and is_dense and len(values) < 2**15


def _search_cost(table: Table) -> tuple[int, int]:
    """Tables that cost the same keep their order, which often spares the blob its picks."""
    return len(table.axes), max(axis.bins.levels for axis in table.axes)


Placed = tuple[blob.Block, list[tuple[int, blob.Transform | None]]]  # a block, and its inputs


def _table_blocks(
    tables: Sequence[Table], codes: dict[int, Array], unit: float, bits: int
) -> list[Placed]:
    groups: dict[str, list[tuple[Table, list[blob.Bins], Array]]] = {}
    # Neighbours are searched together, as far as the longest of them needs.
    for table in sorted(tables, key=_search_cost):
        bins, orders = zip(*(_recoded(axis, codes) for axis in table.axes), strict=True)
        rows = np.ravel_multi_index(np.ix_(*orders), [len(axis) for axis in table.axes]).ravel()
        costs = np.minimum(np.round(_costs(table.scores[rows]) / unit), 2**bits - 1)
        is_threshold = len(bins) == 1 and np.isinf(bins[0].high) and len(bins[0]) == 2
        kind = "BERN" if is_threshold else "GRID" if _is_numbered(bins) else "EDGE"
        groups.setdefault(kind, []).append((table, list(bins), costs))

    placed: list[Placed] = []
    for kind, group in groups.items():
        own, all_bins, all_costs = zip(*group, strict=True)
        block: blob.Block = blob.EdgeBlock(all_bins, all_costs, bits)
        if kind == "GRID":
            zeros = np.zeros(len(own), int)
            block = blob.GridBlock(
                zeros + 1.0, zeros, np.zeros((len(own), 2)), all_costs, bits, True
            )
        elif kind == "BERN":
            edges = np.array([bins[0].edges[0] for bins in all_bins], np.float32)
            block = blob.BernoulliBlock(np.nextafter(edges, np.float32(-np.inf)), all_costs, bits)
        axes = [axis for table in own for axis in table.axes]
        placed.append((block, [(axis.feature, axis.transform) for axis in axes]))
    return placed


def _gaussian_block(gaussians: Sequence[Gaussian], unit: float) -> Placed:
    means, precisions, offsets = np.transpose(
        [(term.means, term.precisions, term.offsets) for term in gaussians], (1, 2, 0)
    )
    scales = np.minimum(np.sqrt(precisions / 2 / unit), _LARGEST_SCALE)
    block = blob.GaussianBlock(means, scales, _costs(offsets.T).T / unit)
    return block, [(term.feature, term.transform) for term in gaussians]


def _weight_block(weights: Weights, unit: float) -> Placed:
    costs = _costs(weights.scores)
    step = max(float(costs.max()), 1e-30) / 65535
    transforms = weights.transforms or [None] * len(costs)
    block = blob.WeightBlock(np.round(costs / step), step / unit)
    return block, list(zip(weights.features, transforms, strict=True))


def _limits(placed: Sequence[Placed], priors: Array, allowance: float) -> Array:
    """Gaussian terms have no familiar range, so their squared distances are limited instead."""
    if not any(isinstance(block, blob.GaussianBlock) for block, _ in placed):
        return np.full(len(priors), blob.NO_LIMIT)
    limits = priors - allowance
    for block, _ in placed:
        if isinstance(block, blob.GaussianBlock):
            limits = limits - block.normalisers.sum(axis=1)
        elif not isinstance(block, blob.WeightBlock):
            limits = limits - sum(table.max(axis=0) for table in block.tables)
    return np.asarray(np.floor(limits).clip(blob.NO_LIMIT, 0))


def export(
    terms: Sequence[Term],
    priors: Array,
    frame: Frame,
    cost_bits: int = 16,
    misfit_nats: float = 0.0,
    notes: dict[str, Any] | None = None,
) -> blob.Contents:
    """`misfit_nats` is the most that a familiar row's squared Gaussian distances may cost."""
    tables = [term for term in terms if isinstance(term, Table)]
    gaussians = [term for term in terms if isinstance(term, Gaussian)]
    widest = max((float(_costs(table.scores).max()) for table in tables), default=0.0)
    widest = min(widest, _WIDEST_8_BIT_COST) if cost_bits == 8 else widest
    finest = _FINEST_UNIT
    if not tables and not gaussians:  # weights alone may be tiny, as normalised complements are
        largest = max((float(_costs(term.scores).max()) for term in terms), default=1.0)
        finest *= min(max(largest / 16, 2.0**-8), 1)
    scale = blob.scale_for(max(widest / (2**cost_bits - 2), finest))
    unit = blob.nats_per_unit(scale)

    codes = blob_categories(terms, frame)
    placed = _table_blocks(tables, codes, unit, cost_bits)
    placed += [_gaussian_block(gaussians, unit)] if gaussians else []
    placed += [_weight_block(term, unit) for term in terms if isinstance(term, Weights)]
    if not placed:  # a model of the priors alone still needs a term
        bins = blob.Bins(np.zeros(0, np.float32), -np.inf, np.inf)
        placed = [(blob.EdgeBlock([[bins]], [np.zeros((1, len(priors)))]), [(0, None)])]

    picks, changes = zip(*(one for _, inputs in placed for one in inputs), strict=True)
    transforms = {index: change for index, change in enumerate(changes) if change}
    is_in_order = not transforms and picks == tuple(range(frame.feature_count))
    scores = prior_scores(priors, unit)
    return blob.Contents(
        feature_count=frame.feature_count,
        classes=frame.classes,
        regimes=[1] * len(priors),
        score_scale=scale,
        priors=scores,
        limits=_limits(placed, scores, misfit_nats / unit),
        blocks=[block for block, _ in placed],
        picks=None if is_in_order else np.array(picks),
        transforms=transforms,
        feature_names=frame.feature_names,
        categories={
            feature: [frame.category_names[feature][code] for code in own]
            for feature, own in codes.items()
        },
        notes=notes or {},
    )
