"""What a report says, against arithmetic and against the other commands."""

import json
import re
import shutil
import tracemalloc
from datetime import datetime, timedelta, timezone
from html import unescape

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal as scipy_signal
from scipy import stats

import edgebayes
import gateways
from edgebayes import wording
from edgebayes.reporting import accuracy, likelihoods, spectra, survey, timeline, walk
from edgebayes_runtime import InputError, Model, blob
from edgebayes_runtime.explanation import feature_names
from support import assert_refused, awkward_rows, cli, model_of, random_model
from test_manual import examples, run_commands


def reported(model, data, folder, **options):
    """The result, and the page's sections as plain text by their id."""
    path = folder / "report.html"
    result = edgebayes.report(model, data, path, **{"targets": []} | options)
    sections = re.findall(r'<section id="(\w+)">(.*?)</section>', path.read_text("utf-8"), re.S)
    return result, {
        name: unescape(" ".join(re.sub(r"<[^>]*>", " ", body).split())) for name, body in sections
    }


def pumps(seed, count, classes=("worn", "sound", "dry")):
    random = np.random.default_rng(seed)
    kinds = random.integers(len(classes), size=count)
    centres = np.random.default_rng(0).normal(0, 1.2, (len(classes), 2))
    heat, flow = (centres[kinds] + random.normal(size=(count, 2))).T.round(3)
    site = np.take(["north", "south", "east"], (kinds + (random.random(count) < 0.4)) % 3)
    return pd.DataFrame(
        {"heat": heat, "flow": flow, "site": site, "label": np.take(classes, kinds)}
    )


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pumps")
    pumps(1, 1500).to_csv(folder / "train.csv", index=False)
    pumps(2, 700).to_csv(folder / "test.csv", index=False)
    edgebayes.train(folder / "train.csv", folder / "pumps.ebb")
    return folder


def cold_or_flu():
    """Priors of 0.6 and 0.4, and three symptoms."""
    chances = np.array([[0.7, 0.9], [0.6, 0.85], [0.4, 0.8]])
    tables = [np.round(-4000 * np.log([1 - own, own])) for own in chances]
    return model_of(
        [blob.BernoulliBlock(np.full(3, 0.5), tables, 16)],
        [1, 1],
        1 / 4000,
        classes=["cold", "flu"],
        priors=np.round(4000 * np.log([1, 0.4 / 0.6])),
        feature_names=["fever", "cough", "headache"],
    )


def test_the_walk_is_bayes_rule_by_hand(tmp_path):
    (tmp_path / "ill.csv").write_text("fever,cough,headache\n0,0,0\n1,1,1\n")
    _, page = reported(cold_or_flu(), tmp_path / "ill.csv", tmp_path, explain=2)
    times = "\N{MULTIPLICATION SIGN}"
    assert (
        f"the prior 40.0% headache = 1 {times} 2.00 57.1% cough = 1 {times} 1.42 65.4% "
        f"fever = 1 {times} 1.29 70.8% After all clues the posterior 70.8%"
    ) in page["walk"]
    assert "flu ends 2.4 times as likely as cold" in page["walk"]


def test_likelihoods_are_the_models_own():
    rows = np.array([[0, 0, 0], [1, 1, 1], [1, 1, 1], [1, 1, 0]], np.float32)
    sample = likelihoods.Sample(np.ones(4), np.array([0, 1, 1, 0]), rows)
    (card,) = likelihoods.cards(cold_or_flu(), sample, [("fever", 1.0)])
    shares = [part.length for row in card.values for part in row.parts]
    assert shares == pytest.approx([0.3 / 0.4, 0.1 / 0.4, 0.7 / 1.6, 0.9 / 1.6], abs=1e-3)
    assert [row.share for row in card.values] == [0.25, 0.75]


def test_a_walk_ends_at_the_odds_against_any_class(table):
    model = Model.load(table / "pumps.ebb")
    rows = model.rows(pumps(3, 30).drop(columns="label"))
    for row, chances in zip(rows, model.predict_proba(rows), strict=True):
        last = walk.walk(walk.explained(model, row, int(chances.argmin()))).last
        assert last.end == pytest.approx(np.log(chances.max() / chances.min()), abs=0.01)


