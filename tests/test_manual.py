"""The manual's examples, run as they are written."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import edgebayes
from edgebayes_runtime import Model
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


def run_script(block, folder):
    """For a block with pipes, which needs a shell."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", block]
    return subprocess.check_output(command, cwd=folder, env=os.environ | {"PATH": path}, text=True)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The folder of one who has followed the README's first example."""
    folder = tmp_path_factory.mktemp("desk")
    assert "outer race" in run_commands(examples("README.md", "sh")[1], folder)
    for name, label in {"today.wav": "outer_race", "recording.wav": "normal"}.items():
        shutil.copy(min((folder / "recordings" / label).glob("*.wav")), folder / name)
    return folder


@pytest.fixture
def folder(desk, tmp_path):
    return shutil.copytree(desk, tmp_path / "desk")


def test_the_readme_flashes_a_device(folder):
    assert "0 mismatches" in run_commands(examples("README.md", "sh")[2], folder)


def test_the_readmes_gateway_raises_one_alarm(folder):
    printed = run_script(examples("README.md", "sh")[3], folder)
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    (alarm,) = (line for line in lines if line["event"] == "alarm")
    assert alarm["alarm"] == "outer_race" and (folder / alarm["clip"]).is_file()


def test_the_gateway_answers_lines_and_rows(sdk, tmp_path):
    for name in ("spam.ebb", "tickets.ebb"):
        edgebayes.NaiveBayes().fit(["it leaks", "my bill"], ["fix", "pay"]).export(tmp_path / name)
    (tmp_path / "messages.log").write_text("it leaks\n")
    (tmp_path / "tickets.csv").write_text('"a bill, again"\n')
    (block,) = (one for one in examples("docs/gateway.md", "sh") if "tail -F" in one)
    printed = run_script(f"PATH={sdk}:$PATH\n" + block.replace("tail -F", "cat"), tmp_path)
    assert re.findall(r'"label":"(\w+)"', printed) == ["fix", "pay"]


