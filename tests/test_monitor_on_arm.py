"""The monitor on bare metal, under QEMU."""

import subprocess

import numpy as np
import pytest

from edgebayes.embedding.model_source import model_files
from edgebayes_runtime import Model
from edgebayes_runtime.blob.front_ends import Bands
from edgebayes_runtime.device import firmware
from edgebayes_runtime.device.gateway import HOST
from edgebayes_runtime.device.targets import TARGETS
from gateways import bearing_file
from support import ROOT, band_model

SIGNAL, CHANGE = 1 << 1, 1 << 5
STATE_BYTES = 3936


def story(target, model, folder):
    for name, text in model_files(model, "model").items():
        (folder / name).write_text(text)
    board = [ROOT / "firmware_examples/boards/linux/board.c"]
    board = firmware.board_sources(target) if target.bare_metal else board
    sources = [ROOT / "tests/c/monitor_story.c", folder / "model.c", *board]
    flags = [*firmware.include_flags(), f"-I{folder}"]
    objects = firmware.compile_objects(target, sources, folder, flags)
    firmware.link(target, [*firmware.library_objects(target), *objects], folder / "story")
    command = target.command(folder / "story") if target.bare_metal else [folder / "story"]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300
    ).stdout


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("cortex-m0", "bands"),
        ("cortex-m4", "bands"),
        ("cortex-m4", "orders"),
        ("cortex-a53", "orders"),
    ],
)
def test_it_raises_the_hosts_alarms_and_stores_its_bits(name, kind, tmp_path):
    bands = band_model(Bands(3000, 256, 1, ((0, 8, 16),)))
    model = bands if kind == "bands" else Model(bearing_file(rate=6000))
    expected = story(HOST, model, tmp_path)
    raised = np.frombuffer(expected[:-STATE_BYTES], "<u4")
    assert raised[raised != 0].tolist() == [CHANGE, SIGNAL]
    assert story(TARGETS[name], model, tmp_path) == expected
