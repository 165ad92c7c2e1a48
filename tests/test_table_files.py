"""Tables, text sets and manifests, however they were saved."""

import gzip
import logging
import os
import pickle
import threading

import duckdb
import numpy as np
import pandas as pd
import pytest
import soundfile

import edgebayes
from edgebayes.data import delimited, dialect, open_data, open_recordings, open_table, parquet
from edgebayes.data.manifest_editing import add_to_manifest
from edgebayes_runtime import InputError


def pumps(rows=60):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"site": random.choice(["north", "south, far", 'the "old" one'], rows)})
    table["flow"] = random.lognormal(7, 1, rows).round(2)
    table["drift"] = random.normal(size=rows).round(1)
    table["label"] = np.where(table.flow > 1100, "worn", "good")
    table.loc[5::11, "drift"] = np.nan
    return table


def as_frame(table):
    return pd.DataFrame(dict(zip(table.names, table.columns, strict=True)))


def written(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def csv(table, **options):
    return table.to_csv(index=False, **options)


def under_header(line):
    return lambda table: csv(table).replace("\n", f"\n{line}\n", 1)


def spelled(form, **options):
    return lambda table: csv(table.assign(flow=table.flow.map(form)), **options)


SAVED = {
    "tabs": lambda t: csv(t, sep="\t"),
    "bars": lambda t: csv(t, sep="|"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "decimal commas in quotes": lambda t: csv(t, decimal=","),
    "all quoted": lambda t: csv(t, quoting=1),
    "sep line": lambda t: "sep=;\r\n" + csv(t, sep=";"),
    "old Mac": lambda t: csv(t, lineterminator="\r"),
    "marked": lambda t: csv(t, lineterminator="\r\n").encode("utf-8-sig"),
    "UTF-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "UTF-16 without a mark": lambda t: csv(t).encode("utf-16-be"),
    "titles": lambda t: "Pumps, May 2024\n\n# by the survey\n,,,\n" + csv(t),
    "facts above": lambda t: "Site:,all,Run:,seven\nBy:,the,survey,team\n" + csv(t),
    "groups above": lambda t: "Place,Values,,Result\n" + csv(t),
    "units": under_header(",l/min,[mm],"),
    "dashes": under_header(",-,-,"),
    "empty rows": under_header("\n   \n,,,"),
    "comment": under_header("# restarted"),
    "total": lambda t: csv(t) + f"Total,{t.flow.sum():.2f},{t.drift.sum():.1f},\n",
    "total, mean, source": lambda t: (
        csv(t) + f"Sum,{t.flow.sum():.0f},,\nAverage,{t.flow.mean():.0f},,\n\nSource: the survey\n"
    ),
    "fence": lambda t: f"```csv\n{csv(t)}```\n",
    "two files in one": lambda t: "\ufeff" + csv(t[:20]) + "\ufeff" + csv(t[20:]),
    "question marks": lambda t: csv(t, na_rep="?"),
    "NA": lambda t: csv(t, na_rep=" NA "),
    "spaces": lambda t: csv(t, sep=";").replace(";", " ; "),
    "trailing separator": lambda t: csv(t, lineterminator="\n").replace("\n", ",\n"),
    "grouped": spelled("{:,.2f}".format),
    "grouped by points": spelled(
        lambda v: f"{v:_.2f}".replace(".", ",").replace("_", "."), sep=";"
    ),
    "units in cells": spelled("{} l/min".format),
    "money": spelled("${:,.2f}".format),
    "exponents": spelled("{:.6E}".format),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_a_table_reads_the_same(tmp_path, way):
    read = open_table(written(tmp_path, SAVED[way](pumps())))
    pd.testing.assert_frame_equal(as_frame(read), pumps(), check_dtype=False)
    assert len(read) == 60


def test_gzip_and_pipes(tmp_path):
    text = csv(pumps()).encode()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[text], daemon=True).start()
    for path in (tmp_path / "pipe", written(tmp_path, gzip.compress(text), "t.csv.gz")):
        pd.testing.assert_frame_equal(as_frame(open_table(path)), pumps(), check_dtype=False)


@pytest.mark.filterwarnings("error")
def test_a_workbook_gives_its_longest_sheet_or_the_one_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pumps(3).to_excel(book, sheet_name="Few", index=False)
        pumps().to_excel(book, sheet_name="All", index=False, startrow=2, startcol=1)
    read = as_frame(open_table(tmp_path / "t.xlsx"))
    pd.testing.assert_frame_equal(read, pumps(), check_dtype=False)
    assert len(open_table(tmp_path / "t.xlsx", sheet="few")) == 3
    with pytest.raises(InputError, match="'Few', 'All'"):
        open_table(tmp_path / "t.xlsx", sheet="3")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["正常", "故障"]),
        ("gbk", ["高", "中", "低"]),
        ("gbk", ["内圈", "外圈", "滚动体"]),
        ("cp950", ["內圈", "外圈", "滾動體"]),
        ("cp932", ["ベアリング", "故障"]),
        ("cp949", ["정상", "고장"]),
        ("cp1251", ["норма", "дефект"]),
        ("cp1250", ["łożysko", "uszkodzone"]),
        ("cp1252", ["Süd", "défaut"]),
        ("cp1252", ["température", "m/s²", "usé"]),
        ("cp1252", ["20 °C or so", "µm"]),
    ],
)
def test_a_few_words_in_a_windows_code_page(tmp_path, encoding, words):
    text = "x,label\n" + "".join(f"{i}.5,{words[i % len(words)]}\n" for i in range(300))
    assert set(open_table(written(tmp_path, text.encode(encoding))).texts(1)) == set(words)


