"""Fetches CMSIS-DSP and emlearn from PyPI into build/peers, and runs them on an emulated board."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from cycles import estimate_cycles

from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.emulator import emulate, traced_spans
from edgebayes_runtime.device.targets import TARGETS

HERE = Path(__file__).parent
FOLDER = HERE.parents[1] / "build/peers"
CMSIS = FOLDER / "cmsisdsp-1.10.3"
EMLEARN = FOLDER / "emlearn"
CMSIS_UNITS = """arm_gaussian_naive_bayes_predict_f32 arm_mean_f32 arm_offset_f32 arm_mult_f32
    arm_max_f32 arm_max_no_idx_f32 arm_power_f32 arm_cmplx_mag_squared_f32 arm_vlog_f32
    arm_rfft_fast_f32 arm_rfft_fast_init_f32 arm_cfft_f32 arm_cfft_init_f32 arm_cfft_radix8_f32
    arm_bitreversal2 arm_common_tables arm_const_structs"""
CMSIS_NEON_UNITS = """arm_cl_tables arm_neon_tables NE10_rfft_float32.neonintrinsic
    NE10_fft_float32.neonintrinsic CMSIS_NE10_fft_init
    CMSIS_NE10_fft_generic_float32.neonintrisic"""


@cache
def fetch():
    if CMSIS.exists() and EMLEARN.exists():
        return
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", FOLDER]
    subprocess.run([*download, "--no-binary", "cmsisdsp", "cmsisdsp==1.10.3"], check=True)
    subprocess.run([*download, "emlearn==0.23.2"], check=True)
    shutil.unpack_archive(next(FOLDER.glob("cmsisdsp*.tar.gz")), FOLDER)
    shutil.unpack_archive(next(FOLDER.glob("emlearn*.whl")), FOLDER, "zip")


def has_neon(target):
    return target.toolchain.startswith("aarch64")


def peer_flags(target):
    """Each peer's fastest settings, with the compiler free to fuse multiply and add."""
    folders = ["Include", "PrivateInclude", "ComputeLibrary/Include", "Ne10"]
    flags = ["-std=gnu11", "-fhosted", "-D__GNUC_PYTHON__", "-DARM_MATH_LOOPUNROLL", f"-I{EMLEARN}"]
    flags += ["-DARM_MATH_NEON", "-DARM_MATH_NEON_EXPERIMENTAL"] * has_neon(target)
    return [*flags, *(f"-I{CMSIS / folder}" for folder in folders)]


@cache
def cmsis_objects(target):
    folder = FOLDER / target.name
    folder.mkdir(exist_ok=True)
    units = CMSIS_UNITS.split() + CMSIS_NEON_UNITS.split() * has_neon(target)
    sources = [next(CMSIS.rglob(f"{unit}.c")) for unit in units]
    return firmware.compile_objects(target, sources, folder, peer_flags(target))


def c_array(name, values, c_type="float"):
    numbers = ",".join(map(str, np.ravel(values).tolist()))
    return f"static const {c_type} {name}[] = {{{numbers}}};\n"


def data_header(gaussian, inputs, window):
    classes, features = gaussian.theta_.shape
    deviations = np.sqrt(gaussian.var_)
    summaries = np.stack([gaussian.theta_, deviations, np.log2(deviations)], axis=2)
    text = f"#define CLASSES {classes}\n#define FEATURES {features}\n#define ROWS {len(inputs)}\n"
    text += c_array("rows", inputs) + c_array("priors", gaussian.class_prior_)
    text += c_array("means", gaussian.theta_) + c_array("variances", gaussian.var_)
    text += c_array("summaries", (summaries * 65536).astype(np.int32), "int32_t")
    if window:
        text += f"#define WINDOW {window}\n" + c_array("hann", np.hanning(window + 1)[:-1])
    return text


def build(peer, target, gaussian, inputs, window, folder):
    """An image in which `peer` runs a fitted GaussianNB on rows, or on windows of samples."""
    fetch()
    (folder / "peer_data.h").write_text(data_header(gaussian, inputs, window))
    flags = [*firmware.include_flags(), f"-I{folder}"]
    objects = firmware.compile_objects(target, firmware.board_sources(target), folder, flags)
    flags += peer_flags(target) + ["-DEMLEARN"] * (peer == "emlearn")
    objects += firmware.compile_objects(target, [HERE / "peer_main.c"], folder, flags)
    objects += cmsis_objects(target) if peer != "emlearn" else []
    firmware.link(target, [*objects, "-lm", "-lc"], folder / "peer.elf")
    return folder / "peer.elf"


def read_answers(port, count):
    data = b""
    while len(data) < 8 * (count + 1):
        piece = port.read(60)
        assert piece, "the peer hung"
        data += piece
    return np.frombuffer(data, "<u4").reshape(-1, 2).astype(int)


def measure(peer, target, gaussian, inputs, window=0):
    """Mean instructions per input, estimated cycles on the A53, and the class of each input."""
    # The peers need a C library, so on the A53 they run as Linux programs, counted from a trace.
    target = TARGETS["linux-arm64"] if has_neon(target) else target
    with tempfile.TemporaryDirectory() as scratch:
        image = build(peer, target, gaussian, inputs, window, Path(scratch))
        trace = Path(scratch, "trace") if has_neon(target) else None
        with emulate(target, image, trace) as port:
            (idle, _), *answers = read_answers(port, len(inputs))
        ticks, classes = np.transpose(answers)
        if trace is None:
            return (ticks.mean() - idle) / target.ticks_per_instruction, None, classes
        idle, *counts = (len(span.lines) for span in traced_spans(trace))
        return np.mean(counts) - idle, estimate_cycles(target, image, trace, len(inputs)), classes
