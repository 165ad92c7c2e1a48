"""Fetches CMSIS-DSP and emlearn from PyPI into build/peers, and says how to compile them."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "build/peers"
CMSIS = FOLDER / "cmsisdsp-1.10.3"
EMLEARN = FOLDER / "emlearn"
CMSIS_UNITS = """arm_gaussian_naive_bayes_predict_f32 arm_mean_f32 arm_offset_f32 arm_mult_f32
    arm_max_f32 arm_max_no_idx_f32 arm_power_f32 arm_cmplx_mag_squared_f32 arm_vlog_f32
    arm_rfft_fast_f32 arm_rfft_fast_init_f32 arm_cfft_f32 arm_cfft_init_f32 arm_cfft_radix8_f32
    arm_bitreversal2 arm_common_tables arm_const_structs"""
CMSIS_NEON_UNITS = """arm_cl_tables arm_neon_tables NE10_rfft_float32.neonintrinsic
    NE10_fft_float32.neonintrinsic CMSIS_NE10_fft_init
    CMSIS_NE10_fft_generic_float32.neonintrisic"""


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


def flags_of(target):
    """Each peer's fastest settings, with the compiler free to fuse multiply and add."""
    folders = ["Include", "PrivateInclude", "ComputeLibrary/Include", "Ne10"]
    flags = ["-std=gnu11", "-fhosted", "-D__GNUC_PYTHON__", "-DARM_MATH_LOOPUNROLL", f"-I{EMLEARN}"]
    flags += ["-DARM_MATH_NEON", "-DARM_MATH_NEON_EXPERIMENTAL"] * has_neon(target)
    return [*flags, *(f"-I{CMSIS / folder}" for folder in folders)]


def cmsis_sources(target):
    units = CMSIS_UNITS.split() + CMSIS_NEON_UNITS.split() * has_neon(target)
    return [next(CMSIS.rglob(f"{unit}.c")) for unit in units]