def test_no_word_is_misread_if_the_encoding_is_named(tmp_path):
    path = written(tmp_path, "x,label\n1,溫度\n2,壓力\n".encode("cp950"))
    assert open_table(path, encoding="cp950").texts(1) == ["溫度", "壓力"]
    with pytest.raises(InputError, match="line 2 is not ascii"):
        len(open_table(path, encoding="ascii"))
    with pytest.raises(InputError, match="no encoding 'rot13'"):
        open_table(path, encoding="rot13")


def test_an_encoding_that_could_be_either_is_refused(tmp_path, monkeypatch):
    guesses = [
        {"encoding": "gb18030", "confidence": 0.05},
        {"encoding": "cp949", "confidence": 0.05},
    ]
    monkeypatch.setattr("chardet.detect_all", lambda *_, **__: guesses)
    with pytest.raises(InputError, match=r"--encoding gb18030 for '内圈' or cp949 for '.+'"):
        open_table(written(tmp_path, "x,label\n1,内圈\n".encode("gbk")))


@pytest.mark.parametrize("rows", [20_000, 30_000, 900_000])
def test_chunks_that_are_read_during_the_survey_join_the_others(tmp_path, rows):
    lines = "".join(f"{i}.25,{'abc'[i % 3] * 9}\n" for i in range(rows))
    chunks = list(open_table(written(tmp_path, f"x,label\n{lines}Source: us\n")).chunks())
    assert [one.first_row for one in chunks] == [int(one.columns[0][0]) for one in chunks]
    read = np.concatenate([one.columns[0] for one in chunks])
    np.testing.assert_array_equal(read, np.arange(rows) + 0.25)


def test_r_writes_no_name_above_its_row_names(tmp_path):
    text = '"x" "label"\n' + "".join(f'"{i + 1}" {i}.5 "{"ab"[i % 2]}"\n' for i in range(30))
    table = open_table(written(tmp_path, text))
    assert table.columns[table.require("x")].tolist() == [i + 0.5 for i in range(30)]


def test_a_short_row_that_starts_with_a_hashtag_is_no_comment(tmp_path):
    text = "text,label,note\n" + "a few words here,ham,x\n" * 9 + "# so, far\n#win it now,spam\n"
    assert open_table(written(tmp_path, text)).texts(1) == ["ham"] * 9 + ["spam"]


def test_no_column_is_left_out_in_silence(tmp_path, caplog):
    assert len(open_table(written(tmp_path, "x,,label\n" + "1.5,,a\n" * 300 + "2,7,b\n"))) == 301
    assert "column 2 has no name" in caplog.text


def test_the_empty_rest_of_a_sector_does_not_make_a_file_binary(tmp_path):
    assert len(open_table(written(tmp_path, csv(pumps()) + "\0" * 400))) == 60


