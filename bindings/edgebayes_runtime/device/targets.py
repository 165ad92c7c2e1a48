"""The cores that edgebayes builds for, and how each is emulated."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import EdgebayesError, InputError

_DEBIAN_PACKAGES = {
    "aarch64-linux-gnu-": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    "arm-none-eabi-": "gcc-arm-none-eabi",
    "qemu-system-": "qemu-system-arm",
    "qemu-aarch64": "qemu-user",
    "gcc": "gcc libc6-dev",
}
_HEADLESS = "-display none -monitor none -semihosting-config enable=on,target=native"
_UART_ON_STDIO = "-chardev stdio,id=uart,signal=off -serial chardev:uart"
_BARE = "-ffreestanding -nostdlib"
_RAM_FLASH = "common/ram_flash.c"


@dataclass(frozen=True)
class Target:
    name: str
    board: str  # its folder in firmware_examples/boards
    sources: tuple[str, ...]  # in that folder's parent, like the next two
    flash: str
    quick_flash: str  # for `validate --target`
    toolchain: str
    flags: str
    machine: str
    flash_file: tuple[int, str] | None  # its size, and QEMU's options to keep it in flash.bin
    ticks_per_instruction: float | None  # of the guest's counter; None if it has none
    clock_mhz: float  # a typical one

    @property
    def bare_metal(self) -> bool:
        return "-nostdlib" in self.flags

    def command(self, image: Path, options: Sequence[str] = (), serial: bool = False) -> list[str]:
        """Runs the image with its console, or else its UART, on QEMU's standard streams."""
        uart = _UART_ON_STDIO if serial else "-serial none"
        loading = f"{_HEADLESS} {uart} -kernel" if self.bare_metal else ""
        program, *machine = self.machine.split()
        return [find_tool(program), *machine, *options, *loading.split(), str(image)]


# With -icount shift=6 an instruction takes 64 ns, against a SysTick of 25 MHz or 16 MHz.
TARGETS = {
    target.name: target
    for target in (
        Target(
            name="cortex-a53",
            board="cortex-a53",
            sources=("cortex-a53/start.S", "common/startup.c"),
            flash="cortex-a53/flash.c",
            quick_flash=_RAM_FLASH,
            toolchain="aarch64-linux-gnu-",
            flags=f"-mcpu=cortex-a53 -mstrict-align {_BARE} -static -fno-pie -no-pie "
            "-fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables",
            machine="qemu-system-aarch64 -M virt -cpu cortex-a53 -m 128M -nic none -icount shift=0",
            flash_file=(64 << 20, "-drive if=pflash,unit=1,format=raw,file=flash.bin"),
            ticks_per_instruction=1.0,
            clock_mhz=1200,
        ),
        Target(
            name="linux-arm64",
            board="linux",
            sources=(),
            flash=_RAM_FLASH,
            quick_flash=_RAM_FLASH,
            toolchain="aarch64-linux-gnu-",
            flags="-mcpu=cortex-a53 -static",
            machine="qemu-aarch64 -cpu cortex-a53",
            flash_file=None,
            ticks_per_instruction=None,
            clock_mhz=1200,
        ),
        Target(
            name="cortex-m4",
            board="cortex-m4",
            sources=("common/cortex_m.c", "common/startup.c"),
            flash=_RAM_FLASH,
            quick_flash=_RAM_FLASH,
            toolchain="arm-none-eabi-",
            flags=f"-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 {_BARE}",
            machine="qemu-system-arm -M mps2-an386 -nic none -icount shift=6",
            flash_file=(
                16 << 20,
                "-object memory-backend-file,id=psram,size=16M,mem-path=flash.bin,share=on "
                "-machine memory-backend=psram",
            ),
            ticks_per_instruction=64 * 0.025,
            clock_mhz=80,
        ),
        Target(
            name="cortex-m0",
            board="cortex-m0",
            sources=("common/cortex_m.c", "common/startup.c"),
            flash="cortex-m0/flash.c",
            quick_flash="cortex-m0/flash.c",
            toolchain="arm-none-eabi-",
            flags=f"-mcpu=cortex-m0 -mthumb {_BARE}",
            machine="qemu-system-arm -M microbit -icount shift=6",
            flash_file=None,
            ticks_per_instruction=64 * 0.016,
            clock_mhz=16,
        ),
    )
}


def find_target(name: str) -> Target:
    if name.lower() not in TARGETS:
        raise InputError(f"there is no target {name!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[name.lower()]


def find_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        packages = next(found for stem, found in _DEBIAN_PACKAGES.items() if name.startswith(stem))
        raise EdgebayesError(
            f"{name} is not installed; on Debian or Ubuntu: sudo apt-get install {packages}"
        )
    return path
