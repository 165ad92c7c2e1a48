"""Cross-compiles the firmware. Builds are cached by their sources, flags and compiler."""

import hashlib
import logging
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..blob import omissions
from ..errors import EdgebayesError
from ..files import replacing
from ..model import Model
from .targets import Target, find_tool

log = logging.getLogger("edgebayes")

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the C sources inside the package; a checkout has them at its top.
SOURCES = _PACKAGE if (_PACKAGE / "runtime_c").is_dir() else _PACKAGE.parents[1]

# How an image talks: through the console of QEMU, or through its UART, on silicon or under QEMU.
Stream = Literal["console", "serial", "emulated"]

OPTIONAL_PARTS = ("store", "protocol", "monitor")  # folders of runtime_c/src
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


def part_sources(part: str, root: Path = SOURCES) -> list[Path]:
    return sorted(root.glob(f"runtime_c/src/{part}/*.c"))


def board_sources(target: Target, root: Path = SOURCES, stream: Stream = "console") -> list[Path]:
    names = [*target.sources, f"{target.board}/board.c", "common/stack.c"]
    if stream == "console":
        names += [target.quick_flash] + ["common/semihosting.c"] * target.bare_metal
    else:
        names += [target.flash] + ["common/serial.c", f"{target.board}/uart.c"] * target.bare_metal
    return [root / "firmware_examples/boards" / name for name in names]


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


def cache_folder(target: Target, root: Path, flags: Sequence[str]) -> Path:
    version = run_tool(target, "gcc", "--version")
    digest = hashlib.sha256(repr((target, C_FLAGS, flags, version)).encode())
    for path in sorted([*root.glob("runtime_c/**/*.*"), *root.glob("firmware_examples/**/*.*")]):
        digest.update(path.name.encode() + path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "edgebayes" / f"{target.name}-{digest.hexdigest()[:16]}"


def cached(folder: Path, fill: Callable[[Path], object]) -> Path:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "build")
            draft.mkdir()
            fill(draft)
            with suppress(OSError):  # another process has just built the same
                draft.rename(folder)
    return folder


def library_objects(target: Target, root: Path = SOURCES, flags: Sequence[str] = ()) -> list[Path]:
    def fill(folder: Path) -> None:
        log.info("Building the firmware for %s, once.", target.name)
        parts = [source for part in OPTIONAL_PARTS for source in part_sources(part, root)]
        sources = [*runtime_sources(root), *parts]
        compile_objects(target, sources, folder, [*include_flags(root), *flags])

    return sorted(cached(cache_folder(target, root, [*flags, "library"]), fill).glob("*.o"))


def link_firmware(
    target: Target,
    image: Path,
    stream: Stream,
    *,
    root: Path = SOURCES,
    flags: Sequence[str] = (),
    additions: Sequence[Path] = (),
    application_flags: Sequence[str] = (),
) -> None:
    """The application, with these sources added to it."""
    sensor = "replay" if stream == "emulated" and target.bare_metal else "none"
    sources = [
        *sorted(root.glob("firmware_examples/app/*.c")),
        root / f"firmware_examples/sensors/{sensor}.c",
        *board_sources(target, root, stream),
        *additions,
    ]
    options = [*include_flags(root), f"-DBOARD_IS_EMULATED={int(stream != 'serial')}", *flags]
    library = library_objects(target, root, flags)
    with tempfile.TemporaryDirectory() as scratch:
        objects = compile_objects(target, sources, Path(scratch), [*options, *application_flags])
        link(target, [*library, *objects], image, root)


def build_firmware(
    target: Target, root: Path = SOURCES, flags: Sequence[str] = (), stream: Stream = "console"
) -> Firmware:
    """`root` holds runtime_c and firmware_examples; `flags` follow the default ones."""

    def fill(folder: Path) -> None:
        link_firmware(target, Firmware(target, folder).image, stream, root=root, flags=flags)

    return Firmware(target, cached(cache_folder(target, root, [*flags, stream]), fill))


def linked_runtime(target: Target, calls: Sequence[str], macros: Sequence[str] = ()) -> Path:
    """An image of these calls alone, linked with no libc or libm."""
    flags = [f"-D{macro}" for macro in macros]
    image = cache_folder(target, SOURCES, [*flags, *calls]).with_suffix(".elf")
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
    own = (
        "eb_classify_mixed" if model.text_count else "eb_classify_sparse" if model.is_sparse else ""
    )
    calls = [own if own and call == "eb_classify" else call for call in SCORING_CALLS]
    calls += STREAM_CALLS * bool(model.sample_rate)
    return flash_bytes(target, linked_runtime(target, calls, omissions(model.blob)))
