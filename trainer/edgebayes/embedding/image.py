"""The example firmware as files to program into a board."""

import logging
import shutil
import tempfile
from pathlib import Path

from edgebayes_runtime import Model, ModelError
from edgebayes_runtime.device.emulated_board import EmulatedBoard
from edgebayes_runtime.device.firmware import link_firmware, run_tool
from edgebayes_runtime.device.targets import Target

from .model_source import model_files

log = logging.getLogger("edgebayes")


def _check_that_it_runs(target: Target, image: Path, model: Model) -> None:
    if not shutil.which(target.machine.split()[0]):
        log.warning("QEMU is not installed, so the image was not started to see the model fit.")
        return
    with EmulatedBoard(target, image=image) as board:
        if board.identity.running is None:
            board.identity.check_room(model, 0)
            raise ModelError(f"the firmware for {target.name} does not run this model")


def firmware_images(target: Target, model: Model | None) -> dict[str, bytes]:
    """By file name. The model is built in, and runs until another is flashed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in (model_files(model, "model") if model else {}).items():
            (folder / name).write_text(text, "utf-8")
        images = [folder / f"{target.name}.elf"]
        link_firmware(
            target,
            images[0],
            "serial",
            additions=list(folder.glob("*.c")),
            application_flags=["-DBUILT_IN_MODEL", f"-I{folder}"] if model else [],
        )
        if model:
            _check_that_it_runs(target, images[0], model)
        for suffix, kind in ((".bin", "binary"), (".hex", "ihex")) * target.bare_metal:
            images.append(images[0].with_suffix(suffix))
            run_tool(target, "objcopy", "-O", kind, images[0], images[-1])
        return {image.name: image.read_bytes() for image in images}
