"""Recordings in every format, against the samples that were written."""

import json
import pickle
import sys

import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import pyuff
import soundfile
from scipy.io import savemat

import edgebayes
from benchmarks.reading_speed import peak_megabytes
from edgebayes.data import dialect, open_data, open_recordings
from edgebayes.data.recording import as_floats
from edgebayes.data.stated_rate import stated_rate
from edgebayes_runtime import InputError
from support import assert_refused, cli
from test_manual import examples, run_commands

RATE = 12000
SAMPLES = np.random.default_rng(0).normal(0, 0.1, (3072, 3)).round(4)
SECONDS = np.arange(len(SAMPLES)) / RATE


def read(path, **options):
    (recording,) = open_recordings(path, **options)
    blocks = list(pickle.loads(pickle.dumps(recording)).blocks(1000))
    assert {len(block) for block in blocks[:-1]} <= {1000}
    samples = as_floats(np.concatenate(blocks))
    assert (samples.shape, samples.dtype) == ((recording.instants, recording.axes), np.float32)
    return recording, samples


def frame(samples=SAMPLES, **before):
    return pd.DataFrame(before | dict(zip(["accX", "accY", "accZ"], samples.T, strict=False)))


def logged(above="", encoding="utf-8", columns=None, **options):
    def write(path):
        text = frame(**columns or {}).to_csv(index=False, **options)
        path.write_text(above + text, encoding)

    return write


def mat_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in {"run/acc": SAMPLES.T, "run/Fs": [[RATE]]}.items():
            file.create_dataset(name, data=value, dtype=float).attrs["MATLAB_class"] = b"double"
        file.create_dataset("note", data=np.full((40, 1), 65, "u2")).attrs["MATLAB_class"] = b"char"
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def edge_impulse(path):
    sensors = [{"name": name, "units": "m/s2"} for name in ("accX", "accY", "accZ")]
    payload = {"interval_ms": 1000 / RATE, "sensors": sensors, "values": SAMPLES.tolist()}
    path.write_text(json.dumps({"protected": {"ver": "v1"}, "signature": "0", "payload": payload}))


def tdms(path):
    with nptdms.TdmsWriter(str(path)) as file:
        for part in np.array_split(SAMPLES, 5):
            file.write_segment(
                [
                    nptdms.ChannelObject("Rig", name, values.copy(), {"wf_increment": 1 / RATE})
                    for name, values in zip("xyz", part.T, strict=True)
                ]
            )


def uff(binary):
    def write(path):
        common = {"type": 58, "binary": binary, "rsp_node": 1, "ref_node": 0, "ref_dir": 0}
        common |= {"abscissa_spacing": 1, "orddenom_spec_data_type": 0, "x": SECONDS}
        common |= {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12}
        common |= {"rsp_ent_name": "NONE", "ref_ent_name": "NONE"}
        sets = [common | {"func_type": 2, "rsp_dir": 1, "data": SAMPLES[:, 0] ** 2}]
        sets += [
            common | {"func_type": 1, "rsp_dir": i + 1, "data": SAMPLES[:, i]} for i in range(3)
        ]
        pyuff.UFF(str(path)).write_sets(sets, "add")

    return write


