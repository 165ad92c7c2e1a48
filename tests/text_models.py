"""Random models with text, and awkward texts, for any test."""

# ruff: noqa: RUF001
from dataclasses import replace

import numpy as np

from edgebayes_runtime import Model, blob
from edgebayes_runtime.terms import cut
from support import model_of, random_model

WORDS = [
    "free",
    "FREE",
    "prize",
    "not",
    "good",
    "the",
    "a",
    "I",
    "don't",
    "08712460324",
    "£100",
    "150p",
    "www.example.com/win?id=7",
    "!",
    "...",
    "Straße",
    "STRASSE",
    "café",
    "café",
    "İstanbul",
    "ılık",
    "Привет",
    "ёжик",
    "ΟΔΟΣ",
    "οδός",
    "送餐很快",
    "味道不好，太慢了",
    "がっこう",
    "ｶﾞｯｺｳ",
    "한국어",
    "한",
    "อร่อยมาก",
    "مَرحبا",
    "١٢٣",
    "👍🏽",
    "❤️",
    "ＳＡＬＥ",
    "𝐅𝐑𝐄𝐄",
    "𠮷",
    "Donaudampfschifffahrtsgesellschaftskapitänsmützenabzeichenherstellungsbetriebsgenehmigung",
]
BROKEN = [b"\xff", b"\xc3", b"\xe4\xb8", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80", b"\x80"]


def awkward_texts(random, count):
    """As bytes: many scripts, some broken, some empty and some long."""
    pieces = [word.encode() for word in WORDS] * 3 + BROKEN + [b"\t", b"\n", b"qzx"]
    texts = []
    for length in random.choice([0, 1, 2, 5, 12, 90], count):
        chosen = [pieces[i] for i in random.integers(0, len(pieces), length)]
        texts.append((b" " if random.random() < 0.8 else b"").join(chosen))
    return texts


def random_table(random, keys, columns):
    layout = random.choice(["rows", "lists", "levels"][: 2 + (columns == 2)])
    if layout == "rows":
        return blob.TermTable.of_rows(keys, random.integers(0, 256, (len(keys), columns)))
    levels = random.integers(-500, 500, 2 ** random.integers(3, 8))
    levels[0] = 0
    if layout == "levels":
        return blob.TermTable.of_levels(keys, levels, random.integers(0, len(levels), len(keys)))
    listed = np.argwhere(random.random((len(keys), min(columns, 31))) < random.random())
    listed[:, 1] += columns - min(columns, 31)
    entries = np.column_stack([listed, random.integers(0, len(levels), len(listed))])
    return blob.TermTable.of_lists(keys, levels, columns, entries)


def random_text_section(random, features, columns):
    kinds = int(random.integers(0, 256)) | 1
    texts = awkward_texts(random, 20)
    keys = np.unique(np.concatenate([cut(texts, kinds, i).keys for i in range(len(features))]))
    return blob.TextSection(
        features,
        kinds,
        counts_repeats=bool(random.integers(2)),
        least_known=int(random.choice([0, 1, 300])),
        factors=random.integers(0, 2 ** random.integers(12, 33), 32),
        starts=random.integers(-300, 300, (len(features), columns)),
        per_term=random.integers(-9, 9, (len(features), columns)),
        table=random_table(random, keys[random.random(len(keys)) < 0.6], columns),
    )


def random_text_model(random, is_mixed=False):
    """One text alone or, if mixed, up to three after the features of any random model."""
    if not is_mixed:
        columns = int(random.choice([2, 2, 3, 6, 9, 77]))
        text = random_text_section(random, [0], columns)
        return model_of([], [1] * columns, feature_count=1, picks=np.zeros(0), text=text)
    others = random_model(random).contents
    features = list(range(others.feature_count, others.feature_count + random.integers(1, 4)))
    mixed = replace(
        others,
        feature_count=features[-1] + 1,
        picks=others.input_features,
        feature_names=None,
        text=random_text_section(random, features, len(others.priors)),
    )
    return Model(blob.encode(mixed))
