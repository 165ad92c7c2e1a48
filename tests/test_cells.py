"""The splitter of delimited text, against Python's csv, float and datetime."""

import csv
import io
import math
import os
import subprocess
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuzz
from edgebayes_runtime.cells import Dialect, split
from support import ROOT

CELLS = st.text('ab1.,;\t" \né轴', max_size=6)


def texts_of(text, separator, width):
    return split(text.encode(), Dialect(separator), width, 99)[0].texts(np.s_[:]).tolist()


@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=8),
    st.sampled_from(",;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.data(),
)
def test_what_csv_writes_reads_back_wherever_the_text_is_cut(rows, separator, quoting, data):
    rows = [[*row[:2], row[2] + "x"] for row in rows]
    written = io.StringIO()
    csv.writer(written, delimiter=separator, quoting=quoting).writerows(rows)
    text = written.getvalue().encode()
    head, taken = split(
        text[: data.draw(st.integers(0, len(text)))], Dialect(separator), 3, 9, False
    )
    read = head.texts(np.s_[:]).tolist() + texts_of(text[taken:].decode(), separator, 3)
    assert read == [[cell.strip() or None for cell in row] for row in rows]


@given(st.floats(-1e300, 1e300), st.sampled_from(["{!r}", "{:.6f}", "{:.18e}", "{:+.3E}"]))
def test_numbers_are_those_of_float(value, form):
    text = form.format(value)
    (read,) = split(f"{text}\n".encode(), Dialect(","), 1, 1)[0].numbers[0]
    assert abs(read - float(text)) <= math.ulp(float(text))
    if len(text) <= 15 and "e" not in text.lower():
        assert read == float(text)


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "1,234,567": 1234567,
        "1.234,5": 1234.5,
        "1,234.567": 1234.567,
        "12\xa0345,5": 12345.5,
        "1'234.5": 1234.5,
        "\u22120,5": -0.5,
        "(12.5)": -12.5,
        "12-": -12,
        "\uff11\uff12\uff0e\uff15": 12.5,
        " 5e-005 ": 5e-5,
        ".5": 0.5,
        "1.2.3": math.nan,
        "12,34,5": math.nan,
        "1 2": math.nan,
        "2024-01-31": math.nan,
        "1e": math.nan,
        "--1": math.nan,
    }.items(),
)
def test_numbers_as_people_write_them(text, value):
    np.testing.assert_equal(split(text.encode(), Dialect(";"), 1, 1)[0].numbers[0, 0], value)


@pytest.mark.parametrize("separator", ";\t ")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_many_rows_read_as_each_does_alone(separator, ending):
    """A text of under 64 bytes is split without the fast path."""
    random = np.random.default_rng(0)
    parts = [*"0123456789" * 2, *"..,-+e? ", "NA", "x", "é", "\ufeff", '"a"']
    cells = ["".join(random.choice(parts, size)) for size in random.integers(0, 9, 4000)]
    rows = [separator.join(cells[at : at + 3 - (at % 11 == 0)]) for at in range(0, 3990, 3)]
    dialect = Dialect(separator, header=rows[40].encode())
    alone = [split((row + ending).encode(), dialect, 3, 1)[0] for row in rows]
    together = split(ending.join([*rows, ""]).encode(), dialect, 3, len(rows))[0]
    for field in ("numbers", "spellings", "counts"):
        expected = np.concatenate([getattr(row, field) for row in alone])
        np.testing.assert_array_equal(getattr(together, field), expected)
    texts = np.concatenate([row.texts(np.s_[:]) for row in alone])
    assert together.texts(np.s_[:]).tolist() == texts.tolist()


@given(st.integers(-(10**8), 10**8), st.integers(0, 8), st.sampled_from(".,"))
def test_short_numbers_are_exactly_those_of_float(digits, decimals, mark):
    text = f"{digits / 10**decimals:.{decimals}f}"
    line = f"some words;{text.replace('.', mark)}\n"
    assert split(line.encode(), Dialect(";"), 2, 1)[0].numbers[0, 1] == float(text)


def test_stray_quotes_swallow_no_rows():
    rows = [["ham", '"Hello there'], ["spam", '"Win" now'], ["ham", '"a'], ["ham", 'bye"']]
    assert texts_of("\n".join(map("\t".join, rows)), "\t", 2) == rows


@given(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)))
def test_clocks_are_those_of_datetime(moment):
    text = f"{moment.isoformat()}Z;{moment:%d.%m.%Y %I:%M:%S,%f %p}"
    cells = split(text.encode(), Dialect(";"), 2, 1)[0]
    since_1970 = (moment - datetime(1970, 1, 1)).total_seconds()
    assert cells.clocks(0)[0] == pytest.approx(since_1970, abs=1e-5)
    assert cells.clocks(1)[0] == pytest.approx(since_1970 % 86400, abs=1e-5)


SEEDS = [
    b'\x90a,b\n"1,234.5","x ""y""\r\n",-1e5\n(12),\xe2\x88\x921,\xef\xbc\x91\n',
    b"\x512024-01-31 11:59:59,5 PM;1.234.567;1\xc2\xa0234,5\n12 g;?\n",
    b'\x72-$1.5\t"a\nb\tc"\n\xef\xbb\xbf$0.12345678901234567890123\n',
    b"\x50" + b"-1.25,north\r\n12, NA\n,0.5\na,b\n" * 5,
]


@pytest.mark.parametrize("is_long", [False, pytest.param(True, marks=pytest.mark.long)])
def test_fuzzing_finds_nothing(tmp_path, is_long):
    native = ROOT / "bindings/native"
    sources = [ROOT / "tests/fuzz/cells.c", native / "host_cells.c"]
    build = ["clang", *fuzz.SANITIZED.split(), f"-I{native}", *sources, "-o", tmp_path / "cells"]
    subprocess.run(build, check=True)
    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(SEEDS):
        (tmp_path / f"corpus/{number}").write_bytes(seed)
    seconds = os.environ.get("EDGEBAYES_FUZZ_SECONDS", 600)
    length = [f"-max_total_time={seconds}"] if is_long else ["-seed=1", "-runs=50000"]
    command = ["./cells", "-max_len=256", *length, "corpus"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr[-5000:]
