"""Refines counted terms to predict the class, which undoes double counting. The device's code does
not change: each term gets a weight, and each table a smooth correction, under Gaussian priors."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from edgebayes_runtime import Array
from edgebayes_runtime.refining import LogLoss

from .binning import weighted_quantiles
from .terms import Axis, Gaussian, Table, Term, Weights

_CORRELATION_LENGTH = 0.5  # as a share of the rows
_WEIGHT_DEVIATION = 0.25  # of the expected weight
_HANDOVER = 4.0  # how fast the counted terms give way as the corrections get more freedom
_OVERLAP = 2.0  # terms share what the data determines, which counting them apart overstates
_REBALANCINGS = 2
_MOST_DENSE_ROWS = 400
_MOST_ITERATIONS = 100


@dataclass(frozen=True)
class Rows:
    """Labelled rows. `values` is sparse in a model of sparse features."""

    values: Any
    classes: Array
    weights: Array
    groups: Array | None = None

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, which: Array) -> "Rows":
        groups = None if self.groups is None else self.groups[which]
        return Rows(self.values[which], self.classes[which], self.weights[which], groups)


def _design_of_tables(tables: Sequence[Table], values: Array) -> Any:
    found = np.array([table.locate(values) for table in tables], np.int32).T
    ends = np.cumsum([len(table.scores) for table in tables], dtype=np.int32)
    is_present = found >= 0
    picks = (found + np.append(np.int32(0), ends[:-1]))[is_present]
    starts = np.append(0, is_present.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csr_array((np.ones(len(picks)), picks, starts), (len(values), ends[-1]))


def design(terms: Sequence[Term], rows: Rows) -> Any:
    """The matrix that gives each row's log-likelihoods when multiplied by the terms' scores."""
    parts = []
    for is_table, run in groupby(terms, lambda term: isinstance(term, Table)):
        own: list[Any] = list(run)
        parts += (
            [_design_of_tables(own, rows.values)]
            if is_table
            else [one.design(rows.values) for one in own]
        )
    return parts[0] if len(parts) == 1 else sparse.hstack(parts, format="csr")


def all_scores(terms: Sequence[Term]) -> Array:
    return np.concatenate([term.scores for term in terms])


def log_likelihoods(terms: Sequence[Term], rows: Rows) -> Array:
    return np.asarray(design(terms, rows) @ all_scores(terms))


def _covariance(axis: Axis, slope_variance: float) -> Array:
    """How alike the corrections of any two bins are expected to be."""
    if axis.kind == "categorical":
        return np.eye(len(axis))
    if axis.kind == "cyclic":
        chords = np.abs(np.sin(np.pi * (axis.positions[:, None] - axis.positions) / axis.period))
        return np.asarray(np.exp(-chords / _CORRELATION_LENGTH))
    ranks = axis.masses.cumsum() - axis.masses / 2
    # Half by rows and half by bins, so that a common value does not squeeze the others together.
    ranks = (ranks + np.linspace(0, 1, len(axis))) / 2
    low, middle, high = weighted_quantiles(axis.positions, axis.masses, [0.05, 0.5, 0.95])
    slope = (3.3 * (axis.positions - middle) / ((high - low) or 1)).clip(-3, 3)
    nearby = np.exp(-np.abs(ranks[:, None] - ranks) / _CORRELATION_LENGTH)
    return np.asarray(nearby + slope_variance * np.outer(slope, slope))


def _correction_basis(term: Term, squares: Array) -> tuple[Any, Array]:
    """Corrections with unit prior variance, and how much the data constrains each. `squares` is
    the weighted sum of squares of each column of the term's design."""
    if isinstance(term, Gaussian):
        return sparse.csr_array((len(squares), 0)), np.zeros(0)
    if isinstance(term, Weights):
        return sparse.eye_array(len(squares)), squares
    if len(squares) > _MOST_DENSE_ROWS:
        return sparse.eye_array(len(squares)), squares
    covariance = reduce(np.kron, [_covariance(axis, 1 / len(term.axes)) for axis in term.axes])
    # Centred, so that dropping the term for a missing value stays neutral.
    centring = np.eye(len(squares)) - squares / max(squares.sum(), 1e-300)
    roots = np.sqrt(squares)
    covariance = centring @ covariance @ centring.T
    strengths, shapes = np.linalg.eigh(roots[:, None] * covariance * roots)
    kept = strengths > 1e-9 * max(strengths[-1], 1e-300)
    basis = covariance @ (roots[:, None] * shapes[:, kept]) / np.sqrt(strengths[kept])
    return sparse.csr_array(basis), strengths[kept]


def _bias_shares(terms: Sequence[Term]) -> Array:
    """The prior stays the prior, so the terms carry any bias, each by its importance."""
    shares, total = [], 1e-300
    for term in terms:
        own = np.zeros(len(term.scores))
        if not isinstance(term, Weights):
            own[-1 if isinstance(term, Gaussian) else slice(None)] = term.information
            total += term.information
        shares.append(own)
    return np.concatenate(shares) / total


def derivatives(scores: Array, rows: Rows) -> tuple[Array, Array]:
    """The first and second, of the weighted log-loss by each score."""
    shares = softmax(np.ascontiguousarray(scores.T), axis=0).T  # a short last axis is slow
    gradient = shares * rows.weights[:, None]
    curvature = gradient * (1 - shares)
    gradient[np.arange(len(rows)), rows.classes] -= rows.weights
    return gradient, curvature