MOMENTS = pd.Timestamp("2024-02-29 23:59:59.9") + pd.to_timedelta(SECONDS, "s")
MICROSECONDS = (SECONDS * 1e6).round().astype(int)
TIMED = np.column_stack([SECONDS, SAMPLES])
GIVEN = {"rate": RATE}
SAVED = {
    "float.wav": (lambda path: soundfile.write(path, SAMPLES, RATE, "FLOAT"), {}),
    "double.w64": (lambda path: soundfile.write(path, SAMPLES, RATE, "DOUBLE"), {}),
    "seconds.csv": (logged(columns={"Time (s)": SECONDS.round(6)}), {}),
    "ms.csv": (logged(columns={"t_ms": (SECONDS * 1000).round(3)}, sep=";", decimal=","), {}),
    "us.txt": (logged(columns={"micros": MICROSECONDS + 5}, sep="\t", encoding="utf-16"), {}),
    "epoch.csv": (logged(columns={"ts": MICROSECONDS + 1_700_000_000_000_000}), {}),
    "impulse.csv": (logged(columns={"timestamp": SECONDS * 1000}), {}),
    "iso.csv": (logged(columns={"when": MOMENTS}), {}),
    "midnight.csv": (logged(columns={"at": MOMENTS.strftime("%d.%m.%Y %H:%M:%S,%f")}, sep=";"), {}),
    "time last.csv": (lambda path: frame().assign(time=SECONDS).to_csv(path), {}),
    "headless.csv": (logged(columns={"t": SECONDS}, header=False), {}),
    "counted.csv": (logged(columns={"n": np.arange(len(SAMPLES))}, header=False), GIVEN),
    "preamble.csv": (logged("Device,A7\nSample rate (Hz),12000\nRange,16\n\n"), {}),
    "units.csv": (logged("t,x,y,z\nms,g,g,g\n", columns={"t": SECONDS * 1000}, header=False), {}),
    "bare.dat": (lambda path: np.savetxt(path, SAMPLES, "%10.4f"), GIVEN),
    "numpy.txt": (lambda path: np.savetxt(path, TIMED, header="time_s x y z"), {}),
    "rows.csv": (lambda path: np.savetxt(path, SAMPLES.T, "%g", ","), GIVEN | {"layout": "rows"}),
    "nano.csv": (
        lambda path: np.savetxt(path, SAMPLES.reshape(-1, 3 * 256), "%g"),
        GIVEN | {"layout": "windows:3"},
    ),
    "book.xlsx": (lambda path: frame(time_s=SECONDS).to_excel(path, index=False), {}),
    "t.parquet": (lambda path: frame(at=MOMENTS).to_parquet(path), {}),
    "tall.npy": (lambda path: np.save(path, SAMPLES.astype(">f4")), GIVEN),
    "wide.npy": (lambda path: np.save(path, SAMPLES.T.copy()), GIVEN),
    "timed.npy": (lambda path: np.save(path, np.asfortranarray(TIMED)), {}),
    "windows.npy": (lambda path: np.save(path, SAMPLES.reshape(-1, 256, 3)), GIVEN),
    "named.npz": (lambda path: np.savez(path, signal=SAMPLES, fs=RATE), {}),
    "matrix.mat": (
        lambda path: savemat(path, {"x": SAMPLES, "t": SECONDS}, do_compression=True),
        {},
    ),
    "struct.mat": (lambda path: savemat(path, {"b": {"g": SAMPLES, "rate": 25, "sr": RATE}}), {}),
    "vectors.mat": (
        lambda path: savemat(
            path, {f"X7_{n}_time": v for n, v in zip("ABC", SAMPLES.T, strict=True)}
        ),
        GIVEN | {"channel": "a,b,c"},
    ),
    "new.mat": (mat_73, {}),
    "impulse.json": (edge_impulse, {}),
    "rig.tdms": (tdms, {"channel": ["x", "Rig/y", 3]}),
    "text.uff": (uff(0), {"channel": "1+X,1+Y,1+Z"}),
    "binary.uff": (uff(1), {"channel": "1,2,3"}),
}


def saved(tmp_path, name):
    SAVED[name][0](tmp_path / name)
    return tmp_path / name


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_samples_and_rate(tmp_path, name):
    recording, samples = read(saved(tmp_path, name), **SAVED[name][1])
    assert recording.rate == RATE
    assert recording.longest_stretch == (256 if name in ("nano.csv", "windows.npy") else 3072)
    np.testing.assert_array_equal(samples, SAMPLES.astype(np.float32))


@pytest.mark.parametrize("name", [name for name in SAVED if name[-3:] not in ("csv", "txt", "dat")])
def test_a_damaged_file_is_refused_by_name(tmp_path, name):
    path = saved(tmp_path, name)
    path.write_bytes(path.read_bytes()[:150] if name[-3:] != "w64" else b"riff")
    with pytest.raises(InputError, match=name):
        read(path, **SAVED[name][1])


