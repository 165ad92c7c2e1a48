"""Builds a C library into one driver, and measures it on an emulated core or on this computer."""

import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import peers
from cycles import estimate_cycles
from edgebayes.embedding.model_source import blob_array
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.emulator import emulate, traced_spans
from edgebayes_runtime.device.targets import TARGETS

SOURCES = Path(__file__).with_name("contestants")
# The peers need a C library, so on the A53 all run as Linux programs, counted from a trace. Ours
# keeps the handicap of bare metal: strict alignment.
CORES = {"A53": TARGETS["linux-arm64"], "M4F": TARGETS["cortex-m4"], "M0": TARGETS["cortex-m0"]}
HOST = replace(TARGETS["linux-arm64"], name="host", toolchain="", flags="-march=native")
_SCRATCH = tempfile.TemporaryDirectory()


class Cost(NamedTuple):
    instructions: float
    cycles: float | None  # estimated, on the A53


class Entry(NamedTuple):
    library: str  # a file in contestants/
    data: str  # the text of data.h
    count: int
    expected: np.ndarray | None = None


def _array(name, values, c_type="float"):
    numbers = ",".join(map(str, np.ravel(values).tolist())).replace("nan", '__builtin_nanf("")')
    return f"static const {c_type} {name}[] = {{{numbers}}};\n"


def _entry(library, inputs, text="", expected=None, **macros):
    macros = {"INPUT_COUNT": len(inputs), **macros}
    defines = "".join(f"#define {name} {int(value)}\n" for name, value in macros.items() if value)
    return Entry(library, defines + _array("inputs", inputs) + text, len(inputs), expected)


def ours(model, inputs, explains=False):
    return _entry(
        "edgebayes",
        inputs,
        "#define EB_ALIGNMENT 16\n" + blob_array(model, "static const uint8_t blob"),
        model.results(inputs).class_index,
        FEATURES=model.feature_count,
        WINDOW=model.window,
        WORKSPACE_BYTES=model.workspace_bytes,
        STREAM_BYTES=model.stream_bytes,
        EXPLAIN=explains,
        TERMS=len(model.contents.input_features),
    )


def theirs(library, gaussian, inputs, window=0):
    """`library` running a fitted GaussianNB on rows, or on windows of samples."""
    deviations = np.sqrt(gaussian.var_)
    summaries = np.stack([gaussian.theta_, deviations, np.log2(deviations)], axis=2)
    if library == "emlearn":
        text = _array("summaries", (summaries * 65536).astype(np.int32), "int32_t")
    else:
        text = _array("priors", gaussian.class_prior_) + _array("means", gaussian.theta_)
        text += _array("variances", gaussian.var_)
    text += _array("hann", np.hanning(window + 1)[:-1]) if window else ""
    classes, features = gaussian.theta_.shape
    return _entry(library, inputs, text, CLASSES=classes, FEATURES=features, WINDOW=window)


def fft(library, windows):
    return _entry(library, windows, WINDOW=windows.shape[1], FFT_ONLY=True)


def _flags(library, target):
    own = ["-std=gnu11", *["-mstrict-align"] * peers.has_neon(target)]
    flags = own if library == "edgebayes" else peers.flags_of(target)
    return [*firmware.include_flags(), *flags, *["-O3", "-DON_HOST"] * (target is HOST)]


@cache
def _objects(library, target):
    peers.fetch()
    folder = Path(tempfile.mkdtemp(dir=_SCRATCH.name))
    sources = {"edgebayes": firmware.runtime_sources(), "cmsis": peers.cmsis_sources(target)}
    board = [] if target is HOST else firmware.board_sources(target)
    return [
        *firmware.compile_objects(target, board, folder, firmware.include_flags()),
        *firmware.compile_objects(
            target, sources.get(library, []), folder, _flags(library, target)
        ),
    ]


def _build(entry, target, folder):
    objects = _objects(entry.library, target)
    (folder / "data.h").write_text(entry.data)
    sources = [SOURCES / "driver.c", SOURCES / f"{entry.library}.c"]
    flags = [*_flags(entry.library, target), f"-I{folder}"]
    own = firmware.compile_objects(target, sources, folder, flags)
    firmware.link(target, [*own, *objects, "-lm", "-lc"], folder / "program")
    return folder / "program"


def _read_pairs(port, count):
    data = b""
    while len(data) < 8 * count:
        piece = port.read(300)
        assert piece, "the program hung"
        data += piece
    return np.frombuffer(data, "<i4").reshape(-1, 2).astype(int)


def cost(entry, core):
    """The mean per input. Our answers must be those of the host."""
    target = CORES[core]
    with tempfile.TemporaryDirectory() as scratch:
        image = _build(entry, target, Path(scratch))
        trace = None if target.ticks_per_instruction else Path(scratch, "trace")
        with emulate(target, image, trace) as port:
            (idle, _), *pairs = _read_pairs(port, entry.count + 1)
        ticks, answers = np.transpose(pairs)
        assert entry.expected is None or (answers == entry.expected).all()
        if trace is None:
            return Cost((ticks.mean() - idle) / target.ticks_per_instruction, None)
        idle, *counts = (len(span.lines) for span in traced_spans(trace))
        return Cost(np.mean(counts) - idle, estimate_cycles(target, image, trace, entry.count))


def host_seconds(entry):
    with tempfile.TemporaryDirectory() as scratch:
        return float(subprocess.check_output([_build(entry, HOST, Path(scratch))]))
