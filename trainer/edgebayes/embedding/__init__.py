"""The `sdk` command: all that a firmware project needs, in one folder."""

import os
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from string import Template

from edgebayes_runtime import InputError, Model
from edgebayes_runtime.device import firmware, gateway
from edgebayes_runtime.device.targets import Target, find_target
from edgebayes_runtime.files import replacing

from ..inputs import ModelSource, as_model
from . import self_test
from .amalgamation import amalgamate
from .image import firmware_images
from .model_source import blob_array, byte_array, model_files

_MARK = "Written by `edgebayes sdk`, which replaces it when run again."
_EXAMPLES = firmware.SOURCES / "firmware_examples"
_HASH_COMMENTED = (".txt", ".yml", ".service", ".conf")
# A header of one of these names would hide the C library's from every file of the project.
_C_HEADERS = "assert|ctype|errno|features|float|limits|math|memory|signal|std.*|strings?|time"


class _Template(Template):
    delimiter = "@"  # CMake has its own use for $


@dataclass(frozen=True)
class Sdk:
    folder: str
    files: list[str]  # within it
    image: str | None
    gateway: str | None


def _filled(template: str, **values: object) -> str:
    return _Template((_EXAMPLES / "sdk" / template).read_text("utf-8")).substitute(values)


def _runtime_files() -> dict[str, str]:
    root, files = firmware.SOURCES / "runtime_c", {}
    parts = {f"edgebayes_{part}": firmware.part_sources(part) for part in firmware.OPTIONAL_PARTS}
    for stem, sources in ({"edgebayes": firmware.runtime_sources()} | parts).items():
        header = root / f"include/{stem}.h"
        files[f"{stem}.h"], files[f"{stem}.c"] = amalgamate(root, header, sources)
    return files


def _self_test_files(model: Model | None, name: str) -> dict[str, str]:
    tested = model or self_test.stand_in_model()
    constants = self_test.known_answer(tested).items()
    known = "".join(f"#define SELF_TEST_{key} {value}u\n" for key, value in constants)
    if model:
        known += f'#include "{name}.h"\n#define self_test_blob {name}_blob\n'
    else:
        known += blob_array(tested, "static const uint8_t self_test_blob")
    if tested.text_count:
        known += byte_array(self_test.sample_text(tested), "static const uint8_t self_test_text")
    size = self_test.memory_bytes(tested)
    return {
        "edgebayes_self_test.h": _filled("self_test.h.in", memory_bytes=size),
        "edgebayes_self_test.c": _filled("self_test.c.in", known_answer=known),
        "examples/self_test.c": _filled("run_self_test.c.in"),
    }


def _kind_of_input(model: Model) -> str:
    if model.text_count:
        return "text" if model.feature_count == 1 else "mixed"
    return "signal" if model.sample_rate else "sparse" if model.is_sparse else "row"


def _project_files(model: Model | None, name: str) -> dict[str, str]:
    files = {
        "CMakeLists.txt": _filled("CMakeLists.txt.in", model_source=f" {name}.c" if model else ""),
        "zephyr/module.yml": _filled("module.yml.in"),
        "library.json": _filled("library.json.in", version=version("edgebayes"), mark=_MARK),
    }
    if model:
        example = f"classify_{_kind_of_input(model)}.c.in"
        files["examples/classify.c"] = _filled(example, name=name, NAME=name.upper())
        files |= model_files(model, name)
    return files


def _application_files() -> dict[str, str]:
    sources = (path for path in _EXAMPLES.rglob("*") if path.suffix in (".c", ".h", ".S", ".ld"))
    return {
        f"firmware/{path.relative_to(_EXAMPLES).as_posix()}": path.read_text("utf-8")
        for path in sorted(sources)
        if path.parent.name != "gateway"
    }


def _gateway_files() -> dict[str, str]:
    sources = sorted((_EXAMPLES / "gateway").iterdir())
    return {f"gateway/{path.name}": path.read_text("utf-8") for path in sources}


def _find_target(name: str) -> Target:
    try:
        return gateway.HOST if name.lower() == "host" else find_target(name)
    except InputError as error:
        raise InputError(f"{error}, host") from None


def _marked(name: str, text: str) -> bytes:
    comment = f"# {_MARK}\n" if name.endswith(_HASH_COMMENTED) else f"/* {_MARK} */\n"
    return (text if _MARK in text else comment + text).encode()


def sdk(
    output: str | os.PathLike[str],
    model: ModelSource | None = None,
    target: str | None = None,
    *,
    name: str = "model",
) -> Sdk:
    """Writes the runtime as C files to drop in, with a self-test and build files.

    A `model` is added as NAME.h and NAME.c, and a `target` adds the example firmware and its image.
    For linux-arm64 and host, it adds edgebayes-gateway.
    """
    if not re.fullmatch(rf"(?!(eb|edgebayes)(_|$)|({_C_HEADERS})$)[a-z]\w*", name, re.A | re.I):
        raise InputError(
            f"--name cannot be {name!r}: take a C name, such as pump, that is not the runtime's "
            "or a standard header's"
        )
    folder, core = Path(output), None if target is None else _find_target(target)
    board = None if core is gateway.HOST else core
    linux = core if core and not core.bare_metal else None
    opened = None if model is None else as_model(model)
    texts = _runtime_files() | _self_test_files(opened, name) | _project_files(opened, name)
    texts |= _application_files() if board else {}
    texts |= _gateway_files() if linux else {}
    for path in (folder / file for file in texts):
        if path.exists() and _MARK.encode() not in path.read_bytes():
            raise InputError(f"{path} is not from `sdk` and would be lost; choose another folder")
    files = {file: _marked(file, text) for file, text in texts.items()}
    images = firmware_images(board, opened) if board else {}
    files |= {f"firmware/{file}": image for file, image in images.items()}
    files |= {gateway.PROGRAM: gateway.build_gateway(linux).read_bytes()} if linux else {}
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / file) as draft:
            draft.write_bytes(content)
            if file.endswith((".elf", gateway.PROGRAM)):
                draft.chmod(0o755)
    image = str(folder / "firmware" / next(iter(images))) if images else None
    return Sdk(str(folder), list(files), image, str(folder / gateway.PROGRAM) if linux else None)
