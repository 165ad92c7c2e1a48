"""The accuracy protocols for vibration, on public data in a folder that the caller names."""

import csv
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfilt

import edgebayes

# The lowest sample rate of each rig, and BPFO, BPFI, BSF and FTF.
RIGS = {
    "cwru": (12000, (3.585, 5.415, 2.357, 0.398)),
    "mfpt": (48828, (3.245, 4.755, 2.555, 0.406)),
    "hit_mfs": (51200, (3.585, 5.415, 2.357, 0.398)),
    "adi_mems": (20000, (3.048, 4.95, 1.992, 0.381)),
}
RACES = ("inner_race", "outer_race")
FAULTS = (*RACES, "ball")


def read_manifest(folder):
    with (folder / "manifest.csv").open(newline="") as file:
        return [row | {"file": str(folder / row["file"])} for row in csv.DictReader(file)]


def write_manifest(rows, path):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def rig_rows(data, rig, labels=None):
    """Without hit_mfs' healthy files, which look like an idle sensor."""
    return [
        row
        for row in read_manifest(data / "vibration" / rig)
        if (labels is None or row["label"] in labels)
        and (rig, row.get("label")) != ("hit_mfs", "normal")
    ]


def train(rows, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return edgebayes.train(write_manifest(rows, Path(scratch, "manifest.csv")), **options)


def answers(model, rows, speed=1.0):
    """Each row with its answers, at this share of its true speed."""
    stated = [row | {"rpm": float(row["rpm"]) * speed} for row in rows]
    by_file = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for answer in edgebayes.predict(model, write_manifest(stated, Path(scratch, "list.csv"))):
            by_file[answer.source].append(answer)
    return [(row, by_file[row["file"]]) for row in rows]


def recalls(answered, column="label"):
    by_class = defaultdict(list)
    for row, own in answered:
        by_class[row[column]].append(mean(answer.label == row[column] for answer in own))
    return {label: 100 * mean(shares) for label, shares in by_class.items()}


def score(answered, column="label"):
    """The share of windows right per recording, then the mean per class, then over classes."""
    return mean(recalls(answered, column).values())


def percent(answered, holds):
    return 100 * mean(bool(holds(answer)) for _, own in answered for answer in own)


def is_unfamiliar(answer):
    return answer.status == "unfamiliar"


def reads_healthy(answer):
    return (answer.label, answer.status) == ("normal", "ok")


def parts(rows, folder, start, end, noise_db=None):
    """Copies of the recordings from one share of their length to another, with white noise."""
    random = np.random.default_rng(0)
    copies = []
    for row in rows:
        samples, rate = soundfile.read(row["file"])
        samples = samples[int(start * len(samples)) : int(end * len(samples))]
        if noise_db is not None:
            samples += random.normal(0, samples.std() * 10 ** (-noise_db / 20), len(samples))
        path = Path(folder, f"{start:.2f}_{noise_db}_{Path(row['file']).name}")
        soundfile.write(path, samples, rate, "FLOAT")
        copies.append(row | {"file": str(path)})
    return copies


# ---- The model that `bearing` ships


@cache
def shipped(orders, rate):
    return edgebayes.bearing(orders=orders, rate=rate).model


def shipped_answers(data, rig, labels, speed=1.0, rate=None):
    own_rate, orders = RIGS[rig]
    return answers(shipped(orders, rate or own_rate), rig_rows(data, rig, labels), speed)


def unseen_machine(data, speed=1.0, rate=None):
    answered = {rig: shipped_answers(data, rig, ("normal", *RACES), speed, rate) for rig in RIGS}
    scores = {rig: score(own) for rig, own in answered.items()}
    good_bearing = [row for row in rig_rows(data, "adi_mems") if row["group"] == "GoB"]
    model = shipped(RIGS["adi_mems"][1], rate or RIGS["adi_mems"][0])
    return {
        "mean": mean(scores.values()),
        "scores": scores,
        "unfamiliar": {rig: percent(own, is_unfamiliar) for rig, own in answered.items()},
        "false alarms": percent(
            answers(model, good_bearing, speed), lambda one: one.label not in ("normal", None)
        ),
    }


def ball_faults(data):
    found = {}
    for rig in ("cwru", "adi_mems"):
        answered = shipped_answers(data, rig, ["ball"])
        found[rig] = {
            "recall": score(answered),
            "normal": percent(answered, lambda one: one.label == "normal"),
        }
    return found


def wrong_speed(data):
    """The score when slightly off; when far off, the faults that read `normal` and `ok`."""
    found = {speed: unseen_machine(data, speed)["mean"] for speed in (0.97, 1.03)}
    for speed in (0.9, 1.1, 0.5, 1.5):
        answered = {rig: shipped_answers(data, rig, FAULTS, speed) for rig in RIGS}
        found[speed] = {rig: percent(own, reads_healthy) for rig, own in answered.items()}
        found[speed, "another fault, ok"] = {
            rig: 100
            * mean(
                one.status == "ok" and one.label not in ("normal", row["label"])
                for row, own in recordings
                for one in own
            )
            for rig, recordings in answered.items()
        }
    noise = np.random.default_rng(1).normal(size=12800 * 1000).astype(np.float32)
    results = shipped(RIGS["cwru"][1], 12000).results(noise, rpm=1800)
    return found | {"noise": 100 * mean(map(reads_healthy, results))}


def sample_rate(data):
    found = {}
    for rate in (12000, 8000, 6400, 5000, 4000, 3200):
        figures = unseen_machine(data, rate=rate)
        worst = min(figures["scores"].values())
        found[rate] = {"mean": figures["mean"], "worst": worst, "false": figures["false alarms"]}
    return found


def without_low_orders(samples, rate, rpm, random):
    cut = sosfilt(butter(8, 4 * rpm / 60, "high", fs=rate, output="sos"), samples - samples.mean())
    return cut + random.normal(0, 0.05 * samples.std(), len(samples))


def in_white_noise(samples, rate, rpm, random):
    return samples + random.normal(0, samples.std(), len(samples))


def weak_shaft_line(data):
    """Unseen machines whose recordings are spoilt as another sensor or site might spoil them."""
    found = {}
    for spoil in (without_low_orders, in_white_noise):
        random, answered = np.random.default_rng(2), {}
        for rig, (rate, orders) in RIGS.items():
            answered[rig] = []
            for row in rig_rows(data, rig, ("normal", *RACES)):
                samples, own_rate = soundfile.read(row["file"])
                samples, rpm = soxr.resample(samples, own_rate, rate), float(row["rpm"])
                results = shipped(orders, rate).results(spoil(samples, rate, rpm, random), rpm=rpm)
                answered[rig].append((row, list(results)))
        found[spoil.__name__] = {
            "mean": mean(map(score, answered.values())),
            "unfamiliar": {rig: percent(own, is_unfamiliar) for rig, own in answered.items()},
        }
    return found


# ---- Models trained on recordings


def unseen_bearing(data):
    """Each fault size of cwru is left out in turn, and light against heavy on adi_mems."""
    found = {}
    for rig, size in (("cwru", slice(-3, None)), ("adi_mems", slice(1))):
        rows, answered = rig_rows(data, rig, FAULTS), []
        for left_out in sorted({row["group"][size] for row in rows}):
            seen = [row for row in rows if row["group"][size] != left_out]
            model = train(seen, orders=RIGS[rig][1]).model
            answered += answers(model, [row for row in rows if row not in seen])
        found[rig] = {"score": score(answered)} | recalls(answered)
    return found


def cwru_under_load(data):
    return [
        row
        for row in rig_rows(data, "cwru")
        if row["load"] != "0" and not any(at in Path(row["file"]).name for at in ("at3", "at12"))
    ]


def other_load(data):
    """The score, and the largest blob."""
    rows = [row for row in cwru_under_load(data) if row["label"] != "normal"]
    loads = {load: [row for row in rows if row["load"] == load] for load in "123"}
    scores, sizes = [], []
    for load, own in loads.items():
        model = train(own, label="group", window=2048).model
        sizes.append(len(model.blob))
        scores += [score(answers(model, loads[to]), "group") for to in loads if to != load]
    return mean(scores), max(sizes)


def noise(data):
    """By dB of signal over added noise."""
    rows = cwru_under_load(data)
    with tempfile.TemporaryDirectory() as scratch:
        model = train(parts(rows, scratch, 0, 2 / 3), label="group", window=2048).model
        return {
            db: score(answers(model, parts(rows, scratch, 2 / 3, 1, db)), "group")
            for db in (None, 10, 4, 0, -2, -4)
        }


def healthy_only(data):
    """The shares that are `unfamiliar`, with every load learnt and with each left out."""
    found = {}
    for rig in ("cwru", "adi_mems"):
        rows, faulty = rig_rows(data, rig, ["normal"]), rig_rows(data, rig, FAULTS)
        with tempfile.TemporaryDirectory() as scratch:
            early, late = parts(rows, scratch, 0, 0.5), parts(rows, scratch, 0.5, 1)
            for left_out in (None, *sorted({row["load"] for row in rows})):
                seen = [row for row in early if row["load"] != left_out]
                model = train(seen, rate=RIGS[rig][0]).model
                healthy = answers(model, [row for row in late if left_out in (None, row["load"])])
                faults = answers(model, faulty)
                found[rig, left_out] = {
                    "healthy": percent(healthy, is_unfamiliar),
                    "of": sum(len(own) for _, own in healthy),
                    "as new speed": percent(healthy, lambda one: one.reason == "new_speed"),
                    "faulty": percent(faults, is_unfamiliar),
                    "reasons": dict(Counter(one.reason for _, own in faults for one in own)),
                }
    return found


def remaining_life(data):
    """Errors in hours, each bearing left out in turn."""
    rows, figures = rig_rows(data, "femto"), []
    for group in sorted({row["group"] for row in rows}):
        model = train([row for row in rows if row["group"] != group]).model
        answered = answers(model, [row for row in rows if row["group"] == group])
        truth = np.array([float(row["rul_s"]) for row, _ in answered])
        low, median, high = (
            np.array([own[0].details[name] for _, own in answered])
            for name in ("rul_low_s", "rul_s", "rul_high_s")
        )
        hours = np.abs(median - truth) / 3600
        covered = 100 * np.mean((low <= truth) & (truth <= high))
        figures.append((hours.mean(), hours[truth <= truth.max() / 10].mean(), covered))
    return dict(zip(("whole life", "last tenth", "covered"), np.mean(figures, 0), strict=True))
