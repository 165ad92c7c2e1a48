"""Each vector path under ASan and UBSan, on sound blobs and on mutated ones."""

import subprocess

import numpy as np
import pytest

from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device.firmware import include_flags, runtime_sources
from support import ROOT, awkward_rows, band_model, random_model

BUILDS = {
    "vector": "clang -O2 -march=native -ffp-contract=fast",
    "scalar": "gcc -O1 -DEB_SCALAR",
    "integer": "gcc -O1 -DEB_NO_FPU",
}
SANITIZE = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module", params=BUILDS)
def exercise(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("sanitized") / "exercise"
    sources = [ROOT / "tests/c/exercise.c", *runtime_sources()]
    compiler = [*BUILDS[request.param].split(), *SANITIZE, "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *include_flags(), *sources, "-o", program], check=True)
    return program


def cases(count):
    random = np.random.default_rng(5)
    for _ in range(count):
        model = random_model(random)
        yield model, awkward_rows(random, 6, model.feature_count)
    for window, axes in [(64, 3), (256, 1)]:
        runs = ((0, 1, 3), (3, 2, 1), (window // 2 - 16, 16, 1), (window // 2 - 1, 1, 1))
        samples = random.normal(size=(3 * window + 9, axes)).astype(np.float32)
        yield band_model(Bands(100, window, axes, runs, axes == 3)), samples


@pytest.mark.parametrize(
    ("models", "mutations"), [(12, 300), pytest.param(30, 3000, marks=pytest.mark.long)]
)
def test_the_runtime_stays_in_its_buffers(exercise, models, mutations, tmp_path):
    for model, inputs in cases(models):
        model.save(tmp_path / "model.ebb")
        inputs.tofile(tmp_path / "inputs")
        command = [exercise, tmp_path / "model.ebb", tmp_path / "inputs", str(mutations)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        *scores, opened = map(int, done.stdout.split())
        assert scores == model.results(inputs, scores=True).scores.ravel().tolist()
        assert 1 < opened <= mutations
