"""Runs clang-tidy over the C sources, once for each core that compiles them differently."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edgebayes_runtime.device.firmware import include_flags

ARM = ["-ffreestanding", "--target=arm-none-eabi", "-mthumb"]
HOST: list[str] = []
A53 = ["-ffreestanding", "--target=aarch64-none-elf"]
M4 = [*ARM, "-mcpu=cortex-m4", "-mfloat-abi=hard"]
M0 = [*ARM, "-mcpu=cortex-m0"]
FLAGS_BY_PATTERN = {
    "runtime_c/src/*.c": [HOST, M4],
    "runtime_c/src/fft.c": [A53, M0],
    "runtime_c/src/*/*.c": [M4],
    "bindings/native/*.c": [HOST],
    "firmware_examples/app/*.c": [M4],
    "firmware_examples/gateway/*.c": [["-std=gnu11"]],
    "firmware_examples/sensors/*.c": [M4],
    "firmware_examples/boards/common/*.c": [M4],
    "firmware_examples/boards/cortex-m*/*.c": [M0],
    "firmware_examples/boards/cortex-a53/*.c": [A53],
    "firmware_examples/boards/linux/*.c": [HOST],
}


def complaints(job: tuple[Path, list[str]]) -> str:
    source, flags = job
    command = ["clang-tidy", "--quiet", str(source), "--", "-std=gnu99", *include_flags(), *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


if __name__ == "__main__":
    jobs = [
        (source, flags)
        for pattern, variants in FLAGS_BY_PATTERN.items()
        for source in sorted(Path().glob(pattern))
        for flags in variants
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit("".join(pool.map(complaints, jobs)) or 0)