@pytest.mark.parametrize(
    ("name", "subtype", "bits"),
    [("wav", "PCM_U8", 8), ("wav", "PCM_16", 16), ("wav", "PCM_32", 32), ("flac", "PCM_24", 24)],
)
def test_integer_depths_share_one_scale(tmp_path, name, subtype, bits):
    soundfile.write(path := tmp_path / f"a.{name}", SAMPLES, RATE, subtype)
    np.testing.assert_allclose(read(path)[1], SAMPLES, atol=2.0 ** (1 - bits) + 1e-7)
    np.testing.assert_array_equal(read(path, scale=2.0 ** (2 - bits))[1], 2 * read(path)[1])


def test_integers_and_floats_never_differ_in_scale_unnoticed(tmp_path, caplog):
    counts = (SAMPLES * 10_000).round().astype(np.int16)
    np.save(tmp_path / "a.npy", counts)
    np.testing.assert_array_equal(read(tmp_path, **GIVEN)[1], counts / 32768)
    assert "a.npy holds integers, scaled to ±1" in caplog.text
    savemat(tmp_path / "a.mat", {"x": counts.astype(float)})
    with pytest.raises(InputError, match=r"a\.mat holds floats, .* 32,768 times .* --scale"):
        open_recordings(tmp_path, **GIVEN)
    savemat(tmp_path / "a.mat", {"x": SAMPLES})
    np.savetxt(tmp_path / "a.csv", counts, "%d")
    with pytest.raises(InputError, match=r"a\.csv holds integers, taken as they are"):
        open_recordings(tmp_path, **GIVEN)
    for one in open_recordings(tmp_path, scale=1e-4, **GIVEN):
        np.testing.assert_allclose(next(one.blocks(9999)), SAMPLES, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("bare.dat", {}, "3,072 samples of 3 axes, but it states no sample rate; .* --rate"),
        ("vectors.mat", {}, "1 'X7_A_time', 2 'X7_B_time', 3 'X7_C_time'; .* --channel, .* --rate"),
        ("vectors.mat", {"channel": "time"}, "fits several"),
        ("seconds.csv", {"channel": 4}, "no channel '4'; it has 1 'accX', 2 'accY', 3 'accZ'"),
        ("nano.csv", GIVEN | {"channel": 1}, "768 values in a row .* --layout windows:AXES"),
        ("nano.csv", GIVEN | {"layout": "windows:5"}, "not windows of 5 axes"),
        ("rig.tdms", {}, "1 'Rig/x', .* --channel$"),
    ],
)
def test_what_cannot_be_known_is_asked_for(tmp_path, name, options, words):
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        read(saved(tmp_path, name), **options)


@pytest.mark.parametrize(
    ("name", "module"), [("rig.tdms", "nptdms"), ("text.uff", "pyuff"), ("new.mat", "h5py")]
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module):
    path = saved(tmp_path, name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"pip install 'edgebayes\[formats\]'"):
        read(path)


