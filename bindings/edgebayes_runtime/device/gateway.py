"""Builds edgebayes-gateway, as one static program."""

import logging
from dataclasses import replace
from pathlib import Path

from . import firmware
from .targets import TARGETS, Target

log = logging.getLogger("edgebayes")

PROGRAM = "edgebayes-gateway"
HOST = replace(TARGETS["linux-arm64"], name="host", toolchain="", flags="-static", machine="")
FLAGS = ("-std=gnu11", "-ffp-contract=off")


def build_gateway(target: Target) -> Path:
    """The program, in the cache of builds."""

    def fill(folder: Path) -> None:
        log.info("Building %s for %s, once.", PROGRAM, target.name)
        sources = [
            *firmware.runtime_sources(),
            *firmware.part_sources("monitor"),
            *sorted(firmware.SOURCES.glob("firmware_examples/gateway/*.c")),
        ]
        options = [*firmware.include_flags(), *FLAGS]
        objects = firmware.compile_objects(target, sources, folder, options)
        firmware.link(target, ["-s", *objects], folder / PROGRAM)
        for one in objects:
            one.unlink()

    place = firmware.cache_folder(target, firmware.SOURCES, [PROGRAM, *FLAGS])
    return firmware.cached(place, fill) / PROGRAM
