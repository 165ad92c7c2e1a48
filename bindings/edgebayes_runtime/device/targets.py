"""The cores that edgebayes builds for, and how each is emulated."""

import shutil
from dataclasses import dataclass

from ..errors import EdgebayesError, InputError

_DEBIAN_PACKAGES = {
    "aarch64-linux-gnu-": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    "arm-none-eabi-": "gcc-arm-none-eabi",
    "qemu-system-": "qemu-system-arm",
    "qemu-aarch64": "qemu-user",
}
_HEADLESS = "-display none -monitor none -serial none -semihosting-config enable=on,target=native"
_BARE = "-ffreestanding -nostdlib"
_CORTEX_M = ("common/cortex_m.c", "common/semihosting.c")


@dataclass(frozen=True)
class Target:
    name: str
    board: str  # its folder in firmware_examples/boards
    shared_sources: tuple[str, ...]
    toolchain: str
    flags: str
    emulator: str
    ticks_per_instruction: float | None  # of the guest's counter; None if it has none
    clock_mhz: float  # a typical one

    @property
    def bare_metal(self) -> bool:
        return "-nostdlib" in self.flags


# With -icount shift=6 an instruction takes 64 ns, against a SysTick of 25 MHz or 16 MHz.
TARGETS = {
    target.name: target
    for target in (
        Target(
            "cortex-a53",
            "cortex-a53",
            ("common/semihosting.c", "common/ram_store.c"),
            "aarch64-linux-gnu-",
            f"-mcpu=cortex-a53 -mstrict-align {_BARE} -static -fno-pie -no-pie "
            "-fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables",
            "qemu-system-aarch64 -M virt -cpu cortex-a53 -m 128M -nic none -icount shift=0 "
            f"{_HEADLESS} -kernel",
            1.0,
            1200,
        ),
        Target(
            "linux-arm64",
            "linux",
            ("common/ram_store.c",),
            "aarch64-linux-gnu-",
            "-mcpu=cortex-a53 -static",
            "qemu-aarch64 -cpu cortex-a53",
            None,
            1200,
        ),
        Target(
            "cortex-m4",
            "cortex-m4",
            (*_CORTEX_M, "common/ram_store.c"),
            "arm-none-eabi-",
            f"-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 {_BARE}",
            f"qemu-system-arm -M mps2-an386 -nic none -icount shift=6 {_HEADLESS} -kernel",
            64 * 0.025,
            80,
        ),
        Target(
            "cortex-m0",
            "cortex-m0",
            _CORTEX_M,
            "arm-none-eabi-",
            f"-mcpu=cortex-m0 -mthumb {_BARE}",
            f"qemu-system-arm -M microbit -icount shift=6 {_HEADLESS} -kernel",
            64 * 0.016,
            16,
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