def test_the_first_foreign_word_may_come_late(tmp_path):
    text = "x,label\n" + "1.5,ok\n" * 400_000 + "2.5,défaut\n"
    assert open_table(written(tmp_path, text.encode("cp1252"))).texts(1)[-1] == "défaut"


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("a;b\n1.234;0,5\n950;1\n", [1234, 950]),
        ("a;b\n1.234;0.5\n950;1\n", [1.234, 950]),
        ("a;b\n1,234;0.5\n950;1\n", [1234, 950]),
        ("a;b\n1,234;0,5\n950;1\n", [1.234, 950]),
        ("a,b\n1.234,192.168.100.200\n5.678,192.168.100.201\n", [1.234, 5.678]),
        ("a\n-0,25\n1,5\n", [-0.25, 1.5]),
        ("a,b\n007,x\n12,y\n", ["007", 12]),
        ("a,b\n1.10,x\nv2,y\nv3,z\n", ["1.10", "v2", "v3"]),
        ("a,b\n4G,x\n5G,y\n", ["4G", "5G"]),
        ("a,b\n(1),x\n(2),y\n", ["(1)", "(2)"]),
        ("a,b\nnone,x\n1,y\n2,y\n", ["none", 1, 2]),
        ("a,b\nbroken,x\n1,y\n2,y\n3,x\n", ["broken", 1, 2, 3]),
        ("a,b\n01234,01\n12345,02\n", ["01234", 12345]),
        ("a,b,c\nL,,\nM,2,x\nS,3,y\n", ["L", "M", "S"]),
        ("a,label\noff,z\n1,y\n3,y\n4,x\n", ["off", 1, 3, 4]),
        ("a,b,c\noff,off,z\n1,2,y\n3,4,y\n5,6,x\n", ["off", 1, 3, 5]),
        ("a,2019,2020,2021\nx,1,2,3\ny,4,5,6\n", ["x", "y"]),
        ("a b c\nA1 B2 5\nA2 B1 7\n", ["A1", "A2"]),
        ("a,b\nsmall,1\nlarge,2\ntotal,7\n", ["small", "large", "total"]),
    ],
)
def test_cells_that_could_be_misread(tmp_path, text, column):
    table = open_table(written(tmp_path, text))
    assert (table.names[0], table.columns[0].tolist()) == ("a", column)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a;b\n950;x\n\n1,234;y\n", "line 4, column 'a': the mark in 1,234 .* --decimal"),
        ("a;b\n950;x\n1.234;y\n", "line 3, column 'a'"),
        ("a,b\n" + "1,x\n" * 5 + "2,5,y\n", "line 7 has 3 cells, where the table has 2"),
        (",".join(["1"] * 70_000) + "\n", "70,000 columns"),
        ("a,b\n1," + "x" * (17 << 20), "line 2 is longer than 16 MiB"),
        (bytes(range(256)) * 9, "neither a recording nor a table"),
        ("\n \n", "empty"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_what_cannot_be_read_is_refused_with_its_place(tmp_path, text, words):
    with pytest.raises(InputError, match=rf"t\.csv: .*{words}"):
        len(open_table(written(tmp_path, text)))


@pytest.mark.parametrize("text", ["a,b\nNA,?\n1,2\n3,4\n", "0,1,2\n1,0,2\n2,2,0\n"])
def test_an_odd_first_row_is_still_a_row(tmp_path, text):
    assert len(open_table(written(tmp_path, text))) == 3


def test_long_names_are_a_header(tmp_path):
    names = ["Mean flow in the main pipe", "State of the pump at the time"]
    text = csv(pumps()[["flow", "label"]], header=names)
    assert open_table(written(tmp_path, text)).names == names


def test_the_decimal_mark_can_be_named(tmp_path):
    path = written(tmp_path, "a;b\n950;x\n1,234;y\n")
    assert [open_table(path, decimal=mark).columns[0][1] for mark in ".,"] == [1234, 1.234]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(dialect, "_BLOCK_BYTES", 64)
    monkeypatch.setattr(delimited, "_PART_BYTES", 9000)
    monkeypatch.setattr(parquet, "_CELLS_PER_READ", 1)


def test_chunks_and_parts_never_change_how_a_cell_reads(tmp_path, small_chunks):
    rows = [f'1.234;{i % 7}.0;"two\nlines {i}"' for i in range(3000)]
    rows[2990] = "0,5;oops;1.50"
    table = open_table(written(tmp_path, "\n".join(["a;b;c", *rows])))
    parts = pickle.loads(pickle.dumps(table.parts))
    chunks = [chunk for part in parts for chunk in part.chunks()]
    assert len(chunks) > len(parts) > 3
    assert sum(map(len, parts)) == 3000
    assert [chunk.first_row for chunk in chunks] == np.cumsum([0, *map(len, chunks)])[:-1].tolist()
    for at, (first, odd) in enumerate([("1234", "0.5"), ("0", "oops"), ("two\nlines 0", "1.50")]):
        texts = [text for chunk in chunks for text in chunk.texts(at)]
        assert (texts[0], texts[2990], texts) == (first, odd, table.texts(at))


def test_parquet_streams_in_parts(tmp_path, small_chunks):
    duckdb.from_df(pumps(9000)).write_parquet(
        str(tmp_path / "it's [1].parquet"), row_group_size=3000
    )
    parts = pickle.loads(pickle.dumps(open_table(tmp_path / "it's [1].parquet").parts))
    assert len(parts) > 1
    read = pd.concat(map(as_frame, parts), ignore_index=True)
    pd.testing.assert_frame_equal(read, pumps(9000), check_dtype=False)


def test_a_folder_of_tables_is_matched_by_name(tmp_path):
    written(tmp_path, csv(pumps()[:30]), "a.csv")
    written(tmp_path, csv(pumps()[30:].iloc[:, ::-1].rename(columns=str.upper), sep=";"), "b.csv")
    pd.testing.assert_frame_equal(as_frame(open_data(tmp_path)), pumps(), check_dtype=False)
    written(tmp_path, "site,label\nnorth,good\n", "c.csv")
    with pytest.raises(InputError, match=r"c\.csv: it has 'site', 'label', but"):
        open_data(tmp_path)


def test_stray_words_are_judged_over_the_whole_table(tmp_path, small_chunks, caplog):
    model = edgebayes.train(written(tmp_path, csv(pumps()))).model
    table = pumps(3000).astype({"flow": object})
    table.loc[2000:2200, "flow"] = "off"
    answers = list(edgebayes.predict(model, written(tmp_path, csv(table))))
    assert [one.details["row"] for one in answers] == list(range(1, 3001))
    assert [one.label for one in answers] == [one.label for one in model.results(table)]
    assert "t.csv: row 2001, column 'flow': 'off' is not a number" in caplog.text
    table.loc[1400:, "flow"] = "off"
    with pytest.raises(InputError, match=r"t\.csv: row 1401, column 'flow'"):
        list(edgebayes.predict(model, written(tmp_path, csv(table))))


TEXTS = ['"Great", she said; "buy it"', "Too slow, and it broke", "1.50", "Fine by me, thanks"] * 3
LABELS = ["pos", "neg", "neg", "pos"] * 3


@pytest.mark.parametrize("order", [1, -1])
def test_labels_and_texts_with_a_tab_between_them(tmp_path, order):
    lines = ["\t".join(pair[::order]) for pair in zip(LABELS, TEXTS, strict=True)]
    table = open_data(written(tmp_path, "\n".join(lines), "reviews.txt"))
    assert [table.texts(table.find(name)) for name in ("text", "label")] == [TEXTS, LABELS]


@pytest.mark.parametrize("texts", [TEXTS, ["hello"], ["1,2", "3,4"], ['"quoted"', "# not a note"]])
def test_a_plain_file_is_a_text_a_line(tmp_path, texts):
    table = open_table(written(tmp_path, "\r\n".join(texts), "new.txt"), "review")
    assert (table.names, next(table.chunks([0])).texts(0)) == (["review"], texts)


def test_texts_under_a_header_of_one_name(tmp_path):
    for text in (csv(pd.DataFrame({"Review": TEXTS})), "\n".join(["Review", *TEXTS])):
        assert open_table(written(tmp_path, text), "review").texts(0) == TEXTS


def test_a_folder_of_texts_per_class(tmp_path):
    for number, (text, label) in enumerate(zip(TEXTS[:2], LABELS, strict=False)):
        (tmp_path / label).mkdir()
        written(tmp_path, text + "\n", f"{label}/{number}.txt")
    table = open_data(tmp_path)
    assert (table.texts(0), table.texts(1)) == (TEXTS[1::-1], ["neg", "pos"])


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "Pump A").mkdir()
    for name in ("Pump A/one.wav", "Pump A/de\u0301faut.wav", "=1.wav"):
        soundfile.write(tmp_path / name, np.zeros(99), 8000)
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "File;Label;RPM\nPump A\\one.wav;Worn;1796,5\npump a\\DÉFAUT.WAV;worn;1796,5\n",
        "file,label,rpm\nD:\\plant\\Pump A\\one.wav,Worn,1796.5\n"
        ".\\Pump A\\défaut.wav,WORN,1796.5\n",
        "Survey\n\nfile,label,rpm\n,,1/min\nPump A/one.wav,Worn,1796.5\n"
        "Pump A/défaut.wav,Worn,1796.5",
    ],
)
def test_a_manifest_from_windows(listed, text):
    found = open_recordings(written(listed, text.encode("cp1252")))
    assert [(one.path.name, one.label, one.rpm) for one in found] == [
        ("one.wav", "Worn", 1796.5),
        ("de\u0301faut.wav", "Worn", 1796.5),
    ]


