"""Ctrl-C, a full disk or a closed pipe leaves no half-written file, traceback or QEMU."""

import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import edgebayes
import endings
from boards import HostBoard, answering, pty_served_by, sized_model
from edgebayes_runtime import Model
from edgebayes_runtime.device.commands import Device
from edgebayes_runtime.device.firmware import build_firmware
from edgebayes_runtime.device.targets import TARGETS
from support import cli

COMMANDS = [
    "bearing --bearing 6205 --rate 12000 -o old.ebb",
    "simulate -o simulated --seconds 0.2",
    "train rows.csv -o old.ebb",
    "count rows.csv -o new.ebc",
    "merge rows.ebc more.ebc -o new.ebc",
    "update rows.ebc rows.csv",
    "priors rows.ebb a=0.2 -o old.ebb",
    "cross-validate rows.csv --folds 2",
    "predict rows.ebb rows.csv",
    "evaluate rows.ebb rows.csv",
    "explain rows.ebb rows.csv",
    "inspect rows.ebb",
    "drift rows.ebb rows.csv",
    "reference rows.ebb rows.csv -o old.ebb",
    "report rows.ebb rows.csv -o report.html",
    "validate rows.ebb rows.csv --target cortex-m0",
    "emulate --target cortex-m0",
    "flash rows.ebb --port PORT",
    "rollback --port PORT",
    "status --port PORT",
    "record --input raw --rate 1000 --seconds 1 -o new.wav --label a",
    "play sound.wav",
    "sdk -o sdk --model rows.ebb",
]
MISHAPS = {
    "Ctrl-C": (endings.interrupt, signal.SIGINT),
    "SIGTERM": (endings.interrupt, signal.SIGTERM),
    "a full disk": (endings.fill_disk,),
    "a closed pipe": (endings.close_pipe,),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("originals"), np.random.default_rng(0)
    rows = "".join(f"{random.normal(i % 2):.3f},{'ab'[i % 2]}\n" for i in range(60))
    (folder / "rows.csv").write_text(f"x,label\n{rows}")
    edgebayes.train(folder / "rows.csv", folder / "rows.ebb")
    (folder / "more.csv").write_text(f"x,label\n{rows}9,a\n")
    for name in ("rows", "more"):
        edgebayes.count(folder / f"{name}.csv", folder / f"{name}.ebc")
    sized_model(0, 500).save(folder / "old.ebb")
    random.normal(size=2000).astype("<f4").tofile(folder / "raw")
    soundfile.write(folder / "sound.wav", random.normal(0, 0.1, 2000), 1000)
    edgebayes.validate(folder / "rows.ebb", folder / "rows.csv", "cortex-m0", limit=1)
    build_firmware(TARGETS["cortex-m0"], stream="emulated")
    return folder


@pytest.fixture
def port():
    board = HostBoard()
    for seed in range(2):
        Device(board).flash(sized_model(seed, 500))
    with pty_served_by(answering(board)) as name:
        yield name


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_command_is_tried():
    listed = re.findall(r"^  ([a-z][\w-]+) ", cli("--help").stdout.partition("Commands:")[2], re.M)
    assert set(listed) == {command.split()[0] for command in COMMANDS}


@pytest.mark.parametrize(
    "mishap", [pytest.param(one, marks=[pytest.mark.long] * (one == "SIGTERM")) for one in MISHAPS]
)
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_command_ends_cleanly(command, mishap, originals, port, tmp_path):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    before = files_in(tmp_path)
    arguments = command.replace("PORT", port).split()
    status, said, has_survivors = endings.run(arguments, tmp_path, *MISHAPS[mishap])
    assert "Traceback" not in said and "Exception" not in said, said
    assert not has_survivors
    assert not [*tmp_path.rglob(".*"), *tmp_path.glob("tmp*")]
    if mishap == "a closed pipe":
        assert status in (1, 128 + signal.SIGPIPE)
        Model.load(tmp_path / "old.ebb")
        return
    assert status == (2 if mishap == "a full disk" else 128 + MISHAPS[mishap][1]), said
    assert status != 2 or re.search("No space left|too large", said.splitlines()[-1])
    assert files_in(tmp_path) == before


def test_ctrl_c_while_the_program_loads_prints_no_traceback():
    hook = "lambda event, what: event == 'import' and what[0] == 'typer' and signal.raise_signal(2)"
    program = f"import runpy, signal, sys; sys.addaudithook({hook}); runpy.run_module('edgebayes')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode in (-signal.SIGINT, 128 + signal.SIGINT) and not done.stderr