def timed(tmp_path, name, times):
    samples = np.random.default_rng(1).normal(size=(len(times), 1)).round(3)
    frame(samples, **{name: times}).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("above", "rate"),
    {
        "# Sampling frequency = 25.6 kHz\n": 25600,
        "fs [kHz];2\n": 2000,
        "Sample_Rate: 800\nKanal 1\n": 800,
        "Abtastrate: 25.600 Hz\n": 50,
        "Sample rate: 12,000\n": 50,
    }.items(),
)
def test_a_rate_above_the_header_is_used_only_if_it_is_clear(tmp_path, above, rate):
    logged(above)(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", rate=50)[0].rate == rate


def test_a_column_that_ends_early_does_not_shorten_the_others(tmp_path):
    frame().assign(accZ=pd.Series(SAMPLES[:2000, 2])).to_csv(tmp_path / "t.csv", index=False)
    assert read(tmp_path / "t.csv", channel=1, **GIVEN)[0].instants == len(SAMPLES)


def test_a_clock_of_unknown_unit_is_not_guessed(tmp_path):
    path = timed(tmp_path, "time", np.arange(500) * 0.1)
    with pytest.raises(
        InputError, match=r"10 Hz in seconds or 10,000 Hz in milliseconds; .* --rate"
    ):
        read(path)
    assert [read(path, rate=rate)[0].rate for rate in (10, 10_000)] == [10, 10_000]
    with pytest.raises(InputError, match="runs backwards"):
        read(timed(tmp_path, "time", SECONDS[::-1]))


STEADY = np.arange(20_000) / 1600
JITTER = np.random.default_rng(0).uniform(0, 1, len(STEADY))
CLOCKS = {
    "exact": STEADY,
    "in whole milliseconds": STEADY.round(3),
    "in whole seconds": np.floor(STEADY + 0.4),
    "to five digits": np.array([float(f"{time:.5g}") for time in STEADY]),
    "jittery": STEADY + JITTER / 2000,
    "in bursts": np.ceil(STEADY * 50 + 1e-9) / 50 + (np.arange(len(STEADY)) % 32 + JITTER) * 1e-5,
}


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize("kind", CLOCKS)
def test_rough_clocks_give_the_rate_and_only_real_gaps(tmp_path, monkeypatch, kind, is_cut):
    monkeypatch.setattr(dialect, "_BLOCK_BYTES", 1 << (17 if is_cut else 20))
    recording, _ = read(timed(tmp_path, "time_s", CLOCKS[kind]))
    assert (recording.rate, recording.gaps) == (1600, ())
    recording, _ = read(timed(tmp_path, "time_s", CLOCKS[kind] + 7 * (STEADY >= 5.6)))
    assert (recording.rate, recording.gaps) == (1600, ((8960, pytest.approx(7, abs=0.05)),))


@pytest.mark.parametrize("rate", [RATE, 2 * RATE])
def test_gaps_are_reported_and_no_window_spans_one(simulated_model, tmp_path, caplog, rate):
    factor = rate // RATE
    times = np.arange(5000 * factor) / rate
    times[1500 * factor :] += 2
    times[3000 * factor :] += 1 / rate
    path = timed(tmp_path, "time_s", times)
    answers = list(edgebayes.predict(simulated_model, path))
    assert (
        f"2 gaps in its time, of 2 s in all, the first before row {1500 * factor + 1:,}"
        in caplog.text
    )
    starts = [0, *(2 + (1500 + 1024 * i) / RATE for i in range(3))]
    assert [one.details["start_s"] for one in answers] == pytest.approx(starts, abs=1e-5)
    soundfile.write(tmp_path / "a.wav", read(path)[1][1500 * factor :], rate, "FLOAT")
    after = edgebayes.predict(simulated_model, tmp_path / "a.wav")
    assert [one[1:5] for one in answers[1:]] == [one[1:5] for one in after]


def test_a_word_among_samples_is_named_and_spoils_one_window(simulated_model, tmp_path, caplog):
    table = frame(SAMPLES[:, :1], time_s=SECONDS).astype(object)
    table.loc[1100, "accX"] = "OVER"
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "Total,12.5\nEnd of log\n")
    answers = edgebayes.predict(simulated_model, tmp_path / "t.csv")
    assert [one.reason == "not_finite" for one in answers] == [False, True, False]
    assert "row 1,101 has no number for 'accX'" in caplog.text
    assert read(tmp_path / "t.csv")[0].instants == len(SAMPLES)


def test_a_folder_and_a_manifest_may_mix_formats(tmp_path, caplog):
    for label, name in [("a", "float.wav"), ("a", "seconds.csv"), ("b", "tall.npy")]:
        (tmp_path / label).mkdir(exist_ok=True)
        saved(tmp_path / label, name)
    (tmp_path / "a/about.txt").write_text("Recorded in May, at the plant.\n")
    (tmp_path / "results.csv").write_text("run,score\n" + "1,0.5\n" * 20)
    found = open_data(tmp_path, channel=2, **GIVEN)
    assert [(one.label, one.axes) for one in found] == [("a", 1), ("a", 1), ("b", 1)]
    assert "Leaving out 2 files" in caplog.text
    rows = "file,label,sample_rate,channel\na/seconds.csv,x,,accZ\nb/tall.npy,y,48000,3\n"
    (tmp_path / "manifest.csv").write_text(rows)
    found = open_data(tmp_path)
    assert [(one.label, one.rate) for one in found] == [("x", RATE), ("y", 48000)]
    assert {next(one.blocks(1)).item() for one in found} == {np.float32(SAMPLES[0, 2])}


