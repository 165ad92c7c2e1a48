"""Each vector path under ASan and UBSan, on sound blobs and on mutated ones."""

import subprocess

import pytest

from edgebayes_runtime.device.firmware import include_flags, part_sources, runtime_sources
from specimens import specimens
from support import ROOT

BUILDS = {
    "vector": "clang -O2 -march=native -ffp-contract=fast",
    "scalar": "gcc -O1 -DEB_SCALAR",
    "integer": "gcc -O1 -DEB_NO_FPU",
}
SANITIZE = ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module", params=BUILDS)
def exercise(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("sanitized") / "exercise"
    sources = [ROOT / "tests/c/exercise.c", ROOT / "tests/c/driving.c", *runtime_sources()]
    sources += part_sources("monitor")
    compiler = [*BUILDS[request.param].split(), *SANITIZE, "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *include_flags(), *sources, "-o", program], check=True)
    return program


@pytest.mark.parametrize(
    ("models", "mutations"), [(12, 300), pytest.param(30, 3000, marks=pytest.mark.long)]
)
def test_the_runtime_stays_in_its_buffers(exercise, models, mutations, tmp_path):
    for model, inputs in specimens(models):
        model.save(tmp_path / "model.ebb")
        inputs.tofile(tmp_path / "inputs")
        command = [exercise, tmp_path / "model.ebb", tmp_path / "inputs", str(mutations)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        *scores, opened = map(int, done.stdout.split())
        assert scores == model.results(inputs, rpm=1800, scores=True).scores.ravel().tolist()
        assert 1 < opened <= mutations
