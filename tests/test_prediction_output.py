"""What `predict` prints stays what it was, in JSON and in a spreadsheet."""

import csv
import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgebayes
from edgebayes.cli.printing import as_json
from edgebayes.formulas import guarded, unguarded
from support import cli

CLASSES = ['"quoted', "*/ 100%s", "=1+1", "@home", "a,b\nc", "-1", "-2+3"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    table = pd.DataFrame({"=x": np.repeat(np.arange(7) + 0.5, 20), "label": np.repeat(CLASSES, 20)})
    table.to_csv(folder / "train.csv", index=False)
    edgebayes.train(folder / "train.csv", folder / "m.ebb", refine=False)
    table.loc[139, "=x"] = np.nan
    table.to_csv(folder / '=100%d "new".csv', index=False)
    return folder


def printed(folder, *options):
    done = cli("predict", "m.ebb", '=100%d "new".csv', *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_json_lines_are_the_predictions_of_python(awkward, monkeypatch):
    monkeypatch.chdir(awkward)
    expected = [one._asdict() for one in edgebayes.predict("m.ebb", '=100%d "new".csv')]
    expected = [{**one.pop("details"), **one} for one in expected]
    assert [json.loads(line) for line in printed(awkward, "--json").splitlines()] == expected
    assert {one["label"] for one in expected} == {*CLASSES, None}


def test_csv_reads_back_and_holds_no_formula(awkward):
    rows = list(csv.DictReader(io.StringIO(printed(awkward, "--csv"))))
    assert [row["label"] for row in rows[::20]] == [
        *['"quoted', "*/ 100%s", "'=1+1", "'@home", "a,b\nc", "-1", "'-2+3"]
    ]
    assert list(rows[-1].values())[:5] == ['\'=100%d "new".csv', "140", "", "0.000", "bad_input"]


def test_text_has_a_line_per_answer_and_no_formula(awkward):
    rows = list(csv.reader(io.StringIO(printed(awkward)), delimiter="\t"))
    assert (len(rows), {len(row) for row in rows}) == (141, {5})
    assert not any(cell.startswith(("=", "@", "-2")) for row in rows for cell in row)


@given(st.text("'=-+@1. a\t", max_size=4))
def test_guarding_can_be_undone(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip().startswith(("=", "@"))


def test_json_holds_no_nan(capsys):
    @dataclass
    class Figures:
        values: list

    as_json(Figures([float("nan"), Figures([float("inf"), 1.5])]))
    assert capsys.readouterr().out == '{"values": [null, {"values": [null, 1.5]}]}\n'
