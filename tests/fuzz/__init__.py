"""Builds and runs the libFuzzer targets in this folder. Each C file says what its scripts hold."""

import functools
import json
import os
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.gateway import HOST
from support import ROOT

from . import seeds

HERE = Path(__file__).parent
SANITIZED = "-O1 -fsanitize=address,undefined,float-cast-overflow,fuzzer -fno-sanitize-recover=all"
COUNTED = "-O0 -fsanitize=fuzzer -fprofile-instr-generate -fcoverage-mapping"
RENAMED = "-Dexit=fuzz_exit -Dmmap=fuzz_mmap -Dmunmap=fuzz_munmap -Dfsync=fuzz_sync "
RENAMED += "-Dfdatasync=fuzz_sync"
GATEWAY = sorted(
    path for path in ROOT.glob("firmware_examples/gateway/*.c") if path.name != "main.c"
)
# Each with the sources that it needs besides the runtime.
TARGETS = {
    "blob": [],
    "text": [],
    "protocol": [],
    "gateway": GATEWAY,
    "svmlight": [ROOT / "bindings/native/host_svmlight.c"],
}


def _compile(flags, folder, source):
    made = folder / f"{source.parent.name}-{source.stem}.o"
    options = [*flags.split(), *firmware.include_flags(), "-g", "-Wall", "-Wextra", "-Werror"]
    options += RENAMED.split() * (source in GATEWAY) + ["-D_GNU_SOURCE"] * (source.parent == HERE)
    # Comparisons in these teach the fuzzer nothing, and tracing them takes most of its time.
    if source.stem in ("crc", "fft", "fft_tables", "envelope", "whitening", "ear", "velocity"):
        options += ["-fno-sanitize-coverage=trace-cmp"] + ["-fno-sanitize=all"] * (
            source.stem == "crc"
        )
    subprocess.run(["clang", *options, "-c", source, "-o", made], check=True)
    return made


@functools.cache
def programs(flags):
    """The folder that holds a program per target."""
    parts = [source for part in firmware.OPTIONAL_PARTS for source in firmware.part_sources(part)]
    shared = [*firmware.runtime_sources(), *parts, ROOT / "tests/c/driving.c"]

    def fill(folder):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            build = functools.partial(pool.map, functools.partial(_compile, flags, folder))
            objects = list(build(shared))
            for target, sources in TARGETS.items():
                own = build([HERE / f"{target}.c", *sources])
                command = ["clang", *flags.split(), *own, *objects, "-o", folder / target]
                subprocess.run(command, check=True)

    harness = [Path(__file__), *HERE.glob("*.[ch]"), *ROOT.glob("tests/c/driving.*")]
    harness += TARGETS["svmlight"]
    key = [flags, *(str(zlib.crc32(path.read_bytes())) for path in sorted(harness))]
    return firmware.cached(firmware.cache_folder(HOST, ROOT, key), fill)


def plant(target, folder):
    """Writes the models, and the seeds into folder/corpus."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, (model, _) in enumerate(seeds.specimens()):
        model.save(folder / f"{number}.ebb")
    for number, pieces in enumerate(getattr(seeds, f"for_{target}")()):
        (folder / f"corpus/seed-{number}").write_bytes(seeds.MARK.join(pieces))
    words = ("".join(f"\\x{byte:02x}" for byte in word) for word in seeds.WORDS)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))


def run(target, folder, *options, flags=SANITIZED):
    """An input that breaks the target is left in the folder, as crash-... or the like."""
    command = [programs(flags) / target, "-dict=words", "-max_len=30000", "-timeout=60", *options]
    return subprocess.run(
        [*command, "corpus"], cwd=folder, capture_output=True, text=True, errors="replace"
    )


def coverage(target, folder):
    """By source file: the lines that the corpus reaches, and all that there are."""
    run(target, folder, "-runs=0", "-close_fd_mask=3", flags=COUNTED).check_returncode()
    merge = ["llvm-profdata", "merge", "default.profraw", "-o", "merged"]
    subprocess.run(merge, cwd=folder, check=True)
    export = ["llvm-cov", "export", "-summary-only", "-instr-profile=merged"]
    report = json.loads(subprocess.check_output([*export, programs(COUNTED) / target], cwd=folder))
    lines = {Path(one["filename"]): one["summary"]["lines"] for one in report["data"][0]["files"]}
    return {path.resolve(): (one["covered"], one["count"]) for path, one in lines.items()}
