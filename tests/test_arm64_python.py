"""edgebayes_runtime, built for aarch64, in Debian's arm64 Python under QEMU."""

import os
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest

from edgebayes_runtime.device.targets import find_tool
from gateways import bearing_file, signal
from support import ROOT, random_model

pytestmark = pytest.mark.long

PACKAGES = ("python3-minimal", "python3-numpy", "python3-cffi-backend", "libpython3-dev")

# Prints the machine, then a digest of all that each model gives.
PROGRAM = """
import hashlib, pathlib, platform, sys
import numpy as np
from edgebayes_runtime import Model

print(platform.machine())
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.ebb")):
    model, inputs = Model.load(path), np.load(path.with_suffix(".npy"))
    wanted = {"scores": True, "probabilities": True}
    if model.sample_rate:
        stream = model.stream(features=True, **wanted)
        stream.set_speed(1800)
        results = stream.push(inputs)
    else:
        results = model.results(inputs, **wanted)
    parts = (results.answers, results.scores, results.probabilities, results.features)
    bits = b"".join(part.tobytes() for part in parts if part is not None)
    print(path.name, len(results), hashlib.sha256(bits).hexdigest())
"""


@pytest.fixture(scope="module")
def arm64_root():
    """Unpacked with an apt state of its own, so this computer's packages stay as they are."""
    home = ROOT / "build/arm64"
    if not (home / "root").exists():
        for folder in ("lists/partial", "cache/archives/partial"):
            (home / folder).mkdir(parents=True, exist_ok=True)
        (home / "status").touch()
        settings = {
            "APT::Architecture": "arm64",
            "APT::Architectures::": "arm64",
            "Debug::NoLocking": 1,
            "Dir::State::Lists": home / "lists",
            "Dir::State::status": home / "status",
            "Dir::Cache": home / "cache",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run(
            [*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES], check=True
        )
        for package in home.glob("cache/archives/*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, home / "draft"], check=True)
        (home / "draft").rename(home / "root")
    return home / "root"


def cross_built(root, folder):
    """The package, with the extension that setup.py would build there."""
    package = folder / "edgebayes_runtime"
    shutil.copytree(
        ROOT / "bindings/edgebayes_runtime", package, ignore=shutil.ignore_patterns("*.so")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        ffi = runpy.run_path("bindings/build_extension.py")["ffi"]
    ffi.emit_c_code(str(folder / "native.c"))
    options = ffi._assigned_source[3]
    headers = [*options["include_dirs"], *root.glob("usr/include/python3.*")]
    command = [
        find_tool("aarch64-linux-gnu-gcc"),
        "-shared",
        "-fPIC",
        *options["extra_compile_args"],
    ]
    command += [*(f"-I{one}" for one in headers), "-idirafter", root / "usr/include"]
    command += [folder / "native.c", *options["sources"], "-o", package / "_native.abi3.so"]
    subprocess.run(command, cwd=ROOT, check=True)
    return folder


def test_it_gives_the_hosts_bits(arm64_root, simulated_model, tmp_path):
    random = np.random.default_rng(0)
    samples = np.concatenate([signal("normal", 3), signal("inner_race", 3)])
    cases = [(bearing_file(), samples), (simulated_model.read_bytes(), samples)]
    for model in (random_model(random) for _ in range(30)):
        rows = random.normal(0, 2, (200, model.feature_count)).astype(np.float32)
        rows[random.random(rows.shape) < 0.02] = np.nan
        cases.append((bytes(model.blob), rows))
    for number, (content, inputs) in enumerate(cases):
        (tmp_path / f"{number}.ebb").write_bytes(content)
        np.save(tmp_path / f"{number}.npy", inputs)

    libraries = arm64_root / "usr/lib/aarch64-linux-gnu"
    search = [
        arm64_root / "lib/aarch64-linux-gnu",
        libraries,
        libraries / "blas",
        libraries / "lapack",
    ]
    qemu = [find_tool("qemu-aarch64"), "-cpu", "cortex-a53", "-L", arm64_root]
    qemu += [
        "-E",
        f"LD_LIBRARY_PATH={os.pathsep.join(map(str, search))}",
        arm64_root / "usr/bin/python3",
    ]
    environment = {"PYTHONPATH": str(cross_built(arm64_root, tmp_path / "site"))}
    on_arm = subprocess.check_output(
        [*qemu, "-c", PROGRAM, tmp_path], env=environment, text=True
    ).splitlines()
    on_host = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, tmp_path], text=True
    ).splitlines()
    assert on_arm[0] == "aarch64" and len(on_arm) == len(cases) + 1
    assert on_arm[1:] == on_host[1:]
