"""Small models of every kind, each with input that reaches its answers."""

from dataclasses import replace

import numpy as np

from edgebayes.vibration.bearings import CATALOGUE, Bearing
from edgebayes.vibration.front_end import feature_extractor
from edgebayes.vibration.order_front_end import design_orders
from edgebayes_runtime import Model, blob
from edgebayes_runtime.blob.front_ends import Bands, Baseline, Life
from edgebayes_runtime.blob.sparse import Sparse
from edgebayes_runtime.texts import TextRows
from support import awkward_rows, band_model, model_of, random_model
from test_counters import referenced
from text_models import awkward_texts, random_text_model


def specimens(count):
    """`count` random models of rows, and then one for each front end. Every other one carries a
    reference for drift."""
    for number, (model, inputs) in enumerate(_plain_specimens(count)):
        if number % 2:
            rows = np.random.default_rng(number).normal(size=(99, model.feature_count))
            model = referenced(model, np.float32(rows), budget=1 << 20)
        yield model, inputs


def sparse_model(random, kept=30, threshold=None):
    numbers = np.sort(random.choice(1 << 24, kept, replace=False))
    weights = blob.WeightBlock(random.integers(0, 65536, (kept + 1, 3)), 2.0**-7)
    return model_of([weights], [1] * 3, front_end=Sparse(1 << 24, numbers, threshold))


def sparse_inputs(random, model, count):
    """Rows of up to 60 features, some of which the model has not kept."""
    numbers = np.union1d(model.contents.front_end.numbers, [0, 5, 2**32 - 2])
    chosen = (np.unique(random.choice(numbers, size)) for size in random.integers(0, 60, count))
    rows = ((own.tolist(), awkward_rows(random, 2, len(own))[0].tolist()) for own in chosen)
    return [dict(zip(*row, strict=True)) for row in rows]


def as_svmlight(rows):
    lines = (" ".join(["1", *(f"{key}:{value}" for key, value in row.items())]) for row in rows)
    return "".join(f"{line}\n" for line in lines).encode()


def text_inputs(random, model, count):
    texts = [awkward_texts(random, count) for _ in range(model.text_count)]
    return TextRows(awkward_rows(random, count, model.feature_count), texts)


def packed_specimens(count):
    """Models of text, of text among other columns and of sparse features, in turn."""
    random = np.random.default_rng(6)
    for number in range(count):
        if number % 3 == 2:
            model = sparse_model(random, threshold=1.5 if number % 2 else None)
            yield model, sparse_inputs(random, model, 12)
        else:
            model = random_text_model(random, is_mixed=number % 3 == 1)
            yield model, text_inputs(random, model, 12)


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
