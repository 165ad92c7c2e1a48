import json
import os
import shutil

import numpy as np
import pytest

import edgebayes
from edgebayes_runtime import DeviceError, Model
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device import comparison
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.comparison import compare_under_emulation
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import TARGETS
from support import ROOT, assert_refused, awkward_rows, band_model, cli, random_model

VECTOR_PATHS = dict(zip(TARGETS, ["neon", "neon", "vfp", "integer"], strict=True))


def awkward_signal(window, axes):
    """Ordinary windows, very quiet and very loud ones, and each kind of unusable one."""
    windows = np.random.default_rng(window).normal(size=(8, window, axes)).astype(np.float32)
    windows *= np.float32([1, 1e-25, 1e25, 1e-41, 0, 1, 1, 1])[:, None, None]
    windows[5, -1] = np.nan
    windows[6, 3 : window // 8] = 9
    windows[7] += 1000
    return windows.reshape(-1, axes)


@pytest.mark.parametrize("target", TARGETS)
def test_recordings_validate(simulated, simulated_model, target):
    done = cli("validate", simulated_model, simulated, "--target", target, "--limit", 20, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["compared"], report["mismatches"]) == (0, 20, 0)
    assert report["vector_path"] == VECTOR_PATHS[target]
    assert 5000 < report["instructions"] <= report["worst_instructions"]
    assert 100 < report["stack_bytes"] < 700
    assert report["ram_bytes"] > Model.load(simulated_model).stream_bytes


def test_the_trace_and_the_counter_count_alike(simulated, simulated_model):
    bare, linux = (
        edgebayes.validate(simulated_model, simulated, target, limit=3).instructions
        for target in ("cortex-a53", "linux-arm64")
    )
    assert linux == pytest.approx(bare, rel=0.05)


@pytest.mark.parametrize("target", ["cortex-a53", "cortex-m4", "cortex-m0"])
def test_random_models_and_awkward_inputs_give_the_hosts_bits(target, monkeypatch):
    monkeypatch.setattr(comparison, "runtime_bytes", lambda *_: None)  # a build per kind of model
    firmware = build_firmware(TARGETS[target])
    random = np.random.default_rng(0)
    for _ in range(12):
        model = random_model(random)
        batch = Batch(awkward_rows(random, 40, model.feature_count), "rows")
        assert compare_under_emulation(model, [batch], firmware).first_mismatch is None
    for window, axes in [(64, 3), (128, 2), (512, 1)] + [(16384, 1)] * (target != "cortex-m0"):
        model = band_model(Bands(1000, window, axes, ((0, 1, 9), (9, 2, 3), (0, 16, 2)), axes == 2))
        floats = awkward_signal(window, axes)
        integers = (floats[: window + 5].clip(-3, 3) * 9999).astype(np.int16)
        batches = [Batch(floats, "floats"), Batch(integers, "int16", ending="flush")]
        result = compare_under_emulation(model, batches, firmware)
        assert (result.compared, result.first_mismatch) == (10, None)


def sabotaged(tmp_path, statement):
    """A copy of the sources in which the guest runs `statement` just before it decides."""
    for folder in ("runtime_c", "firmware_examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    source = tmp_path / "runtime_c/src/score.c"
    before, call, after = source.read_text().partition("    eb_decide(")
    source.write_text(before + statement + call + after)
    return tmp_path


def test_one_wrong_score_in_the_guest_fails_validate(simulated, simulated_model, tmp_path):
    root = sabotaged(tmp_path, "static int calls; scoring.scores[1] -= ++calls == 7;")
    (tmp_path / "sitecustomize.py").write_text(
        "from functools import partial; from pathlib import Path\n"
        "from edgebayes_runtime.device import firmware\n"
        f"firmware.build_firmware = partial(firmware.build_firmware, root=Path({str(root)!r}))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = cli("validate", simulated_model, simulated, "--target", "cortex-a53", env=environment)
    assert done.returncode == 1
    assert "FAILED" in done.stdout
    assert " 1 mismatches" in done.stdout
    assert "scores" in done.stdout


@pytest.mark.parametrize(
    ("target", "statement", "words"),
    [
        ("cortex-a53", "__builtin_trap();", "faulted"),
        ("cortex-m0", "__builtin_trap();", "faulted"),
        ("linux-arm64", "__builtin_trap();", "stopped"),
        ("cortex-m4", "for (;;) {}", "hung"),
    ],
)
def test_a_fault_or_hang_in_the_guest_fails(target, statement, words, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)  # for a core dump
    firmware = build_firmware(TARGETS[target], sabotaged(tmp_path, statement))
    model = random_model(np.random.default_rng(0))
    batch = Batch(np.zeros((1, model.feature_count)), "a row")
    with pytest.raises(DeviceError, match=words):
        compare_under_emulation(model, [batch], firmware, timeout=3)


def test_a_model_too_big_for_the_board_is_told_what_it_needs(simulated, tmp_path):
    edgebayes.train(simulated, tmp_path / "model.ebb", window=2048)
    done = cli("validate", tmp_path / "model.ebb", simulated, "--target", "cortex-m0")
    assert_refused(done, "bytes of RAM", "--window")


def test_a_missing_tool_is_named_with_its_package(simulated, simulated_model):
    arguments = ("validate", simulated_model, simulated, "--target", "cortex-m4")
    assert_refused(cli(*arguments, env=os.environ | {"PATH": ""}), "install gcc-arm-none-eabi")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["cwru", "fan_mems"])
def test_real_recordings_validate(public_data, name, target):
    data, is_small = public_data / "vibration" / name, target == "cortex-m0"
    training = edgebayes.train(data, window=1024 if is_small and name == "cwru" else None)
    result = edgebayes.validate(training.model, data, target, limit=100 if is_small else None)
    windows = sum(one.windows for one in training.classes)
    assert (result.compared, result.mismatches) == (100 if is_small else windows, 0)
