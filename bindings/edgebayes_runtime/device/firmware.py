"""Cross-compiles the firmware. Builds are cached by their sources, flags and compiler."""

import hashlib
import logging
import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..blob import omissions
from ..errors import EdgebayesError
from ..files import replacing
from ..model import Model
from .targets import Target, find_tool

log = logging.getLogger("edgebayes")

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the C sources inside the package; a checkout has them at its top.
SOURCES = _PACKAGE if (_PACKAGE / "runtime_c").is_dir() else _PACKAGE.parents[1]

C_FLAGS = ("-std=c99", "-O2", "-ffunction-sections", "-fdata-sections")
SCORING_CALLS = ("eb_model_open", "eb_workspace_init", "eb_classify", "eb_probabilities")
STREAM_CALLS = (
    "eb_stream_bytes",
    "eb_stream_init",
    "eb_stream_push",
    "eb_stream_push_s16",
    "eb_stream_set_speed",
    "eb_stream_process",
)


def run_tool(target: Target, tool: str, *arguments: str | Path) -> str:
    done = subprocess.run(
        [find_tool(target.toolchain + tool), *arguments], capture_output=True, text=True
    )
    if done.returncode:
        raise EdgebayesError(f"building for {target.name} failed: {done.stderr.strip()}")
    return done.stdout


def compile_objects(
    target: Target, sources: Sequence[Path], folder: Path, flags: Sequence[str | Path]
) -> list[Path]:
    def compile_one(index: int, source: Path) -> Path:
        made = folder / f"{source.stem}.{index}.o"
        run_tool(target, "gcc", *target.flags.split(), *C_FLAGS, *flags, "-c", source, "-o", made)
        return made

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, range(len(sources)), sources))


def link(target: Target, inputs: Sequence[str | Path], image: Path, root: Path = SOURCES) -> None:
    boards = root / "firmware_examples/boards"
    script = [f"-L{boards / 'common'}", f"-T{boards / target.board / 'memory.ld'}"]
    flags = [*target.flags.split(), "-Wl,--gc-sections,--build-id=none"]
    run_tool(target, "gcc", *flags, *script * target.bare_metal, *inputs, "-lgcc", "-o", image)


def runtime_sources(root: Path = SOURCES) -> list[Path]:
    return sorted(root.glob("runtime_c/src/*.c"))


def board_sources(target: Target, root: Path = SOURCES) -> list[Path]:
    boards = root / "firmware_examples/boards"
    shared = [boards / name for name in (*target.shared_sources, "common/stack.c")]
    return [*shared, *sorted((boards / target.board).glob("*.[cS]"))]


def include_flags(root: Path = SOURCES) -> list[str]:
    folders = ("runtime_c/include", "runtime_c/src", "firmware_examples/app")
    return [f"-I{root / folder}" for folder in folders]


@dataclass(frozen=True)
class Firmware:
    target: Target
    folder: Path

    @property
    def image(self) -> Path:
        return self.folder / "firmware.elf"


def _cache_folder(target: Target, root: Path, flags: Sequence[str]) -> Path:
    version = run_tool(target, "gcc", "--version")
    digest = hashlib.sha256(repr((target, C_FLAGS, flags, version)).encode())
    for path in sorted([*root.glob("runtime_c/**/*.*"), *root.glob("firmware_examples/**/*.*")]):
        digest.update(path.name.encode() + path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "edgebayes" / f"{target.name}-{digest.hexdigest()[:16]}"


def build_firmware(target: Target, root: Path = SOURCES, flags: Sequence[str] = ()) -> Firmware:
    """`root` holds runtime_c and firmware_examples; `flags` follow the default ones."""
    firmware = Firmware(target, _cache_folder(target, root, flags))
    if firmware.image.exists():
        return firmware
    log.info("Building the firmware for %s, once.", target.name)
    firmware.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=firmware.folder.parent) as scratch:
        draft = Firmware(target, Path(scratch, "build"))
        draft.folder.mkdir()
        options = [*include_flags(root), *flags]
        application = [
            *sorted(root.glob("firmware_examples/app/*.c")),
            *board_sources(target, root),
        ]
        sources = [*runtime_sources(root), *application]
        objects = compile_objects(target, sources, Path(scratch), options)
        link(target, objects, draft.image, root)
        with suppress(OSError):  # another process has just built the same
            draft.folder.rename(firmware.folder)
    return firmware


def linked_runtime(target: Target, calls: Sequence[str], macros: Sequence[str] = ()) -> Path:
    """An image of these calls alone, linked with no libc or libm."""
    flags = [f"-D{macro}" for macro in macros]
    image = _cache_folder(target, SOURCES, [*flags, *calls]).with_suffix(".elf")
    if not image.exists():
        image.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch, replacing(image) as draft:
            options = [*include_flags(), *flags]
            objects = compile_objects(target, runtime_sources(), Path(scratch), options)
            roots = [f"-Wl,--require-defined={call}" for call in calls]
            link(target, ["-nostdlib", f"-Wl,-e,{calls[0]}", *roots, *objects], draft)
    return image


def flash_bytes(target: Target, image: Path) -> int:
    code, data = run_tool(target, "size", image).splitlines()[1].split()[:2]
    return int(code) + int(data)


def runtime_bytes(target: Target, model: Model) -> int:
    """The flash that the runtime takes when it is built for this kind of model alone."""
    calls = SCORING_CALLS + STREAM_CALLS * bool(model.sample_rate)
    return flash_bytes(target, linked_runtime(target, calls, omissions(model.blob)))
