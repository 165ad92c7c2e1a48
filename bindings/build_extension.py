"""Builds edgebayes_runtime._native, in cffi's API mode, from the C headers themselves."""

import re
from pathlib import Path

from cffi import FFI

HEADERS = [Path("runtime_c/include/edgebayes.h"), Path("bindings/native/host.h")]
FOLDERS = [Path("runtime_c/src"), Path("bindings/native")]


def declarations(header: Path) -> str:
    """The header without what cffi cannot parse: everything but numeric macros."""
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", header.read_text("utf-8"), flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d).*$", "", text, flags=re.MULTILINE)


ffi = FFI()
for public_header in HEADERS:
    ffi.cdef(declarations(public_header))
ffi.set_source(
    "edgebayes_runtime._native",
    '#include "host.h"',
    sources=[str(source) for folder in FOLDERS for source in sorted(folder.glob("*.c"))],
    depends=[str(header) for folder in FOLDERS for header in folder.rglob("*.h")]
    + [str(HEADERS[0])],
    include_dirs=["runtime_c/include", *map(str, FOLDERS)],
    extra_compile_args=["-O3", "-g0", "-fvisibility=hidden", "-fno-trapping-math"],
)
