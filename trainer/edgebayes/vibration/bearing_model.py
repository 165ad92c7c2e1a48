"""The `bearing` command: a fault model trained on simulated machines alone."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import t as student

from edgebayes_runtime import Array, InputError, Model, blob
from edgebayes_runtime.blob.orders import FAULTS, FEATURES, LEADS, Orders, columns

from ..fitting.heavy_tails import DEGREES_OF_FREEDOM
from ..progress import track
from .bearings import Bearing, Numbers, named_bearings
from .front_end import feature_extractor
from .machine import random_machine
from .order_front_end import design_orders

CLASSES = ("normal", *FAULTS)

_MACHINES = {"normal": 900} | dict.fromkeys(FAULTS, 300)
_SCORED = columns("strongest", *LEADS)
_BINS = 32
_STEPS = np.array([1.0, 0.5, 0.5, 0.5, 0.5])
_ORIGINS = np.array([-4, -16, -16, -16, -16])
_NATS_PER_UNIT = 1 / 8
# These two set the sensitivity: the deepest ball-pass modulation (outer, inner) of a bearing that
# is still good, and the comb score at which each kind of defect is half visible.
_WORST_GOOD_BEARING = (0.08, 0.2)
_HALF_VISIBLE = (15.0, 19.0, 19.0, 20.0)
_SEVERITIES = 30  # the span of scores over which defects spread
_SMOOTHING_BINS = 1.5


@dataclass(frozen=True)
class BearingTraining:
    model: Model
    bearings: list[Bearing]
    machines: int  # simulated


def _simulated_rows(
    extractor: Model, bearing: Bearing, label: str, random: np.random.Generator
) -> Array:
    """The scored features of one window of a new machine, whose speed is stated up to 2% off."""
    rate = extractor.sample_rate
    # Features have no unit of time, so few samples a revolution serve for any rate.
    per_turn = np.clip(rate * 60 / random.uniform(600, 3600), 70, random.uniform(200, 400))
    rpm = np.full(int(random.choice([20, 33, 33]) * per_turn), rate * 60 / per_turn)
    sound = random_machine(random, rate, rpm, bearing, label, ball_pass=_WORST_GOOD_BEARING)
    stated = rpm[0] * random.uniform(0.98, 1.02)
    features = extractor.results(sound, rpm=stated, features=True).features
    assert features is not None
    return np.asarray(features[0, _SCORED])


def _counted_costs(rows: Array, weights: Array) -> Array:
    """Features by bins: minus the log of a smoothed histogram."""
    bins = np.clip(np.round(rows / _STEPS) - _ORIGINS, 0, _BINS - 1).astype(int)
    counts = np.array([np.bincount(column, weights, _BINS) for column in bins.T])
    shares = gaussian_filter1d(counts / max(weights.sum(), 1e-9), _SMOOTHING_BINS)
    return np.asarray(-np.log(shares + 1e-4))


def _fit(simulated: dict[str, Array], orders: Orders) -> blob.Contents:
    """One regime per fault, and four for `normal`: one for each comb that may happen to lead.

    Each of those shares its tables of leads with that fault. So the leads only choose among the
    faults, and `strongest` alone decides whether there is one: two high combs in a tie cannot
    read as health.
    """
    healthy = simulated["normal"]
    scores = (_ORIGINS[0] + np.arange(_BINS)) * _STEPS[0]
    normals, faults, shares = [], [], []
    for lead, (fault, half_visible) in enumerate(zip(FAULTS, _HALF_VISIBLE, strict=True), 1):
        rows = simulated[fault]
        visible = (rows[:, lead] >= 0) / (1 + np.exp(2 * (half_visible - rows[:, 0])))
        leads = _counted_costs(rows, visible)[1:]
        # A defect may have any severity, whatever the simulator happened to draw.
        faint = np.minimum(np.logaddexp(0, half_visible - scores), 12)
        faults.append([faint + np.log(_SEVERITIES), *leads])
        led = healthy[healthy[:, lead] >= 0, 0]
        usual = led if len(led) >= 10 else healthy[:, 0]
        spread = max(usual.std(), _STEPS[0] / 2)
        normals.append([-student.logpdf(scores, DEGREES_OF_FREEDOM, usual.mean(), spread), *leads])
        shares.append(max(len(led), 1) / len(healthy))
    costs = np.array(normals + faults).transpose(1, 2, 0)
    costs -= costs.min(axis=(1, 2), keepdims=True)
    tables = list(np.minimum(np.round(costs / _NATS_PER_UNIT), 255))
    any_value = np.tile([-1e9, 1e9], (len(_SCORED), 1))
    return blob.Contents(
        feature_count=len(FEATURES),
        classes=CLASSES,
        regimes=[len(FAULTS)] + [1] * len(FAULTS),
        score_scale=blob.scale_for(_NATS_PER_UNIT),
        priors=np.round(np.log(shares + [1] * len(FAULTS)) / _NATS_PER_UNIT),
        limits=np.full(2 * len(FAULTS), blob.NO_LIMIT),
        blocks=[blob.GridBlock(_STEPS, _ORIGINS, any_value, tables)],
        picks=np.array(_SCORED),
        front_end=replace(orders, healthy_class=0),
        notes={"trained_on": "simulation"},
    )


def bearing(
    output: str | os.PathLike[str] | None = None,
    *,
    rate: int,
    bearing: str | Sequence[str] | None = None,
    geometry: Numbers | Sequence[Numbers] | None = None,
    orders: Numbers | Sequence[Numbers] | None = None,
    ignore: Numbers | Sequence[Numbers] | None = None,
    unit: str | None = None,
    sensitivity: float | None = None,
) -> BearingTraining:
    """Makes a model for these bearings from no recording, and saves it as `output` if given.

    >>> model = bearing("pump.ebb", bearing="6205", rate=12000).model
    >>> model.predict(samples, rpm=1780)
    """
    bearings = named_bearings(bearing, geometry, orders)
    if not bearings:
        raise InputError("name the bearing: give --bearing, --geometry or --orders")
    front_end = design_orders(bearings, rate, ignore, unit, sensitivity)
    extractor, random = feature_extractor(front_end), np.random.default_rng(0)
    labels = np.repeat(list(_MACHINES), list(_MACHINES.values()))
    rows = np.array(
        [
            _simulated_rows(extractor, bearings[i % len(bearings)], label, random)
            for i, label in enumerate(track(labels, "Simulating machines", len(labels)))
        ]
    )
    usable = np.isfinite(rows).all(axis=1)
    simulated = {label: rows[usable & (labels == label)] for label in CLASSES}
    model = Model(blob.encode(_fit(simulated, front_end)))
    if output is not None:
        model.save(output)
    return BearingTraining(model, bearings, len(labels))
