"""Runs benchmarks, and writes their tables into docs/figures.md.

    python tests/benchmarks/page.py NAME... [--data FOLDER]

NAME is a module here. Its function `tables`, which may take the data folder, yields a Table for
each place in the page that is marked with the table's name.
"""

import argparse
import importlib
import inspect
import logging
import os
import platform
import re
import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

from edgebayes_runtime.files import replacing

PAGE = Path(__file__).parents[2] / "docs/figures.md"
LIBRARIES = ("numpy", "scipy", "scikit-learn", "onnxruntime", "pandas")


def with_block(page, name, text):
    pattern = rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)"
    page, found = re.subn(pattern, lambda _: f"\n{text}\n\n", page, flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{PAGE} has no place marked <!-- {name} --> and <!-- /{name} -->")
    return page


def shortfalls(page):
    """A line for each row that has a cell in bold: one that lost, or fell short."""
    lines, section, header = [], "", []
    for line in with_block(page, "shortfalls", "").splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        section = line.lstrip("# ") if line.startswith("#") else section
        header = header or cells if cells else []
        short = [
            f"{title}: {cell.strip('*')}"
            for title, cell in zip(header[1:], cells[1:], strict=True)
            if cell.startswith("**")
        ]
        if short:
            lines.append(f"| {section} | {cells[0]} | {'; '.join(short)} |")
    return "\n".join(["| Where | Case | Measured |", "|---|---|---|", *lines]) if lines else "None."


def first_line(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.partition("\n")[0]


def machine():
    about = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", about)
    vectors = " with AVX-512" if "avx512f" in about else ""
    qemu = re.search(r"\d+\.\d+", first_line("qemu-system-arm", "--version"))[0]
    gcc = first_line("arm-none-eabi-gcc", "-dumpversion")
    libraries = ", ".join(f"{library} {version(library)}" for library in LIBRARIES)
    return (
        f"{name[1] if name else platform.machine()}{vectors}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}, GCC {gcc}, QEMU {qemu};\n{libraries}."
    )


def write(name, text):
    page = with_block(PAGE.read_text("utf-8"), name, text)
    with replacing(PAGE) as draft:
        draft.write_text(with_block(page, "shortfalls", shortfalls(page)), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--data", type=lambda folder: Path(folder).resolve())
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    given = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1]))  # the tests' own helpers
    warnings.simplefilter("ignore")
    logging.getLogger("edgebayes").setLevel(logging.ERROR)
    for module in map(importlib.import_module, given.names):
        takes_data = "data" in inspect.signature(module.tables).parameters
        if takes_data and not (given.data and given.data.is_dir()):
            parser.error(f"{module.__name__} needs the folder of public data sets")
        for table in module.tables(*[given.data] * takes_data):
            print(table.markdown, end="\n\n", flush=True)
            if not given.print_only:
                write(table.name, table.markdown)
    if not given.print_only and not given.data:
        write("machine", machine())
