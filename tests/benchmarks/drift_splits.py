"""How often `drift` alerts on random halves of public data, and which planted faults it names.

Usage: python tests/benchmarks/page.py drift_splits --print-only --data DATA_FOLDER
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import edgebayes
from edgebayes_runtime.counters import reference_of
from measures import Table, held

TABLES = ("adult", "ai4i", "heart_cleveland", "votes", "penguins")
TEXTS = ("sentences", "waimai_zh", "trec6", "banking77")
RECORDINGS = ("cwru", "adi_mems", "hit_mfs", "mfpt", "fan_mems")
SPLITS = 20
FAULTS = ("Doubled share", "Doubled rows", "Other units", "Stuck", "Shuffled", "New vocabulary")
FOREIGN = {"waimai_zh": "banking77", "banking77": "sentences"}  # for any other, banking77


def whole_set(data, name):
    folder = data / ("tabular" if name in TABLES else "text") / name
    parts = (pd.read_csv(folder / part, dtype=str) for part in ("train.csv", "test.csv"))
    return pd.concat(parts, ignore_index=True)


def with_share_doubled(half, label, random):
    """By leaving rows of the other classes out."""
    own, others = half[half.label == label], half[half.label != label]
    kept = others.sample(max(len(half) // 2 - len(own), 0), random_state=random)
    return pd.concat([own, kept]).sample(frac=1, random_state=random)


def planted(half, model, random, foreign):
    """Each fault's name, the data with it, and the kind and subject of the alert that names it.
    The class is the commonest with under half of the rows, and columns are chosen at random."""
    shares = half.label.value_counts(normalize=True)
    label = shares[shares < 0.5].index[0] if shares.min() < 0.5 else shares.index[0]
    yield "Doubled share", with_share_doubled(half, label, random), "class_share", label
    yield "Doubled rows", pd.concat([half, half[half.label == label]]), "class_share", label
    if foreign is not None:
        batch = foreign.sample(len(half) // 10, random_state=random)[["text"]]
        yield "New vocabulary", pd.concat([half, batch]), "new_terms", None
        return
    contents = model.contents
    used = [contents.feature_names[one] for one in sorted(set(contents.input_features.tolist()))]
    is_number = {
        name: contents.feature_names.index(name) not in contents.categories for name in used
    }
    if numbers := [name for name in used if is_number[name]]:
        column = random.choice(numbers)
        scaled = half[column].astype(float) * random.choice([1000, 0.001, 25.4, 1 / 2.54])
        yield "Other units", half.assign(**{column: scaled}), "units", column
    column = random.choice(used)
    yield "Stuck", half.assign(**{column: half[column].dropna().iloc[0]}), "stuck", column
    column = contents.feature_names[reference_of(model).watches[0].feature]  # the most telling
    shuffled = random.permutation(half[column].to_numpy())
    yield "Shuffled", half.assign(**{column: shuffled}), "separation", column


def over_splits(data, name, splits=SPLITS):
    """In how many splits there was a false alert, and in how many each fault was named. A model is
    trained on one half; `drift` sees the other, and for text the first as well."""
    whole, found = whole_set(data, name), Counter({"False alerts": 0})
    foreign = whole_set(data, FOREIGN.get(name, "banking77")) if name in TEXTS else None
    with tempfile.TemporaryDirectory() as scratch:
        first, second = Path(scratch, "first.csv"), Path(scratch, "second.csv")
        for seed in range(splits):
            random = np.random.default_rng(seed)
            shuffled = whole.sample(frac=1, random_state=random)
            shuffled[: len(whole) // 2].to_csv(first, index=False)
            model, half = edgebayes.train(first).model, shuffled[len(whole) // 2 :]

            def alerts(table, model=model):
                table.to_csv(second, index=False)
                reference = first if name in TEXTS else None
                return edgebayes.drift(model, second, reference=reference).alerts

            found["False alerts"] += bool(alerts(half))
            for fault, table, kind, subject in planted(half, model, random, foreign):
                named = (a.kind == kind and subject in (a.subject, None) for a in alerts(table))
                found[fault] += any(named)
    return found


def halved_gain(data, name):
    """The alerts' kinds for a random half of each class's recordings, and the gain that is named
    once they are halved. The model is trained on the rest."""
    folder = data / "vibration" / name
    manifest = pd.read_csv(folder / "manifest.csv").sample(frac=1, random_state=0)
    manifest = manifest.sort_values("label", kind="stable")
    manifest["file"] = [folder / file for file in manifest.file]
    with tempfile.TemporaryDirectory() as scratch:
        first, second = Path(scratch, "first.csv"), Path(scratch, "second.csv")
        manifest[::2].to_csv(first, index=False)
        manifest[1::2].to_csv(second, index=False)
        model = edgebayes.train(first).model
        unchanged = [alert.kind for alert in edgebayes.drift(model, second).alerts]
        copies = [Path(scratch, f"{index}.wav") for index in range(len(manifest) // 2)]
        for file, copy in zip(manifest.file[1::2], copies, strict=True):
            samples, rate = soundfile.read(file, dtype="float32")
            soundfile.write(copy, samples / 2, rate, "FLOAT")
        manifest[1::2].assign(file=copies).to_csv(second, index=False)
        gains = [one for one in edgebayes.drift(model, second).alerts if one.kind == "gain"]
    return unchanged, 10 ** ((gains[0].seen - gains[0].usual) / 20) if gains else None


def tables(data):
    rows = []
    for name in (*TABLES, *TEXTS):
        found = over_splits(data, name)
        cells = [
            held(found[one], "{}", at_least=SPLITS - 1) if one in found else "-" for one in FAULTS
        ]
        rows.append([name, held(found["False alerts"], "{}", at_most=1), *cells])
    yield Table("drift-splits", ["Set", "False alerts", *FAULTS], rows)
    rows = []
    for name in RECORDINGS:
        unchanged, gain = halved_gain(data, name)
        rows.append([name, ", ".join(unchanged) or "none", f"{gain:.2f}" if gain else "**missed**"])
    yield Table("drift-gain", ["Set", "Alerts as recorded", "Gain named when halved"], rows)
