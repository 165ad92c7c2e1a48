"""Random models and a way to run the command line, for any test."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from edgebayes_runtime import Model, blob

ROOT = Path(__file__).parents[1]


def cli(*arguments, **options):
    command = [sys.executable, "-m", "edgebayes", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def assert_refused(done, *words):
    """Exit status 2, and a last line that holds these words."""
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr
    last = done.stderr.splitlines()[-1]
    assert all(str(word) in last for word in words), last


def random_grid(random, count, columns, cost_bits=8, drops=False, step=None, origin=None):
    sizes = random.integers(1, 20, count) if step is None else np.full(count, 16)
    steps = 2.0 ** random.integers(-3, 2, count) if step is None else np.full(count, step)
    origins = random.integers(-12, 2, count) if origin is None else np.full(count, origin)
    tables = [random.integers(0, 2**cost_bits, (size, columns)) for size in sizes]
    familiar = np.tile([-200.0, 200.0], (count, 1))
    return blob.GridBlock(steps, origins, familiar, tables, cost_bits, drops, random.random() < 0.5)


def random_gaussian(random, count, columns):
    shape = (columns, count)
    return blob.GaussianBlock(
        random.normal(size=shape), random.uniform(2, 20, shape), random.uniform(0, 300, shape)
    )


def random_edges(random, count, columns, cost_bits):
    exact_share, low = random.choice([0, 0.2]), random.choice([-2.0, -100.0])

    def bins(most=7):
        edges = np.unique(random.integers(-30, 30, random.integers(0, most)) / 16).astype(
            np.float32
        )
        return blob.Bins(edges, low, 4.0, random.random() < exact_share)

    most = random.choice([4, 16, 16, 150], random.integers(1, 3))
    single_count = count if random.random() < 0.5 else count % 3 or 1
    singles = [[bins(random.choice(most))] for _ in range(single_count)]
    own = singles + [[bins(), bins()] for _ in range((count - len(singles)) // 2)]
    sizes = [np.prod([len(axis) for axis in axes]) for axes in own]
    tables = [random.integers(0, 2**cost_bits, (size, columns)) for size in sizes]
    return blob.EdgeBlock(own, tables, cost_bits, random.random() < 0.5)


def random_bernoulli(random, count, columns):
    tables = random.integers(0, 256, (count, 2, columns))
    return blob.BernoulliBlock(random.integers(-4, 4, count) / 4, list(tables))


def random_transforms(random, inputs):
    parameters = {"linear": [0], "wrap": [0.75, 24], "box-cox": [0, 0.5, -2]}
    parameters["yeo-johnson"] = [0, 0.25, 2, 3]
    return {
        int(index): blob.Transform(kind, 0.25, 1.5, float(random.choice(parameters[kind])))
        for index, kind in zip(random.integers(0, inputs, 4), parameters, strict=True)
    }


def model_of(blocks, regimes, nats_per_unit=1 / 200, **fields):
    columns = sum(regimes)
    defaults = {
        "feature_count": sum(map(len, blocks)),
        "classes": [f"class {index}" for index in range(len(regimes))],
        "regimes": regimes,
        "score_scale": blob.scale_for(nats_per_unit),
        "priors": -7 * np.arange(columns),
        "limits": np.full(columns, blob.NO_LIMIT),
        "blocks": blocks,
    }
    return Model(blob.encode(blob.Contents(**defaults | fields)))


def band_model(bands, classes=3):
    """Random tables behind this front end."""
    grid = random_grid(
        np.random.default_rng(0), len(bands.feature_names), classes, 8, False, 8, -12
    )
    return model_of([grid], [1] * classes, front_end=bands)


def awkward_rows(random, count, width):
    """Mostly ordinary values; the rest are ties between bins, extremes and missing ones."""
    rows = random.normal(0, 2, (count, width)).astype(np.float32)
    odd = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-42, -1e-42, 3e38, -3e38, 1e9, -300.0]
    odd += list(np.arange(-20, 20) / 16)
    share = random.choice([0, 0.02, 0.5], (count, 1))
    rows = np.where(random.random(rows.shape) < share, random.choice(odd, rows.shape), rows)
    rows[-1] = np.nan
    return rows.astype(np.float32)


def random_model(random):
    """Up to three blocks of any kind, with or without regimes, picks, transforms and names."""
    regimes = random.integers(1, random.choice([2, 4]), random.integers(1, 12)).tolist()
    columns = sum(regimes)
    makers = [
        lambda count: random_grid(random, count, columns, 8, random.random() < 0.3),
        lambda count: random_grid(random, count, columns, 16),
        lambda count: random_gaussian(random, count, columns),
        lambda count: random_edges(random, count, columns, int(random.choice([8, 16]))),
        lambda count: random_bernoulli(random, count, columns),
        lambda count: blob.WeightBlock(random.integers(0, 65536, (count, columns)), 2.0**-7),
    ]
    sizes = random.choice([1, 2, 3, 4, 5, 9, 16, 19, 37], random.integers(1, 4))
    blocks = [makers[random.integers(len(makers))](int(size)) for size in sizes]
    fields = {"limits": -random.integers(0, 300 * sum(sizes), columns)}
    if random.random() < 0.4:
        fields |= {"feature_count": 7, "picks": random.integers(0, 7, sum(map(len, blocks)))}
        fields["transforms"] = random_transforms(random, len(fields["picks"]))
        fields["feature_names"] = list("abcdefg")
        fields["categories"] = {1: ["pump", "fan"], 6: ["\u8f74"]}
    return model_of(blocks, regimes, 10 ** random.uniform(-5, -1), **fields)
