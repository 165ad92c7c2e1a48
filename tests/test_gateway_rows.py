"""edgebayes-gateway with a model of text, of a table or of sparse features."""

import csv
import io
import os
from dataclasses import replace

import numpy as np
import pytest

from edgebayes_runtime import Model, blob
from edgebayes_runtime.counters import Counters
from edgebayes_runtime.device.gateway_state import gateway_counters
from gateways import Running, attempt, bearing_file, events, replace_file, watch
from specimens import as_svmlight, sparse_inputs, sparse_model
from support import model_of, random_gaussian
from text_models import WORDS, awkward_texts, random_text_model, random_text_section

NAMES = ["flow_rate", "Site", "unused", "note"]
CLASSES = ['a "b" \\', "*/\n=1+1", "\u8f74??/"]
HEADER = b"flow_rate,Site,unused,note\n"


@pytest.fixture(scope="module")
def text():
    return random_text_model(np.random.default_rng(4))


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    fields = {"feature_count": 4, "picks": np.arange(2), "feature_names": NAMES, "classes": CLASSES}
    fields |= {
        "categories": {1: ["north", "Far East"]},
        "text": random_text_section(random, [3], 3),
    }
    return model_of([random_gaussian(random, 2, 3)], [1] * 3, **fields)


@pytest.fixture
def answers(tmp_path):
    def of(model, data, *options, **more):
        model.save(tmp_path / "model.ebb")
        return events(watch(data, tmp_path / "model.ebb", *options, **more), "row")

    return of


def assert_same(lines, results):
    told = [(line["label"], line["status"], line["reason"]) for line in lines]
    assert told == [(one.label, one.status, one.reason) for one in results]
    shares = [line["probability"] or 0 for line in lines]
    assert shares == pytest.approx(results.probability, abs=1e-4)
    assert [line["sample"] for line in lines] == list(range(1, len(lines) + 1))
    assert len(set(shares)) > 1


