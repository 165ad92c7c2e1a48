"""The most instructions and stack that each C call takes on the emulated boards.

python tests/benchmarks/call_costs.py MODEL
"""

import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import edgebayes
from edgebayes.embedding.model_source import model_files
from edgebayes_runtime import Model
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.targets import TARGETS
from measures import Table


def worst_costs(target, model, folder):
    """By call. Empty if the model does not fit the board."""
    for name, text in model_files(model, "model").items():
        (folder / name).write_text(text)
    sources = [
        Path(__file__).with_suffix(".c"),
        folder / "model.c",
        *firmware.board_sources(target),
    ]
    flags = [*firmware.include_flags(), f"-I{folder}", *["-DMODEL_AXES=0"] * (not model.axes)]
    image = folder / "costs.elf"
    objects = firmware.compile_objects(target, sources, folder, flags)
    stack = ["-Wl,--defsym=STACK_BYTES=4096"] * bool(model.text_count)
    firmware.link(target, [*stack, *firmware.library_objects(target), *objects], image)
    done = subprocess.run(target.command(image), input=b"", capture_output=True, timeout=300)
    worst, at = {}, 0
    while done.returncode == 0 and at < len(done.stdout):
        size, *cost = struct.unpack_from("<3I", done.stdout, at)
        at += 12 + size
        name = done.stdout[at - size : at].decode()
        worst[name] = list(map(max, cost, worst.get(name, cost)))
    idle = worst.pop("", [0])[0]
    return {
        name: f"{(ticks - idle) / target.ticks_per_instruction:,.0f} / {stack}"
        for name, (ticks, stack) in worst.items()
    }


def table_of(model, scratch):
    boards = [target for target in TARGETS.values() if target.bare_metal]
    costs = [worst_costs(board, model, Path(scratch)) for board in boards]
    rows = [[f"`{call}`", *(board.get(call, "-") for board in costs)] for call in costs[0]]
    return Table(
        "each-call", ["Instructions / bytes of stack", *(one.name for one in boards)], rows
    )


def tables():
    """For a band model of simulated recordings with a window of 1,024."""
    with tempfile.TemporaryDirectory() as scratch:
        model = edgebayes.train(edgebayes.simulate(Path(scratch, "data")), window=1024).model
        yield table_of(model, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(table_of(Model.load(sys.argv[1]), folder).markdown)