def test_a_manifest_without_a_header(listed):
    found = open_data(written(listed, "Pump A/one.wav,worn\n=1.wav,good\n"))
    assert [one.label for one in found] == ["worn", "good"]


def test_a_formula_in_a_manifest_is_written_as_text_and_read_back(listed):
    for _ in range(2):
        add_to_manifest(listed / "manifest.csv", ["=1.wav"], {"label": "=1+1", "group": "-3"})
    assert (listed / "manifest.csv").read_text() == "file,label,group\n'=1.wav,'=1+1,-3\n"
    assert [(one.path.name, one.label) for one in open_data(listed)] == [("=1.wav", "=1+1")]


@pytest.mark.parametrize(
    ("name", "label", "rows", "numeric"),
    [
        ("winequality-red.csv", "quality", 1599, 12),
        ("processed.cleveland.data", "14", 303, 14),
        ("penguins.csv", "species", 344, 5),
        ("ai4i2020.csv", "Machine_failure", 10_000, 12),
    ],
)
def test_public_tables_as_they_were_saved(public_data, caplog, name, label, rows, numeric):
    caplog.set_level(logging.INFO)
    table = open_data(public_data / "as_saved" / name, label)
    assert table.find(label) is not None
    assert (len(table), sum(column.dtype == float for column in table.columns)) == (rows, numeric)
    assert not caplog.text


