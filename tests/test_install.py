"""Installs that do not depend on the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The files that git would hold, committed to a repository of their own."""
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *arguments, cwd=copy)
    return copy


def wheel_by_way_of_sdist(repository):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=repository)
    return next(repository.glob("dist/*.whl"))


def git_url(repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel_by_way_of_sdist, git_url])
def test_an_install_trains_predicts_and_validates(source, repository, simulated, tmp_path):
    site = tmp_path / "site"
    install = ["install", "--no-deps", "--no-build-isolation", "--target", site]
    run(sys.executable, "-m", "pip", *install, source(repository))
    shutil.rmtree(repository)

    # -S keeps the editable install out, while its dependencies stay on the path.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path, "XDG_CACHE_HOME": str(tmp_path)}

    def python(*arguments):
        return run(sys.executable, "-S", *arguments, cwd=tmp_path, env=environment)

    sources = python("-c", "from edgebayes_runtime.device.firmware import *; print(SOURCES)")
    assert Path(sources.strip()) == site / "edgebayes_runtime"
    program = site / "bin/edgebayes"
    python(program, "train", simulated, "-o", "model.ebb")
    assert "\touter_race\t" in python(program, "predict", "model.ebb", simulated / "outer_race")
    options = ["--target", "cortex-a53", "--limit", 10, "--json"]
    report = json.loads(python(program, "validate", "model.ebb", simulated, *options))
    assert (report["compared"], report["mismatches"]) == (10, 0)
