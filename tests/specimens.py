"""Small models of every kind, each with input that reaches its answers."""

from dataclasses import replace

import numpy as np

from edgebayes.vibration.bearings import CATALOGUE, Bearing
from edgebayes.vibration.front_end import feature_extractor
from edgebayes.vibration.order_front_end import design_orders
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.front_ends import Bands, Baseline, Life
from support import awkward_rows, band_model, random_model
from test_counters import referenced


def specimens(count):
    """`count` random models of rows, and then one for each front end. Every other one carries a
    reference for drift."""
    for number, (model, inputs) in enumerate(_plain_specimens(count)):
        if number % 2:
            rows = np.random.default_rng(number).normal(size=(99, model.feature_count))
            model = referenced(model, np.float32(rows), budget=1 << 20)
        yield model, inputs


def _plain_specimens(count):
    random = np.random.default_rng(5)
    for _ in range(count):
        model = random_model(random)
        yield model, awkward_rows(random, 6, model.feature_count)
    for window, axes in [(64, 3), (256, 1)]:
        runs = ((0, 1, 3), (3, 2, 1), (window // 2 - 16, 16, 1), (window // 2 - 1, 1, 1))
        samples = random.normal(size=(3 * window + 9, axes)).astype(np.float32)
        yield band_model(Bands(100, window, axes, runs, axes == 3)), samples
    # At this rate and 1,800 rpm, the mutants' few samples reach an answer too.
    bearings = [CATALOGUE["6205"], Bearing(1.25, 25, 12.5, 0.2), Bearing(24, 25, 0.625, 0.75)]
    orders = replace(design_orders(bearings, 12000, [0.2, 3.55, 32], "g"), sample_rate=1930)
    turns = np.arange(4700) / 64
    lines = np.sin(2 * np.pi * np.outer(turns, [1.065, 0.2, 3.55])).T
    yield (
        feature_extractor(orders),
        np.float32(random.normal(size=4700) * 3 ** lines[1:].sum(0) + 9 * lines[0]),
    )
    bands, samples = (100, 64, 1, ((0, 4, 8),)), np.float32(random.normal(size=300))
    for front_end in (Life(*bands), Baseline(*bands, points=((1790, 1810, 0),))):
        contents = feature_extractor(Life(*bands)).contents
        changes = {"front_end": front_end, "feature_count": len(front_end.feature_names)}
        yield Model(blob.encode(replace(contents, limits=np.array([-9]), **changes))), samples
