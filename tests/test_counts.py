"""Counts: merged exactly, saved safely, updated, streamed, and made on a cluster."""

import json
import os
import pickle
import signal
import struct
import zlib
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgebayes
from benchmarks import large_data
from edgebayes import Counts, NaiveBayes
from edgebayes.counting import sources, streaming
from edgebayes.data import svmlight
from edgebayes_runtime import InputError, Model
from support import ROOT, assert_refused, cli
from test_manual import examples, run_commands

pytestmark = pytest.mark.filterwarnings("ignore::edgebayes.tables.schema.TableWarning")


def fleet(rows, seed=0):
    """Sorted, so that no part is typical: a class, a site and the larger loads come late."""
    random = np.random.default_rng(seed)
    label = np.sort(random.choice(["ok", "worn", "zapped"], rows, p=[0.6, 0.3, 0.1]))
    worn = (label != "ok") + (label == "zapped") * 1.0
    table = pd.DataFrame({"id": np.arange(rows), "load": random.lognormal(2 * worn).round(5)})
    table["kelvin"] = random.normal(300 + worn, 0.7).round(4)
    table["hour"] = np.sort(random.integers(0, 24, rows))
    table["site"] = np.where(worn > 1, "south", random.choice(["7", "12", "north"], rows))
    table["late"] = np.where(np.arange(rows) > rows // 2, random.integers(0, 5, rows), np.nan)
    return table.assign(label=label)


def counted(table, likelihood="auto"):
    return Counts(likelihood).add(table.drop(columns="label"), table.label)


@settings(max_examples=12)
@given(
    st.sampled_from([60, 900, 40_000]),
    st.lists(st.floats(0.01, 0.99), min_size=1, max_size=4),
    st.randoms(),
    st.sampled_from(["auto", "gaussian", {"load": "bernoulli:3", "late": "multinomial"}]),
)
def test_parts_merge_in_any_order_into_the_blob_of_one_fit(rows, cuts, random, likelihood):
    table = fleet(rows, random.randrange(100))
    ends = sorted({0, rows, *(int(cut * rows) for cut in cuts)})
    parts = [counted(table[first:end], likelihood) for first, end in pairwise(ends)]
    random.shuffle(parts)
    whole = NaiveBayes(likelihood, refine=False).fit(table.drop(columns="label"), table.label)
    assert sum(parts, Counts()).model().blob == whole.model_.blob
    assert sum(part.rows for part in parts) == rows  # adding changed none of them


def test_what_a_column_is_follows_from_all_of_it():
    table = fleet(900)
    parts = [counted(table[at : at + 20][table.columns[::-1]]) for at in range(20, 900, 20)]
    columns = edgebayes.train(sum(parts, counted(table[:20]))).columns
    kinds = ["ignored", "binned", "binned", "cyclic", "categorical", "binned"]
    assert [column.likelihood for column in columns] == kinds


def test_counts_that_do_not_go_together_are_refused_and_change_nothing():
    table = fleet(100)
    counts = counted(table)
    for other, words in [
        (counted(table.drop(columns="hour")), "had a column 'hour'"),
        (counted(table.assign(more=1, label="new")), "had no column 'more'"),
        (counted(table, "gaussian"), "as auto, and also as gaussian"),
        (Counts().add(*large_data.generated(10)), "sparse data cannot join"),
    ]:
        with pytest.raises(InputError, match=words):
            counts.merge(other)
    assert counts.model().blob == counted(table).model().blob


def test_counts_stay_small_and_exact_however_many_rows_there_are(tmp_path):
    counts = Counts().add(np.random.default_rng(0).normal(size=(50_000, 1)), np.arange(50_000) % 2)
    counts.save(tmp_path / "a.ebc")
    for _ in range(30):
        counts = counts + counts
    counts.add([[0.0]], [1]).save(tmp_path / "b.ebc")
    assert Counts.load(tmp_path / "b.ebc").rows_by_class == {
        "0": 25_000 << 30,
        "1": (25_000 << 30) + 1,
    }
    assert (tmp_path / "b.ebc").stat().st_size < (tmp_path / "a.ebc").stat().st_size + 100 < 400_000


def test_count_update_and_merge_give_what_training_on_everything_does(tmp_path):
    table = fleet(3000).rename(columns={"label": "state"})
    table.to_csv(tmp_path / "all.csv", index=False)
    table[:1500].to_csv(tmp_path / "old.csv", index=False)
    table[1500:][table.columns[::-1]].to_csv(tmp_path / "new.csv", index=False)
    run = partial(cli, cwd=tmp_path)
    assert "1,500 rows" in run("count", "old.csv", "-o", "old.ebc", "--label", "state").stdout
    edgebayes.count(tmp_path / "new.csv", tmp_path / "new.ebc", label="state")
    (tmp_path / "old.csv").unlink()
    merged = json.loads(run("merge", "old.ebc", "new.ebc", "-o", "merged.ebc", "--json").stdout)
    assert merged["class_rows"] == table.state.value_counts().to_dict()
    assert "zapped" in run("update", "old.ebc", "new.csv").stdout
    assert "pure counting" in run("train", "old.ebc", "-o", "updated.ebb").stdout
    expected = edgebayes.train(tmp_path / "all.csv", label="state", refine=False).model.blob
    assert (tmp_path / "updated.ebb").read_bytes() == expected
    assert edgebayes.train(tmp_path / "merged.ebc").model.blob == expected
    assert edgebayes.evaluate(Model(expected), tmp_path / "all.csv").accuracy > 0.9
    assert_refused(run("merge", "old.ebc", "./old.ebc", "-o", "x.ebc"), "twice")
    assert_refused(run("count", "all.csv", "-o", "all.csv", "--label", "state"), "overwrite")


@pytest.fixture(scope="module")
def saved(tmp_path_factory, simulated):
    folder = tmp_path_factory.mktemp("saved")
    kinds = {"load": "gaussian", "late": "bernoulli:2", "hour": "multinomial"}
    counted(fleet(40), kinds).save(folder / "table.ebc")
    Counts("bernoulli").add(*large_data.generated(6)).save(folder / "sparse.ebc")
    edgebayes.count(simulated, folder / "recordings.ebc", window=64)
    return folder


KINDS = ["table", "sparse", "recordings"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_holds_all_of_the_counts(saved, tmp_path, kind):
    counts = Counts.load(saved / f"{kind}.ebc")
    pickle.loads(pickle.dumps(counts)).save(tmp_path / "again.ebc")
    assert counts.kind == kind
    assert (tmp_path / "again.ebc").read_bytes() == (saved / f"{kind}.ebc").read_bytes()


def test_a_file_of_version_1_opens():
    counts = Counts.load(ROOT / "tests/stored/table-1.ebc")
    assert counts.rows_by_class == {"ok": 3, "worn": 2}
    assert counts.model().predict([[1.0, "north", 0], [9.0, "south", 4]]).tolist() == ["ok", "worn"]


def test_other_files_are_refused_by_name(saved, tmp_path):
    good = (saved / "table.ebc").read_bytes()
    for data, words in [
        (pickle.dumps(counted(fleet(9))), "not a file of counts"),
        (b"", "not a file of counts"),
        (good[:-8], "damaged"),
        (good[:-1] + b"\x01", "damaged"),
        (good[:4] + b"\x02" + good[5:], "format 2"),
    ]:
        (tmp_path / "bad.ebc").write_bytes(data)
        with pytest.raises(InputError, match=f"bad.ebc: .*{words}"):
            edgebayes.train(tmp_path / "bad.ebc")


def changed_somewhere(value, random):
    odd = [None, -1, 0, 1, 23, 2**31, 2**70, 1.5, "", "gaussian", [], [[]], {}, True, "\ud800"]
    if not value or not isinstance(value, dict | list) or random.random() < 0.15:
        return odd[random.integers(len(odd))]
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = keys[random.integers(len(keys))]
    value[key] = changed_somewhere(value[key], random)
    return value


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tries", [120, pytest.param(3000, marks=pytest.mark.long)])
def test_a_changed_file_with_a_right_checksum_is_refused_or_usable(saved, tmp_path, kind, tries):
    good, random = (saved / f"{kind}.ebc").read_bytes(), np.random.default_rng(0)
    (length,) = struct.unpack_from("<Q", good, 12)
    refused = 0
    for _ in range(tries):
        head, words = json.loads(good[20 : 20 + length]), np.frombuffer(good[20 + length :]).copy()
        if random.random() < 0.5:
            head = changed_somewhere(head, random)
        else:
            odd = [np.nan, np.inf, -1, 0, 1e-320, 1e-30, 1e30, 1e99, 1e300, 3]
            words[random.integers(len(words))] = random.choice(odd)
        text = json.dumps(head).encode()
        body = text + words.tobytes()
        header = good[:8] + struct.pack("<IQ", zlib.crc32(body), len(text))
        (tmp_path / "bad.ebc").write_bytes(header + body)
        try:
            counts = Counts.load(tmp_path / "bad.ebc")
            assert (counts + counts).model().blob
        except InputError:
            refused += 1
    assert refused > tries / 4


def test_a_table_beyond_the_sample_is_all_counted_and_refined_on_rows_from_all_over(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", (3000, 3000))
    table = fleet(100_000)
    table.to_csv(tmp_path / "t.csv", index=False)
    training = edgebayes.train(tmp_path / "t.csv", likelihood={"hour": "ignore", "late": "ignore"})
    assert training.class_rows == table.label.value_counts().to_dict()
    assert "a sample of 3,000 rows" in training.method
    assert training.held_out.classes[2].support == pytest.approx(300, abs=60)
    unseen = fleet(5000, seed=1)
    accuracy = np.mean(training.model.predict(unseen) == unseen.label)
    assert accuracy == pytest.approx(training.held_out.accuracy, abs=0.02)
    assert accuracy > 0.88


def test_refinement_sees_into_a_narrow_peak_on_a_wide_floor():
    random, y = np.random.default_rng(0), np.arange(60_000) % 2
    hertz = np.where(random.random(len(y)) < 0.5, random.lognormal(0, 5, len(y)), 50.01 + 0.004 * y)
    X = (hertz + random.normal(0, 0.0005, len(y)))[:, None]
    assert NaiveBayes().fit(X, y).score(X, y) > 0.74


def test_recordings_merge_exactly_and_classify_other_bearings(simulated, tmp_path):
    manifest = pd.read_csv(simulated / "manifest.csv").sort_values("label")
    manifest["file"] = [simulated / file for file in manifest.file]
    manifest[:5].to_csv(tmp_path / "old.csv", index=False)
    manifest[5:].to_csv(tmp_path / "new.csv", index=False)
    old = edgebayes.count(tmp_path / "old.csv", window=1024)
    model = edgebayes.train(edgebayes.update(old, tmp_path / "new.csv")).model
    assert len(old.classes) < len(model.classes)
    assert model.blob == edgebayes.train(simulated, window=1024, refine=False).model.blob
    unseen = edgebayes.evaluate(model, edgebayes.simulate(tmp_path / "unseen", seconds=1, seed=1))
    assert unseen.accuracy > 0.9
    assert unseen.unfamiliar <= 0.02 * unseen.count
    assert model.classify(np.random.default_rng(0).normal(0, 100, 1024)).status == "unfamiliar"
    with pytest.raises(InputError, match="same --rate and --window"):
        old.merge(edgebayes.count(tmp_path / "new.csv", window=512))


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    for seed, name in enumerate(["monday", "tuesday", "other-site"]):
        table = fleet(200, seed).rename(columns={"label": "outcome"})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    assert "from 600 rows" in run_commands(examples("docs/large-data.md", "sh")[0], tmp_path)
    monkeypatch.chdir(tmp_path)
    for program in examples("docs/large-data.md", "python"):
        exec(program, {})


# ---- Dask ----


@pytest.fixture(scope="module")
def big_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    (folder / "tables").mkdir()
    table = fleet(24_000)
    for number in range(8):
        table[3000 * number :][:3000].to_csv(folder / f"tables/{number}.csv", index=False)
    large_data.write_svmlight(folder / "rows.svm", 12_000)
    return folder


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        yield own


def test_workers_never_change_the_blob(big_files, simulated, client, monkeypatch):
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", (2000, 2000))
    cases = [
        (big_files / "tables", {}),
        (big_files / "rows.svm", {}),
        (simulated, {"noise": False}),
    ]
    for data, options in cases:
        for refine in (False, True):
            alone = edgebayes.train(data, refine=refine, **options)
            shared = edgebayes.train(
                data, refine=refine, scheduler=client.scheduler.address, **options
            )
            assert shared.model.blob == alone.model.blob


def test_a_worker_that_is_killed_midway_changes_nothing(big_files, client, tmp_path, monkeypatch):
    expected = edgebayes.train(big_files / "rows.svm", refine=False).model.blob
    parts, read, mark = (
        svmlight.svmlight_parts(big_files / "rows.svm"),
        sources._sparse_chunks,
        tmp_path / "killed",
    )
    here, middle = os.getpid(), parts[len(parts) // 2]

    def dying(part):
        yield from read(part)  # so it dies with the part counted, and not yet handed back
        if part == middle and os.getpid() != here and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(sources, "_sparse_chunks", dying)
    client.wait_for_workers(2)
    workers = set(client.run(os.getpid).values())
    counts = edgebayes.count(big_files / "rows.svm", scheduler=client)
    assert int(mark.read_text()) in workers - set(client.run(os.getpid).values())
    assert (counts.rows, counts.model().blob) == (12_000, expected)


def test_a_workers_refusal_reaches_the_user(big_files, client, tmp_path):
    (tmp_path / "bad.svm").write_bytes((big_files / "rows.svm").read_bytes() + b"1 7:x\n")
    with pytest.raises(InputError, match="line 12001: '7:x'"):
        edgebayes.count(tmp_path / "bad.svm", scheduler=client)


def test_a_local_cluster_listens_on_loopback_alone_and_ends(big_files, monkeypatch):
    psutil = pytest.importorskip("psutil")
    merge, me, addresses, started = streaming._Tally.merge, psutil.Process(), set(), set()
    before = {one.laddr for one in me.net_connections()}, set(me.children(recursive=True))

    def watching(tally, other):
        started.update(set(me.children(recursive=True)) - before[1])
        sockets = (one for process in (me, *started) for one in process.net_connections())
        addresses.update(one.laddr for one in sockets if one.status == "LISTEN")
        merge(tally, other)

    monkeypatch.setattr(streaming._Tally, "merge", watching)
    counts = edgebayes.count(big_files / "tables", workers=2)
    assert counts.model().blob == edgebayes.count(big_files / "tables").model().blob
    assert {address.ip for address in addresses - before[0]} == {"127.0.0.1"}
    workers = [
        one for one in started if not one.is_running() or "tracker" not in str(one.cmdline())
    ]
    assert len(workers) == 2
    assert not psutil.wait_procs(workers, timeout=20)[1]


@pytest.mark.long
def test_12_million_rows_in_600_mb_and_ten_times_as_many_in_no_more():
    some, many = (large_data.measured("edgebayes", rows) for rows in (12_000_000, 120_000_000))
    assert some["megabytes"] < 600
    assert many["megabytes"] < 1.03 * some["megabytes"]
