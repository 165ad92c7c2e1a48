"""The runtime as users build it: with their compiler and flags, and nothing to link against."""

import subprocess

import numpy as np
import pytest

from edgebayes_runtime import blob
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.batch import Batch
from edgebayes_runtime.device.comparison import compare_under_emulation
from edgebayes_runtime.device.targets import TARGETS
from support import awkward_rows, band_model, model_of, random_gaussian, random_grid

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
BARE_METAL = [name for name, target in TARGETS.items() if target.bare_metal]
ALL_CALLS = (*firmware.SCORING_CALLS, *firmware.STREAM_CALLS, "eb_stream_flush", "eb_error_text")


def scoring_model():
    random = np.random.default_rng(0)
    return model_of([random_grid(random, 21, 5), random_gaussian(random, 43, 5)], [1] * 5)


def front_end_model():
    return band_model(Bands(12000, 1024, 1, ((0, 8, 64),)))


@pytest.mark.parametrize("name", BARE_METAL)
def test_the_runtime_links_alone_and_has_no_mutable_globals(name):
    image = firmware.linked_runtime(TARGETS[name], ALL_CALLS)
    assert firmware.run_tool(TARGETS[name], "nm", "--undefined-only", image) == ""
    symbols = firmware.run_tool(TARGETS[name], "nm", "--size-sort", image).splitlines()
    assert any(line.endswith(" eb_classify") for line in symbols)
    assert [line for line in symbols if line.split()[1] in "bBdD"] == []


def test_flash_on_the_m4():
    assert firmware.runtime_bytes(TARGETS["cortex-m4"], scoring_model()) <= 6 * 1024
    assert firmware.runtime_bytes(TARGETS["cortex-m4"], front_end_model()) <= 16 * 1024


def test_tables_link_no_floating_point_on_the_m0():
    def float_helpers(model):
        m0 = TARGETS["cortex-m0"]
        image = firmware.linked_runtime(m0, firmware.SCORING_CALLS, blob.omissions(model.blob))
        symbols = firmware.run_tool(m0, "nm", image).split()
        return [name for name in symbols if name.startswith("__aeabi_f") or name.endswith("2f")]

    assert float_helpers(model_of([random_grid(np.random.default_rng(0), 9, 2)], [1, 1])) == []
    assert float_helpers(scoring_model()) != []


@pytest.mark.parametrize("name", TARGETS)
def test_the_firmware_builds_without_warnings(name):
    assert firmware.build_firmware(TARGETS[name], flags=STRICT).image.exists()


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang -std=c99", "g++ -xc++", "clang++ -xc++"]
)
def test_the_runtime_is_clean_c99_and_cpp(compiler):
    options = [*STRICT, "-fsyntax-only", *firmware.include_flags()]
    subprocess.run([*compiler.split(), *options, *firmware.runtime_sources()], check=True)


def test_fast_math_is_refused():
    command = ["gcc", "-ffast-math", "-fsyntax-only", *firmware.include_flags()]
    done = subprocess.run([*command, *firmware.runtime_sources()], capture_output=True, text=True)
    assert done.returncode != 0
    assert "-fno-fast-math" in done.stderr


@pytest.mark.parametrize("name", ["linux-arm64", "cortex-m4"])
@pytest.mark.parametrize("level", ["-O3", "-Os"])
def test_flags_that_invite_fused_multiply_add_change_no_bit(name, level):
    target = TARGETS[name]
    built = firmware.build_firmware(target, flags=[level, "-std=gnu11", "-ffp-contract=fast"])
    random = np.random.default_rng(1)
    samples = random.normal(size=(4096, 1)).astype(np.float32)
    cases = [(scoring_model(), awkward_rows(random, 200, 64)), (front_end_model(), samples)]
    for model, inputs in cases:
        assert compare_under_emulation(model, [Batch(inputs, "")], built).first_mismatch is None