def test_an_edge_impulse_export_takes_its_classes_from_the_names(tmp_path):
    (tmp_path / "training").mkdir()
    for name in ("idle.1abc.json", "wave.2def.json"):
        edge_impulse(tmp_path / "training" / name)
    for folder in (tmp_path, tmp_path / "training"):
        assert [one.label for one in open_data(folder)] == ["idle", "wave"]


def test_train_tells_a_recording_from_a_table_without_its_label(tmp_path):
    assert open_data(saved(tmp_path, "seconds.csv"))[0].rate == RATE
    with pytest.raises(InputError, match=r"no column 'label'.* --label.* --rate"):
        open_data(saved(tmp_path, "bare.dat"))
    for classes in (["a", "b"], [0, 1]):
        table = frame(SAMPLES[:, :1], time_s=SECONDS).assign(state=np.repeat(classes, 1536))
        table.to_csv(tmp_path / "t.csv", index=False)
        with pytest.raises(InputError, match="--label"):
            open_data(tmp_path / "t.csv")
    frame().assign(label=np.repeat(["a", "b"], 1536)).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="a file per class"):
        open_data(tmp_path / "t.csv", **GIVEN)


def test_the_command_line_trains_and_predicts_on_a_window_a_line(tmp_path):
    for label, hz in (("slow", 40), ("fast", 300)):
        (tmp_path / label).mkdir()
        signal = np.tile(SAMPLES, (3, 1)) + np.sin(np.arange(9216) * hz / 160)[:, None]
        np.savetxt(tmp_path / label / "log.csv", signal.reshape(-1, 3 * 128), "%.4f")
    options = ["--rate", 1000, "--layout", "windows:3", "--channel", "1,3"]
    done = cli("train", tmp_path, "-o", tmp_path / "m.ebb", *options)
    assert "windows of 128" in done.stdout, done.stderr
    lines = cli("predict", tmp_path / "m.ebb", tmp_path / "fast", "--json", *options).stdout
    assert [json.loads(line)["label"] for line in lines.splitlines()] == ["fast"] * 72
    assert_refused(cli("predict", tmp_path / "m.ebb", tmp_path / "fast"), "log.csv", "--layout")


@pytest.mark.parametrize(
    ("name", "options", "rate", "shape", "twin"),
    [
        ("105.mat", GIVEN | {"channel": "X105_DE_time"}, 12000, (121265, 1), "cwru/IR007_0"),
        ("InnerRaceFault_vload_4.mat", {}, 48828, (146484, 1), "mfpt/InnerRaceFault_vload_4"),
        (
            "1800_HIR_GS_BaLo_WA_00lb.Wfm.csv",
            {},
            20000,
            (40000, 3),
            "adi_mems/1800_HIR_GS_BaLo_WA_00lb",
        ),
        ("acc_00001.csv", {}, 25600, (2560, 2), None),
        ("2004.02.18.12.02.39", {"rate": 20000, "channel": 4}, 20000, (20480, 1), None),
        ("0000.csv", {"rate": 200}, 200, (200, 3), None),
    ],
)
def test_public_recordings_as_they_were_saved(public_data, name, options, rate, shape, twin):
    recording, samples = read(public_data / "as_saved" / name, **options)
    assert (recording.rate, samples.shape, recording.gaps) == (rate, shape, ())
    if twin:
        expected = soundfile.read(public_data / f"vibration/{twin}.wav", dtype="float32")[0]
        np.testing.assert_array_equal(samples[:, 0], expected)
    if options:
        with pytest.raises(InputError, match="--channel.*" * ("channel" in options) + "--rate"):
            read(public_data / "as_saved" / name)


@pytest.mark.parametrize("suffix", ["wav", "npy", "csv"])
@pytest.mark.parametrize("hours", [0.12, pytest.param(1, marks=pytest.mark.long)])
def test_ten_times_the_signal_takes_no_more_memory(simulated_model, tmp_path, suffix, hours):
    path = tmp_path / f"long.{suffix}"
    short, long = (peak_megabytes(simulated_model, path, one) for one in (hours, 10 * hours))
    assert long < min(short + 10, 200)