@pytest.mark.parametrize("target", ["host", "linux-arm64"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_each_line_of_text_gets_the_librarys_answer(target, ending, text, answers):
    texts = [one.replace(b"\n", b" ") for one in awkward_texts(np.random.default_rng(0), 60)]
    texts += [b'"free, prize', b"", b"free " * 300000, b"good"]
    lines = answers(text, b"\xef\xbb\xbf" + ending.join(texts), "--format", "text", target=target)
    assert_same(lines, text.results(texts))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("has_header", [False, True])
def test_a_tables_rows_get_the_librarys_answers(separator, has_header, mixed, answers):
    random = np.random.default_rng(1)
    flows = ["0.5", " -1e-1 ", "", "NA", "?", "-", "True", "inf", "1e300", "2"]
    sites = ["north", "NORTH", "far_east", "", "Mars"]
    notes = [*WORDS, 'say "free";\tnot\r\ngood, a prize', ""]
    rows = [[random.choice(own) for own in (flows, sites, ["x"], notes)] for _ in range(200)]
    written = io.StringIO()
    header = ["Note", "label", " SITE", "flow rate"]
    table = [header, *([row[3], "a", row[1], row[0]] for row in rows)] if has_header else rows
    csv.writer(written, delimiter=separator).writerows(table)
    assert_same(answers(mixed, written.getvalue().encode()), mixed.results(rows))


def test_a_decimal_comma_and_a_text_alone_in_a_table(mixed, text, answers):
    assert answers(mixed, b"0,25;north;;good") == answers(mixed, b"0.25,north,,good")
    named = Model(blob.encode(replace(text.contents, feature_names=["text"])))
    table = b'label,text\nx,"free, prize"\n'
    assert answers(named, table, "--format", "csv") == answers(named, b"free, prize")


def test_a_title_and_points_between_thousands_are_not_misread(mixed, answers):
    table = b"Pumps;;;\nnote;unused;Site;flow_rate\ngood;;north;0,5\ngood;;north;1.250\n"
    expected = mixed.results([[flow, "north", "", "good"] for flow in ("0.5", "")])
    _, *lines = answers(mixed, table)
    assert_same([line | {"sample": line["sample"] - 1} for line in lines], expected)


def test_svmlight_lines_get_the_librarys_answers(answers):
    model = sparse_model(random := np.random.default_rng(0))
    rows = sparse_inputs(random, model, 40)
    assert_same(answers(model, b"# made up\n" + as_svmlight(rows)), model.results(rows))
    wrong = [b"5:1 3:1", b"1 x:1", b"5:", b"5:1x", b"4294967295:1", b"5:1\0"]
    assert all(line["error"] for line in answers(model, b"\n".join(wrong)))


def test_an_unreadable_row_is_answered_as_such_and_the_next_is_read(mixed, answers):
    good, huge = b"1,north,,good\n", b"1,north,," + b"x" * 2**20 + b"\n"
    data = HEADER + b"1,north\n" + huge + good + HEADER + b"\n" + b'1,north,,"' + good * 102
    lines = answers(mixed, data)
    errors = [line.get("error") for line in lines]
    assert errors == [
        "it has 2 cells, and the header 4",
        "it is longer than 1 MiB",
        None,
        "a quote is not closed",
        None,
    ]
    assert all((line["label"] is None) == ("error" in line) for line in lines)


@pytest.mark.parametrize(
    ("data", "options", "status", "words"),
    [
        (b"flow_rate,note\n1,a\n", "", 2, "no column 'Site'"),
        ("1,north,,a\n".encode("utf-16"), "", 2, "UTF-16"),
        (b"", "--rpm 1800", 2, "--rpm is for samples"),
        (b"", "--format s16", 2, "--format is for samples"),
        (b"fast,north,,a\n" * 3, "", 0, "row 1: column 'flow_rate' holds no number"),
    ],
)
def test_mistakes_get_one_line(data, options, status, words, mixed, tmp_path):
    mixed.save(tmp_path / "model.ebb")
    done = attempt(data, tmp_path / "model.ebb", *options.split())
    assert done.returncode == status
    assert words in done.stderr.decode() and done.stderr.count(b"\n") == 1


def test_texts_are_counted_across_a_restart(text, answers, tmp_path):
    for words in (WORDS[:9], WORDS[9:]):
        answers(text, "\n".join(words).encode(), "--state", tmp_path)
    found, results = Counters.decode(gateway_counters(tmp_path), text), text.results(WORDS)
    known, total = results.terms[results.terms[:, 1] > 0].T
    assert found.known_terms.tolist() == np.bincount((8 * known // total).clip(0, 7)).tolist()
    labelled = results.class_index[results.class_index >= 0]
    assert found.classes.tolist() == np.bincount(labelled, minlength=len(text.classes)).tolist()


def test_a_fifos_writers_and_a_new_model_each_find_their_columns(mixed, tmp_path):
    path, fifo = tmp_path / "model.ebb", tmp_path / "fifo"
    swapped, lacking = (
        Model(blob.encode(replace(mixed.contents, feature_names=names)))
        for names in (["other", *NAMES[1:]], ["absent", *NAMES[1:]])
    )
    mixed.save(path)
    os.mkfifo(fifo)
    with Running(path, "--input", fifo) as gateway:
        fifo.write_bytes(b"note,Site,flow_rate,other\ngood,north,0.5,-1")
        lines = [gateway.wait_for("row")]
        for refused, words in [(lacking.blob, "'absent'"), (bearing_file(), "another kind")]:
            replace_file(path, refused)
            assert words in gateway.wait_for("model_refused")["error"]
        replace_file(path, swapped.blob)
        gateway.wait_for("model")
        fifo.write_bytes(b"good,north,0.5,-1\n")
        lines.append(gateway.wait_for("row"))
    assert_same(lines, mixed.results([[flow, "north", "", "good"] for flow in (0.5, -1)]))
    assert {line["source"] for line in lines} == {str(fifo)}