class Refiner:
    """One set of terms and rows, to be refined at several strengths, each from the last."""

    def __init__(self, terms: Sequence[Term], rows: Rows, log_priors: Array) -> None:
        self._terms, self._rows, self._log_priors = terms, rows, log_priors
        self._design = design(terms, rows)
        self._loss = LogLoss(self._design, rows.classes, rows.weights, log_priors)
        is_flat = (self._design.data == 1).all()
        self._squared = (self._design if is_flat else self._design.power(2)).T
        self._ends = np.cumsum([len(term.scores) for term in terms])
        self._owners = np.repeat(np.arange(len(terms)), np.diff([0, *self._ends]))
        counted = all_scores(terms)
        self._counted = counted - counted.mean(axis=1, keepdims=True)
        squares = self._squared @ rows.weights
        bases = list(map(_correction_basis, terms, np.split(squares, self._ends[:-1])))
        self._basis = sparse.block_diag([basis for basis, _ in bases], format="csr")
        self._basis_transposed = self._basis.T.tocsr()
        self._correction_owners = np.repeat(np.arange(len(terms)), [len(own) for _, own in bases])
        self._freedom = np.ones(len(terms))
        self._bias_shares = _bias_shares(terms)[:, None]

        # Rough curvatures, which only scale the variables for L-BFGS.
        classes = len(log_priors)
        self._curvatures = np.concatenate([strengths for _, strengths in bases]) * 0.15 / classes
        self._weight_curvatures = (
            np.bincount(self._owners, squares * (self._counted**2).mean(1)) / 8
        )
        self._bias_curvature = rows.weights.sum() * 0.15 / classes
        self._shared_weight = self._fit_shared_weight()
        self._weights = np.full(len(terms), self._shared_weight)
        self._bias = np.zeros(classes)
        self._corrections = np.zeros((self._basis.shape[1], classes))

    def _fit_shared_weight(self) -> float:
        """A power of the root of 2. The loss is convex, so its slope says on which side it is."""
        weights = [math.sqrt(0.5**halvings) for halvings in range(20)]

        def is_below_best(weight: float) -> bool:
            return bool(np.vdot(self._loss(weight * self._counted)[1], self._counted) < 0)

        at = bisect(weights, False, key=is_below_best)
        return min(
            weights[max(at - 1, 0) : at + 1], key=lambda one: self._loss(one * self._counted)[0]
        )

    def _changes(self, bias: Array, corrections: Array) -> Array:
        return np.asarray(self._basis @ corrections + self._bias_shares * bias)

    def refine(self, deviation: float, rebalance: bool = False) -> list[Term]:
        """`deviation` is how far, in nats, a correction is expected to go. To
        `rebalance` is to fit again, with more freedom for the terms that used theirs."""
        terms = self._optimise(deviation)
        for _ in range(_REBALANCINGS * rebalance):
            self._update_freedom(terms, deviation)
            terms = self._optimise(deviation)
        return terms

    def _update_freedom(self, terms: Sequence[Term], deviation: float) -> None:
        """MacKay's rule: the size of a term's corrections, per direction that the data decides."""
        scores = self._design @ all_scores(terms) + self._log_priors
        directions, owners = scores.shape[1] - 1, self._correction_owners
        bends = derivatives(scores, self._rows)[1].sum(axis=1) / directions
        certainty = self._basis_transposed.power(2) @ (self._squared @ bends)
        certainty *= deviation**2 * self._freedom[owners]
        determined = directions * np.bincount(owners, certainty / (1 + certainty), len(terms))
        size = np.bincount(owners, (self._corrections**2).sum(axis=1), len(terms)) / deviation**2
        self._freedom = (_OVERLAP * size + 1) / (determined + 1)

    def _optimise(self, deviation: float) -> list[Term]:
        expected_weight = self._shared_weight / (1 + _HANDOVER * deviation)
        weight_precision = (_WEIGHT_DEVIATION * expected_weight) ** -2.0
        precision = deviation**-2.0 / self._freedom[self._correction_owners]
        terms, classes = len(self._weights), len(self._bias)
        curvatures = np.concatenate(
            [
                self._weight_curvatures + weight_precision,
                np.full(classes, self._bias_curvature + 1),
                np.repeat(self._curvatures + precision, classes),
            ]
        )
        scales = np.sqrt(curvatures)

        def unpack(scaled: Array) -> tuple[Array, Array, Array]:
            weights, bias, corrections = np.split(scaled / scales, [terms, terms + classes])
            return np.maximum(weights, 0), bias, corrections.reshape(-1, classes)

        def objective(scaled: Array) -> tuple[float, Array]:
            weights, bias, corrections = unpack(scaled)
            tables = weights[self._owners, None] * self._counted + self._changes(bias, corrections)
            loss, gradient = self._loss(tables)
            drift = scaled[:terms] / scales[:terms] - expected_weight
            loss += (weight_precision * drift @ drift + bias @ bias) / 2
            loss += precision @ (corrections**2).sum(1) / 2
            by_weight = np.bincount(self._owners, np.einsum("ij,ij->i", gradient, self._counted))
            parts = [
                by_weight * (weights > 0) + weight_precision * drift,
                self._bias_shares[:, 0] @ gradient + bias,
                (self._basis_transposed @ gradient + precision[:, None] * corrections).ravel(),
            ]
            return loss, np.concatenate(parts) / scales

        start = np.concatenate([self._weights, self._bias, self._corrections.ravel()]) * scales
        options = {"maxiter": _MOST_ITERATIONS, "ftol": 2e-5}
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self._weights, self._bias, self._corrections = unpack(best.x)
        changes = np.split(self._changes(self._bias, self._corrections), self._ends[:-1])
        return [
            term.adjusted(weight, change)
            for term, weight, change in zip(self._terms, self._weights, changes, strict=True)
        ]