def test_the_example_of_the_manual(tmp_path):
    for number, label in enumerate(["good", "worn"]):
        (tmp_path / "bearings" / label).mkdir(parents=True)
        signal = np.tile(SAMPLES[:, 0], 8) + np.sin(np.arange(8 * len(SAMPLES)) * (number + 1))
        variables = {f"X{number}_DE_time": signal, f"X{number}_FE_time": signal[::-1]}
        savemat(tmp_path / f"bearings/{label}/{number}.mat", variables)
    frame(signal[:3072, None], time=SECONDS).to_csv(tmp_path / "today.csv", index=False)
    assert "today.csv,0,0.0,worn," in run_commands(examples("docs/files.md", "sh")[0], tmp_path)


@pytest.mark.parametrize("rate", [62.5, 12.5, 51.5])
def test_a_rate_with_a_fraction_keeps_its_samples_and_its_time(tmp_path, caplog, rate):
    random, seconds = np.random.default_rng(0), np.arange(4096) / rate
    for number, haste in enumerate([1, 1.002, 0.998, 1] * 2):  # of each logger's clock
        (folder := tmp_path / "set" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        signal = np.sin(rate * seconds * (1 + number % 2)) + random.normal(0, 0.1, len(seconds))
        table = pd.DataFrame({"time_ms": 1000 * seconds * haste, "accX": signal})
        table.to_csv(folder / f"{number}.csv", index=False)
    model = edgebayes.train(tmp_path / "set", window=256).model
    assert model.sample_rate == round(rate)
    assert edgebayes.train(tmp_path / "set", window=256, rate=rate).model.blob == model.blob

    np.save(tmp_path / "bare.npy", signal)
    for path, options, haste in [
        (folder / "7.csv", {}, 1),
        (folder / "1.csv", {}, 1.002),
        (tmp_path / "set/a/2.csv", {}, 0.998),
        (tmp_path / "bare.npy", {"rate": rate}, 1),
    ]:
        starts = [one.details["start_s"] for one in edgebayes.predict(model, path, **options)]
        assert starts == pytest.approx(haste * seconds[::256], rel=1e-5)
        played = np.concatenate(list(edgebayes.play(path, rate=rate)))
        assert len(played) == len(seconds)
    assert "Resampling" not in caplog.text and "not used" not in caplog.text


@pytest.mark.parametrize(
    ("title", "rate"),
    {
        "Sample rate: 2.5 MHz": 2_500_000,
        "Sample rate,1,MS/s": 1_000_000,
        "Sample rate: 48 kSa/s": 48_000,
        "fs = 48k": 48_000,
        "FS: 16 g\nODR: 6664 Hz": 6664,
        "Sample rate: 800 Axes: 3": 800,
        "Sample rate,800,Range,16": 800,
        "Sample rate: 10 ms": None,
        "Sample rate (ms): 10": None,
        "Sample rate,10,milliseconds": None,
    }.items(),
)
def test_a_stated_rate_is_read_with_its_unit(title, rate):
    assert stated_rate(title) == rate


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("time (min)", SECONDS / 60),
        ("time_h", SECONDS / 3600),
        ("time of day", SECONDS + 80000),
        ("time", 45000 + SECONDS / 86400),
    ],
)
def test_time_in_minutes_hours_and_the_days_of_excel(tmp_path, name, times):
    logged(columns={name: times})(tmp_path / "log.csv")
    assert read(tmp_path / "log.csv")[0].rate == RATE


def test_no_axis_is_lost_to_the_time_of_a_serial_monitor(tmp_path):
    lines = (f"12:00:{i / 100:06.3f} -> {x},{y},{z}\n" for i, (x, y, z) in enumerate(SAMPLES))
    (tmp_path / "log.txt").write_text("".join(lines))
    with pytest.raises(InputError, match=r"line 1: .* a time and a value in one cell"):
        open_recordings(tmp_path / "log.txt")