@pytest.mark.parametrize("page", ["README.md", "docs/tables.md", "docs/interfaces.md"])
def test_python_examples(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    for program in examples(page, "python"):
        exec(program, {})


def test_the_page_on_recordings(folder):
    (folder / "other_recordings").symlink_to("recordings")
    bands, simple = examples("docs/recordings.md", "sh")
    assert '"label": "outer_race"' in run_commands(bands, folder)
    assert "0 mismatches" in run_commands(simple, folder)


def test_the_page_on_bearings(folder):
    unseen, own = examples("docs/bearings.md", "sh")
    assert "\touter_race\t" in run_commands(unseen, folder)
    run_commands(own, folder / "recordings")
    assert len(Model.load(folder / "recordings/pump.ebb").classes) == 4


def test_the_page_on_monitoring(folder):
    (folder / "healthy").symlink_to("recordings/normal")
    assert "\tunfamiliar" in run_commands(examples("docs/monitoring.md", "sh")[0], folder)


def test_the_page_on_devices(folder, simulated_model):
    (folder / "pump.ebb").rename(folder / "retrained.ebb")
    shutil.copy(simulated_model, folder / "pump.ebb")
    flashing, _, validating = examples("docs/devices.md", "sh")
    assert "0 mismatches" in run_commands(flashing, folder)
    assert "0 mismatches" in run_commands(validating, folder)


# What the manual's pieces of C take for granted.
SURROUNDINGS = """
#include "edgebayes_monitor.h"
#include "edgebayes_protocol.h"
#include "edgebayes_self_test.h"
eb_model model; eb_workspace workspace, work; eb_stream stream; eb_result result;
eb_verdict verdict; eb_store store; eb_flash flash; eb_monitor_state *saved;
float rpm, *row; char *line; uint8_t bytes[64], *piece; size_t count, instants, length, size, n;
extern __typeof__(*flash.erase) nor_erase; extern __typeof__(*flash.write) nor_write;
extern __typeof__(*((eb_device_config *)0)->send) uart_send;
extern __typeof__(*((eb_device_config *)0)->report) on_result;
eb_approve approve; uint32_t lost; void *samples;
float tachometer_rpm(void); size_t uart_take(void *, size_t), sensor_take(void *, uint32_t *);
void report(const char *, int, float, float), show(const char *), send(const void *, size_t);
"""


def pieces_of_c():
    for page in PAGES:
        for number, piece in enumerate(examples(page, "c")):
            if "MODEL_" not in piece:  # those are whole programs, which other tests run
                yield pytest.param(piece, id=f"{page.stem}-{number}")


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    edgebayes.sdk(folder := tmp_path_factory.mktemp("sdk"), target="host")
    return folder


@pytest.mark.parametrize("piece", list(pieces_of_c()))
def test_pieces_of_c_compile(piece, sdk):
    piece = piece.replace(" store(", " send(")  # one page's function is another's variable
    source = f"{SURROUNDINGS}void example(void) {{\n{piece}}}\n"
    command = ["cc", "-fsyntax-only", "-Werror", "-I", sdk, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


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


def test_quoted_messages_are_in_the_source():
    sources = [*ROOT.glob("trainer/**/*.py"), *ROOT.glob("bindings/**/*.py")]
    nodes = (node for file in sources for node in ast.walk(ast.parse(file.read_bytes())))
    said = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    said += (ROOT / "runtime_c/src/messages.c").read_text()
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    quoted = [words for cell in cells for words in re.findall("`(.*?)`", cell)]
    assert len(quoted) > 30 and [words for words in quoted if words not in said] == []


# A row of docs/limits.md, where the code keeps its limit, and the unit that the row is in.
LIMITS = [
    ("Blob", "edgebayes.fitting.budget.DEFAULT_BUDGET", 1),
    ("Blob", "edgebayes_runtime.blob.MAX_BYTES", 2**20),
    ("Features that are", "edgebayes_runtime.blob.MAX_FEATURES", 1),
    ("Classes", "edgebayes_runtime.blob.MAX_COLUMNS", 1),
    ("Categories", "edgebayes.tables.column_counts.MAX_CATEGORIES", 1),
    ("Text columns", "edgebayes_runtime.blob.text.MAX_TEXTS", 1),
    ("Terms", "edgebayes.text.pruning.MOST_TERMS", 1),
    ("Axes", "edgebayes_runtime.blob.front_ends.MAX_AXES", 1),
    ("Window |", "edgebayes_runtime.blob.front_ends.MIN_WINDOW", 1),
    ("Window |", "edgebayes_runtime.blob.front_ends.MAX_WINDOW", 1),
    ("Bearings", "edgebayes_runtime.blob.orders.MAX_BEARINGS", 1),
    ("Bearings", "edgebayes_runtime.blob.orders.MAX_IGNORED", 1),
    ("Line", "edgebayes.data.dialect.MAX_LINE_BYTES", 2**20),
    ("Columns", "edgebayes.data.delimited.MAX_COLUMNS", 1),
    ("`--workers`", "edgebayes.counting.cluster.MOST_WORKERS", 1),
    ("`record`", "edgebayes.recorder.MAX_SECONDS", 1),
]


def test_options_in_the_manual_exist(sdk):
    known = subprocess.check_output([sdk / "edgebayes-gateway", "--help"], text=True)
    commands = re.findall(r"^  ([a-z][\w-]+)  ", cli("--help").stdout, re.M)
    known += "".join(cli(command, "--help").stdout for command in commands)
    named = {
        one for page in PAGES for one in re.findall(r"`(--[a-z][a-z-]+)", page.read_text("utf-8"))
    }
    of_other_programs = {"--fatal-errors", "--no-deps"}
    assert named - set(re.findall(r"--[a-z-]+", known)) == of_other_programs


@pytest.mark.parametrize(("row", "constant", "unit"), LIMITS)
def test_limits_are_those_of_the_code(row, constant, unit):
    module, _, name = constant.rpartition(".")
    (line,) = re.findall(rf"^\| {re.escape(row)}.*", (ROOT / "docs/limits.md").read_text(), re.M)
    figures = re.findall(r"\d+(?:,\d{3})*", line)
    assert f"{getattr(import_module(module), name) // unit:,}" in figures
