"""libFuzzer on every parser written in C. EDGEBAYES_FUZZ_SECONDS is the length of a long run."""

import json
import os
import subprocess

import pytest

import fuzz
from edgebayes_runtime import Model, ModelError, blob
from fuzz.seeds import specimens
from support import ROOT

SHORT_RUNS = {"blob": 20000, "text": 3000, "protocol": 3000, "gateway": 800, "svmlight": 30000}
# The files that each target is for, and the share of their lines that it must reach.
DEPTHS = {
    "blob": (["runtime_c/src/*.c"], 0.9),
    "text": (["runtime_c/src/text*.c", "runtime_c/src/term*.c", "runtime_c/src/token*.c"], 0.7),
    "protocol": (["runtime_c/src/protocol/*.c", "runtime_c/src/store/*.c"], 0.9),
    "svmlight": (["bindings/native/host_svmlight.c"], 0.9),
    "gateway": (["firmware_examples/gateway/*.c"], 0.8),
}


def assert_nothing_found(target, folder, *options):
    fuzz.plant(target, folder)
    done = fuzz.run(target, folder, "-close_fd_mask=3", *options)
    assert done.returncode == 0, f"in {folder}: {done.stderr[-5000:]}"


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_a_short_seeded_run_finds_nothing(target, tmp_path):
    assert_nothing_found(target, tmp_path, "-seed=1", f"-runs={SHORT_RUNS[target]}")
    if target == "gateway":
        command = [fuzz.programs(fuzz.SANITIZED) / target, "-runs=0", "corpus"]
        printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
        lines = [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]
        assert {"window", "alarm", "lost", "model", "clip"} <= {line["event"] for line in lines}


@pytest.mark.long
@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_a_long_run_goes_deep_and_finds_nothing(target, tmp_path):
    seconds = int(os.environ.get("EDGEBAYES_FUZZ_SECONDS", 600))
    assert_nothing_found(target, tmp_path, f"-max_total_time={seconds}")
    patterns, share = DEPTHS[target]
    own = {path.resolve() for pattern in patterns for path in ROOT.glob(pattern)}
    lines = [counts for path, counts in fuzz.coverage(target, tmp_path).items() if path in own]
    reached, total = map(sum, zip(*lines, strict=True))
    print(f"{target}: {reached:,} of {total:,} lines")
    assert reached >= share * total


def one_blob_of_each_kind():
    """The smallest that holds each section."""
    blobs = sorted((model.blob for model, _ in specimens()), key=len, reverse=True)
    return set({tag: data for data in blobs for tag, _ in blob.sections(data)}.values())


def test_every_truncation_and_flipped_bit_of_each_kind_of_blob_is_refused():
    for data in one_blob_of_each_kind():
        cut = (data[:length] for length in range(len(data)))
        whole = int.from_bytes(data, "little")
        flipped = ((whole ^ 1 << bit).to_bytes(len(data), "little") for bit in range(8 * len(data)))
        for damaged in (*cut, *flipped):
            with pytest.raises(ModelError):
                Model(damaged)