def test_the_figures_and_the_worst_mistake_are_those_of_the_other_commands(table, tmp_path):
    model, data = table / "pumps.ebb", table / "test.csv"
    result, page = reported(model, data, tmp_path)
    figures = edgebayes.evaluate(model, data)
    assert result.verdict == f"{100 * figures.accuracy:.1f}% right on 700 rows."
    assert next(iter(page)) == "verdict"
    for one, row in zip(figures.classes, figures.confusion, strict=True):
        assert " ".join([one.label, *(str(count or "·") for count in row[:-1])]) in page["classes"]
    opened, frame = Model.load(model), pd.read_csv(data)
    chances = opened.predict_proba(frame.drop(columns="label"))
    worst = chances[np.arange(700), np.searchsorted(opened.classes, frame["label"])].argmin()
    assert re.search(r"row (\d+)", page["mistakes"])[1] == str(worst + 1)


def test_the_training_data_is_recognised_and_new_data_is_not(table, tmp_path):
    result, _ = reported(table / "pumps.ebb", table / "train.csv", tmp_path)
    assert "look like its training data" in result.verdict
    assert "held out in training" in result.cautions[0]
    pumps(6, 1500).to_csv(tmp_path / "as_many.csv", index=False)
    result, page = reported(table / "pumps.ebb", tmp_path / "as_many.csv", tmp_path)
    assert "training data" not in result.verdict and "No." in page["drift"]


def test_drift_is_named_in_the_verdict(table, tmp_path):
    model, later = table / "pumps.ebb", tmp_path / "later.csv"
    pumps(7, 900).eval("flow = 1000 * flow").to_csv(later, index=False)
    result, page = reported(model, later, tmp_path)
    alerts = [alert.message for alert in edgebayes.drift(model, later).alerts]
    assert "flow" in alerts[0] and alerts[0] in result.cautions[-1]
    assert all(message in page["drift"] for message in alerts)
    assert "No." in reported(model, later, tmp_path, reference=later)[1]["drift"]


