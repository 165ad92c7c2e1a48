"""The manual's examples, run as they are written."""

import re
import shlex
import subprocess
import sys

import pytest

import edgebayes
from support import ROOT, cli
from test_table_commands import loans

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def run_commands(block, folder):
    """Returns what they printed. A command that ends in & is the device for those after it."""
    printed, device, port = "", None, ""
    try:
        for line in block.splitlines():
            program, *arguments = shlex.split(line.replace("/dev/pts/3", port), comments=True)
            assert program == "edgebayes"
            if arguments[-1] == "&":
                command = [sys.executable, "-m", program, *arguments[:-1]]
                device = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
                port = device.stdout.readline().strip()
                continue
            done = cli(*arguments, cwd=folder)
            assert done.returncode == 0, f"{line}: {done.stderr}"
            printed += done.stdout
    finally:
        if device:
            device.terminate()
            device.communicate()
    return printed


def test_the_readme_and_the_python_interface(tmp_path):
    _, bearing, device, *_ = examples("README.md", "sh")
    assert "outer race" in run_commands(bearing, tmp_path)
    assert "0 mismatches" in run_commands(device, tmp_path)
    for page in ("README.md", "docs/tables.md", "docs/interfaces.md"):
        for program in examples(page, "python"):
            subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_spreadsheet_becomes_a_c_program(tmp_path):
    table = loans().rename(columns={"région": "region", "label": "outcome"})
    for name in ("loans.csv", "later.csv"):
        table.to_csv(tmp_path / name, index=False)
    assert "0 mismatches" in run_commands(examples("docs/tables.md", "sh")[0], tmp_path)

    edgebayes.sdk(tmp_path / "sdk", model=tmp_path / "loans.ebb")
    (body,) = examples("docs/interfaces.md", "c")
    source = f'#include "model.h"\n#include <stdio.h>\nint main(void) {{\n{body}}}\n'
    (tmp_path / "main.c").write_text(source)
    subprocess.run("cc -Isdk main.c sdk/*.c", shell=True, cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out", text=True) == "default ok\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        if file.endswith(".png"):
            assert (page.parent / file).is_file()
            continue
        headings = re.findall(
            r"^#+ (.*)", (page.parent / file if file else page).read_text("utf-8"), re.M
        )
        slugs = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
        assert not anchor or anchor in slugs, f"{file}#{anchor}"
