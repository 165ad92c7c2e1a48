"""Builds edgebayes_runtime._native, in cffi's API mode, from the C headers themselves."""

import re
from pathlib import Path

from cffi import FFI

PUBLIC = Path("runtime_c/include/edgebayes")
FIRST = [PUBLIC / "result.h", PUBLIC / "model.h", PUBLIC / "stream.h", PUBLIC / "text.h"]
FIRST += [Path("bindings/native/host_rows.h")]
HEADERS = list(dict.fromkeys([*FIRST, *sorted(Path("bindings/native").glob("host_*.h"))]))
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
    "".join(f'#include "{header.name}"\n' for header in HEADERS if header.parent != PUBLIC),
    sources=[str(source) for folder in FOLDERS for source in sorted(folder.glob("*.c"))],
    depends=[str(header) for folder in (PUBLIC, *FOLDERS) for header in folder.rglob("*.h")],
    include_dirs=["runtime_c/include", *map(str, FOLDERS)],
    extra_compile_args=[
        "-O3",
        "-g0",
        "-fvisibility=hidden",
        "-fno-trapping-math",
        "-fno-math-errno",
    ],
)