@pytest.mark.parametrize(("right", "count"), [(0, 5), (12, 12), (81, 263)])
def test_intervals_are_wilsons(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert accuracy.interval(right / count, count) == pytest.approx(expected, abs=1e-4)


def test_rounding_never_makes_a_figure_perfect():
    shares = [0, 0.0001, 0.25, 0.9999, 1]
    assert list(map(wording.percent, shares)) == ["0%", "<0.1%", "25.0%", ">99.9%", "100%"]
    assert wording.chance(1.0) == ">99.9%"


def test_data_without_the_models_classes(table, tmp_path):
    model, data = table / "pumps.ebb", tmp_path / "later.csv"
    pumps(4, 200).drop(columns="label").to_csv(data, index=False)
    result, page = reported(model, data, tmp_path)
    assert "accuracy is not measured" in page["verdict"]
    assert page.keys() >= {"answers", "features", "walk", "doubts"} and "classes" not in page

    pumps(4, 200).replace({"label": {"dry": "flooded"}}).to_csv(data, index=False)
    result, page = reported(model, data, tmp_path)
    assert "no such class: “flooded”" in page["verdict"] and "has none: “dry”" in page["verdict"]

    pumps(4, 200).assign(label="lot 7").to_csv(data, index=False)
    result, _ = reported(model, data, tmp_path)
    assert any("none of the model's: “lot 7”" in caution for caution in result.cautions)
    with pytest.raises(InputError, match="none of the model's"):
        reported(model, data, tmp_path, label="label")


@pytest.mark.parametrize("rows", ["1,2,north,worn", ",,,worn", "1e30,-1e30,west,dry\n,,,"])
def test_tiny_and_unusable_tables(table, tmp_path, rows):
    (tmp_path / "few.csv").write_text(f"heat,flow,site,label\n{rows}\n")
    _, page = reported(table / "pumps.ebb", tmp_path / "few.csv", tmp_path, explain=1)
    assert page.keys() >= {"verdict", "classes", "walk", "device"}
    assert not re.search(r"\bnan\b", (tmp_path / "report.html").read_text("utf-8"))


def test_the_command_and_its_refusals(table, tmp_path):
    inputs, page = (table / "pumps.ebb", table / "test.csv"), tmp_path / "page.html"
    counted = edgebayes.validate(*inputs, "cortex-a53", limit=16)  # which builds the firmware
    done = cli("report", *inputs, "-o", page, "--json")
    assert json.loads(done.stdout)["size_bytes"] == page.stat().st_size
    assert f"{counted.instructions:,.0f} and {counted.worst_instructions:,}" in page.read_text(
        "utf-8"
    )
    assert_refused(cli("report", *inputs, "-o", inputs[1]), ".html")
    page.unlink()
    for options, words in [
        ({"explain": 701}, "number 700"),
        ({"explain": 0}, "from 1"),
        ({"targets": ["z80"]}, "z80"),
        ({"bearing": "6205"}, "--bearing"),
        ({"state": tmp_path}, "--state"),
    ]:
        with pytest.raises(InputError, match=words):
            edgebayes.report(*inputs, page, **options)
    assert not page.exists()


def test_a_missing_emulator_is_said_on_the_page(table, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    _, page = reported(table / "pumps.ebb", table / "test.csv", tmp_path, targets=None)
    assert "Not measured. Add --target" in page["device"]
    _, page = reported(table / "pumps.ebb", table / "test.csv", tmp_path, targets=["cortex-m4"])
    assert "cortex-m4 was not measured" in page["device"] and "not installed" in page["device"]


def outline(plot):
    """The last line of a plot, in the units of its axes."""
    x, y = np.array(re.findall(r"(\d+) (\d+)", plot.shapes[-1].path), float).T / 2000
    return x * plot.x.high, plot.y.high - y * (plot.y.high - plot.y.low)


@pytest.mark.parametrize(("fault", "order"), [("outer_race", 3.585), ("inner_race", 5.415)])
def test_spectra_agree_with_scipy_and_peak_at_the_faults_order(fault, order):
    samples = gateways.signal(fault, 20)[: 230 * 1024]
    found = spectra.Spectra(12000, len(samples), np.array([[3.585, 5.415, 4.714, 0.398]]), True)
    found.add(samples.reshape(-1, 1024, 1), np.full(230, fault), np.full(230, 1800.0))
    (panel,) = found.drawn([fault], {}, {}).panels

    hertz, levels = outline(panel.spectrum)
    places, density = scipy_signal.welch(samples, 12000, nperseg=1024)
    expected = np.interp(hertz, places, 10 * np.log10(density))
    assert np.median(np.abs(levels - expected)) < 0.7
    orders, heights = outline(panel.envelope)
    assert orders[heights.argmax()] == pytest.approx(order, rel=0.02)
    stressed = [mark.value for mark in panel.envelope.marks if mark.is_stressed]
    assert stressed[:3] == pytest.approx([order, 2 * order, 3 * order])


def test_a_timeline_keeps_means_and_extremes_however_it_is_fed():
    random = np.random.default_rng(0)
    times, values = np.sort(random.uniform(5e8, 5.1e8, 60_000)), random.normal(size=60_000)
    whole = timeline.Timeline()
    for own in np.array_split(np.arange(60_000), 47):
        whole.add(times[own], "readings", {"x": values[own]})
    series = whole.series("readings")["x"]
    expected = pd.Series(values).groupby(times // whole.step).agg(["mean", "min", "max"])
    assert 200 <= len(series.times) <= 401
    assert np.transpose([series.means, series.lows, series.highs]) == pytest.approx(expected.values)


def test_a_band_model_on_recordings(simulated, simulated_model, tmp_path):
    _, page = reported(simulated_model, simulated, tmp_path, bearing="6205")
    assert "36 simulated recordings" in page["verdict"]
    assert "BPFO outer race, 3.58" in page["spectra"] and "Level, dB RMS" in page["trend"]
    _, page = reported(simulated_model, next(simulated.glob("ball/*.wav")), tmp_path)
    assert "100% answered “ball”" in page["verdict"] and "BPFO" not in page["spectra"]


def test_a_baseline_says_which_classes_are_not_healthy(simulated, tmp_path):
    model = edgebayes.train(simulated / "normal", window=1024).model
    _, page = reported(model, simulated, tmp_path)
    assert "normal 0%" in page["changed"] and "outer_race 100%" in page["changed"]
    assert "Anomaly" in page["trend"] and "anomaly of" in page["walk"]


@pytest.mark.parametrize("sample", [0.0, np.nan])
def test_a_dead_sensor(simulated_model, tmp_path, sample):
    soundfile.write(tmp_path / "dead.wav", np.full(24000, sample), 12000, "FLOAT")
    result, page = reported(simulated_model, tmp_path / "dead.wav", tmp_path, explain=2)
    assert result.verdict.startswith("100% bad input") and "no answer" in page["walk"]


def test_remaining_life(tmp_path):
    random, rows = np.random.default_rng(0), []
    for specimen, steps in enumerate([20, 26, 32]):
        for step in range(steps):
            name = f"{specimen}-{step}.wav"
            sound = random.normal(0, 0.01 + 0.1 * (step / steps) ** 6, 2048)
            soundfile.write(tmp_path / name, sound, 12000)
            rows.append((name, f"unit {specimen}", 600 * step, 600 * (steps - step), 1800))
    manifest = pd.DataFrame(rows, columns=["file", "group", "elapsed_s", "rul_s", "rpm"])
    manifest.to_csv(tmp_path / "runs.csv", index=False)
    model = edgebayes.train(tmp_path / "runs.csv").model
    result, page = reported(model, tmp_path / "runs.csv", tmp_path)
    error = wording.duration(edgebayes.evaluate(model, tmp_path / "runs.csv").error_s)
    assert result.verdict.startswith(f"{error} mean error") and "unit 2" in page["trend"]

    manifest[:15].drop(columns="rul_s").to_csv(tmp_path / "so_far.csv", index=False)
    result, page = reported(model, tmp_path / "so_far.csv", tmp_path)
    *_, last = edgebayes.predict(model, tmp_path / "so_far.csv")
    assert result.verdict.startswith(f"{wording.duration(last.details['rul_s'])} of life left")
    assert "has run for 2.33 h" in page["walk"]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A gateway's model, log and state folder, after a fault has set in."""
    folder = tmp_path_factory.mktemp("watched")
    (folder / "pump.ebb").write_bytes(gateways.bearing_file())
    sound = np.concatenate([gateways.signal("normal", 20), gateways.signal("outer_race", 20)])
    done = gateways.attempt(sound, "pump.ebb", "--rpm", 1800, "--state", "state", cwd=folder)
    (folder / "pump.log").write_bytes(b"-- Boot 1 --\n" + done.stdout + b'{"time":"20')
    return folder


def test_a_gateways_log_and_clips(watched, tmp_path):
    model, log = watched / "pump.ebb", watched / "pump.log"
    result, page = reported(model, log, tmp_path)
    assert result.verdict.startswith("Alarm “outer_race”, still raised")
    assert "40 s of signal" in page["verdict"] and "cut short: 2 lines" in page["verdict"]
    assert "000001-outer_race" in page["spectra"] and "alarm: outer_race" in page["trend"]
    assert "Why outer_race rather than" in page["walk"]

    moved = shutil.copy(log, tmp_path)
    assert "--state" in reported(model, moved, tmp_path)[1]["alarms"]
    assert "spectra" in reported(model, moved, tmp_path, state=watched / "state")[1]
    assert "000001-outer_race" in reported(model, watched / "state", tmp_path)[1]["spectra"]
    other = Model.load(model).with_notes({})
    assert "another model" in reported(other, log, tmp_path)[1]["verdict"]


@pytest.mark.parametrize(
    ("seconds", "options", "words"),
    [
        (0, ["--rpm", 1800], "No alarm in 0 s"),
        (30, ["--rpm", 1800, "--changes"], "Most windows were not printed"),
        (40, [], "A clip is left out"),
    ],
)
def test_logs_that_hold_little(watched, tmp_path, seconds, options, words):
    model, log = watched / "pump.ebb", tmp_path / "pump.log"
    done = gateways.attempt(
        gateways.signal("normal", seconds), model, "--state", tmp_path, *options
    )
    log.write_bytes(done.stdout)
    assert words in reported(model, log, tmp_path)[1]["verdict"]


def test_a_gateways_log_of_rows_with_its_counters(table, watched, tmp_path):
    model, log, state = table / "pumps.ebb", tmp_path / "rows.log", tmp_path / "state"
    rows = pumps(5, 900).drop(columns="label").assign(heat=1.0).to_csv(index=False)
    log.write_bytes(gateways.attempt(rows.encode(), model, "--state", state).stdout)
    result, page = reported(model, log, tmp_path, state=state)
    assert result.verdict.endswith("of 900 rows.") and "worn" in page["trend"]
    assert edgebayes.drift(model, state).alerts[0].message in page["drift"]
    with pytest.raises(InputError, match="another kind of model"):
        reported(model, watched / "pump.log", tmp_path)


def write_live_log(watched, path, count, **changes):
    """A healthy window each second, from the first of May on."""
    window = json.loads((watched / "pump.log").read_text().splitlines()[3])
    start = datetime(2026, 5, 1, tzinfo=timezone.utc)
    with path.open("a") as file:
        for second in range(count):
            time = (start + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
            alarms = ["change"] * (3600 <= second < 5400)
            own = {"time": time, "sample": 12000 * (second + 1), "length": 12000, "alarms": alarms}
            print(json.dumps(window | own | changes), file=file)


def test_a_live_log_is_told_by_the_clock(watched, tmp_path):
    model, log = watched / "pump.ebb", tmp_path / "live.log"
    write_live_log(watched, log, 7200)
    result, page = reported(model, log, tmp_path)
    assert result.verdict == "1 alarm in 2 h of signal, and none is still raised."
    assert "change 2026-05-01 01:00:00 UTC 30 min" in page["alarms"] and "01:30" in page["trend"]
    write_live_log(watched, log, 1, time="1970-01-01T00:00:09.000Z")
    assert "1 h into the signal" in reported(model, log, tmp_path)[1]["alarms"]
    for changes, words in [({"asset": "fan"}, "one measuring point"), ({"rpm": "fast"}, "fast")]:
        log.unlink()
        write_live_log(watched, log, 3)
        write_live_log(watched, log, 3, **changes)
        with pytest.raises(InputError, match=words):
            reported(model, log, tmp_path)


def peak_bytes(model, data, folder):
    tracemalloc.start()
    try:
        edgebayes.report(model, data, folder / "long.html", targets=[])
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_a_recording(simulated_model, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "_PENDING", 200)
    monkeypatch.setattr(survey, "_MOST_SAMPLED", 200)
    monkeypatch.setattr(spectra, "_ENOUGH_STRETCHES", 10)
    peaks = []
    for minutes in (0.1, 2, 20):  # the first pays for imports
        sound = gateways.signal("normal", 60 * minutes)
        soundfile.write(tmp_path / "long.wav", sound, 12000, "PCM_16")
        peaks.append(peak_bytes(simulated_model, tmp_path / "long.wav", tmp_path))
    assert peaks[2] < peaks[1] + 1e6  # the longer one has 4 MB of features


def test_all_of_cwru_makes_a_small_page(public_data, tmp_path):
    (tmp_path / "6205.ebb").write_bytes(gateways.bearing_file())
    result, page = reported(tmp_path / "6205.ebb", public_data / "vibration/cwru", tmp_path)
    assert result.size_bytes < 2_000_000 and "54 recordings" in page["verdict"]


@pytest.mark.parametrize("seed", range(12))
def test_any_model_on_awkward_rows(seed, tmp_path):
    random = np.random.default_rng(seed)
    model = random_model(random)
    rows = awkward_rows(random, int(random.choice([2, 60])), model.feature_count)
    frame = pd.DataFrame(rows, columns=feature_names(model.contents))
    for feature, names in model.contents.categories.items():
        frame[frame.columns[feature]] = random.choice([*names, "other"], len(rows))
    if seed % 3:
        frame["label"] = random.choice(model.classes, len(rows))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    result, _ = reported(model, tmp_path / "rows.csv", tmp_path)
    assert f" {len(list(edgebayes.predict(model, tmp_path / 'rows.csv')))} row" in result.verdict
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "report.html").read_text("utf-8"))


def test_the_manuals_example(tmp_path):
    printed = run_commands(examples("docs/reports.md", "sh")[0], tmp_path)
    assert "simulated windows" in printed and printed.endswith("Wrote pump.html\n")