def test_a_text_model_answers_lines_tables_and_folders_alike(tmp_path):
    lines = [f"{label}\t{text}" for label, text in zip(LABELS, TEXTS, strict=True)] * 5
    model = edgebayes.train(written(tmp_path, "\n".join(lines), "all.tsv"), refine=False).model
    (tmp_path / "inbox").mkdir()
    for number, text in enumerate(TEXTS[:4]):
        written(tmp_path, text, f"inbox/{number}.txt")
    quoted = csv(pd.DataFrame({"id": range(4), "TEXT": [f"{text}\n" for text in TEXTS[:4]]}))
    files = {"new.txt": "\n".join(TEXTS[:4]), "new.tsv": "\n".join(lines[:4]), "new.csv": quoted}
    for path in [
        *(written(tmp_path, text, name) for name, text in files.items()),
        tmp_path / "inbox",
    ]:
        answers = list(edgebayes.predict(model, path))
        assert [one[1:5] for one in answers] == list(model.results(TEXTS[:4]))
    assert answers[3].source.endswith("3.txt")
    assert edgebayes.evaluate(model, tmp_path / "new.tsv").accuracy == 1


@pytest.mark.parametrize("text_column", [None, "text"])
def test_json_lines_are_refused(text_column, tmp_path):
    (tmp_path / "tickets.jsonl").write_text('{"text": "it leaks", "label": "repair"}\n' * 3)
    with pytest.raises(InputError, match="JSON lines are not read"):
        open_table(tmp_path / "tickets.jsonl", text_column)


def test_recordings_that_a_folders_manifest_hides_are_noticed(tmp_path, caplog):
    for name in ("listed.wav", "added.wav"):
        soundfile.write(tmp_path / name, np.arange(100) / 100, 1000)
    (tmp_path / "manifest.csv").write_text("file,label\nlisted.wav,ok\n")
    assert len(open_data(tmp_path / "manifest.csv")) == 1 and not caplog.text
    assert len(open_data(tmp_path)) == len(open_recordings(tmp_path)) == 1
    assert caplog.text.count("holds 2 recordings; using the 1 in its manifest") == 2


def test_the_column_of_classes_may_be_given_as_a_number(tmp_path):
    (tmp_path / "rows.csv").write_text("state,bar\n" + "ok,1\nworn,9\n" * 3)
    model = edgebayes.train(tmp_path / "rows.csv", label=1).model
    assert edgebayes.evaluate(model, tmp_path / "rows.csv", label=1).accuracy == 1
