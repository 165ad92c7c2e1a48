# ruff: noqa: RUF001
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import text_reference
from edgebayes_runtime import InputError, Model, ModelError, blob
from edgebayes_runtime.terms import cut, slots_of
from edgebayes_runtime.texts import TextRows
from support import awkward_rows, model_of
from text_models import WORDS, awkward_texts, random_text_model

seeds = st.integers(0, 2**32)
ALL_KINDS, ONLY_WORDS = 0xFF, 1


def keys(text, kinds=ALL_KINDS):
    return cut([text], kinds).keys.tolist()


def characters(*ranges):
    """Those that every Python's unicodedata knows."""
    found = (chr(code) for first, last in ranges for code in range(first, last + 1))
    return [c for c in found if unicodedata.ucd_3_2_0.category(c) != "Cn"]


def random_inputs(random, model, count):
    texts = [awkward_texts(random, count) for _ in range(model.text_count)]
    return TextRows(awkward_rows(random, count, model.feature_count), texts)


def word_model(weights, **changes):
    """Two classes; a weight is in hundredths of a nat for the second."""
    own = np.array([keys(word, ONLY_WORDS)[0] for word in weights])
    levels = np.pad(list(weights.values()), (1, 15 - len(weights)))
    fields = {
        "features": [0],
        "kinds": ONLY_WORDS,
        "counts_repeats": False,
        "least_known": 1,
        "factors": np.full(32, 2 << 16),
        "starts": np.zeros((1, 2)),
        "per_term": np.zeros((1, 2)),
        "table": blob.TermTable.of_levels(own, levels, np.arange(len(own)) + 1),
    }
    text = blob.TextSection(**fields | changes)
    return model_of([], [1, 1], feature_count=1, picks=np.zeros(0), text=text, priors=np.zeros(2))


@pytest.fixture(scope="module")
def mood():
    return word_model({"good": 100, "bad": -200, "好": 50, "!": 10})


@given(seeds)
def test_terms_are_as_specified(seed):
    for text in awkward_texts(np.random.default_rng(seed), 4):
        found = cut([text], ALL_KINDS, places=True)
        pairs = zip(found.places["kind"].tolist(), found.keys.tolist(), strict=True)
        assert sorted(pairs) == sorted(text_reference.terms(text))
        assert keys(text) == found.keys.tolist()


@given(st.binary(max_size=40) | st.lists(st.sampled_from(b"\x80\xbf\xa0\xc2\xe0\xed\xf0\xf4a")))
def test_broken_utf8_reads_as_python_reads_it_with_spaces_for_the_damage(data):
    assert keys(bytes(data)) == keys(bytes(data).decode(errors="replace").replace("\ufffd", " "))


def test_every_character_of_the_folded_scripts_reads_as_unicodedata_says():
    alphabets = (0x20, 0x24F), (0x386, 0x3CE), (0x400, 0x52F), (0x531, 0x556), (0x5D0, 0x5EA)
    others = (0x621, 0x669), (0xE01, 0xE5B), (0x1E00, 0x1EFF), (0x1F00, 0x1F7D), (0xFF01, 0xFF9D)
    ideographs = (0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0x20000, 0x20100), (0x1D400, 0x1D6A3)
    # Ligatures, which fold to two letters, and the two letters whose lower case lies far away.
    exceptions = {c for c in characters(*alphabets, *others) if len(c.casefold()) > 1} - {"ß", "İ"}
    texts = [f"a{c}b" for c in characters(*alphabets, *others, *ideographs) if c not in exceptions]
    found = cut(texts, ONLY_WORDS)
    for text, own in zip(texts, np.split(found.keys, found.bounds[1:-1]), strict=True):
        expected = [key for kind, key in text_reference.terms(text.encode()) if kind == 0]
        assert own.tolist() == expected, ascii(text)


def test_composed_and_decomposed_letters_are_the_same():
    scripts = (0xC0, 0x24F), (0x386, 0x4FF), (0x620, 0x6D3), (0x1E00, 0x1FFC), (0x3041, 0x30F6)
    letters = " ".join(filter(str.isalpha, characters(*scripts, (0xAC00, 0xD7A3))))
    for at in range(0, len(letters), 10_000):
        some = letters[at : at + 10_000]
        assert keys(some) == keys(unicodedata.normalize("NFD", some))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("STRASSE", "Straße"),
        ("İSTANBUL ILIK", "istanbul ılık"),
        ("ЁЖИК", "ежик"),
        ("ΟΔΟΣ", "οδός"),
        ("ＳＡＬＥ　５０％！", "sale 50%!"),
        ("ｶﾞｯｺｳ", "ガッコウ"),
        ("مَرْحَبـــا ١٢٣", "مرحبا 123"),
        ("👍🏽 ❤️", "👍❤"),
        ("fr\u200bee 𝐅𝐑𝐄𝐄", "free free"),
        ("don’t", "don't"),
        ("送餐 很快", "送餐很快"),
        ("\ufeffa\0b\r\nc", "a b c"),
    ],
)
def test_spellings_that_mean_the_same(one, other):
    assert keys(one) == keys(other) != []


def test_different_words_have_different_keys():
    words = ["か", "が", "は", "ば", "ぱ", "ウ", "ヴ", "ェ", "กั", "ขะ", "ก", "ab", "ba", "1", "l"]
    assert len({keys(word, ONLY_WORDS)[0] for word in words}) == len(words)


@settings(max_examples=40)
@given(seeds, st.booleans())
def test_any_text_model_scores_as_specified(seed, is_mixed):
    random = np.random.default_rng(seed)
    model = random_text_model(random, is_mixed)
    rows = random_inputs(random, model, 6)
    results = model.results(rows, scores=True, probabilities=True)
    assert blob.encode(model.contents) == model.blob
    for i, row in enumerate(rows):
        expected = reference.score(model.blob, rows.values[i], rows.encoded(i))
        assert results.scores[i].tolist() == expected.scores
        assert results.probabilities[i].tolist() == expected.probabilities
        assert (results.class_index[i], results[i].status) == expected[2:4]
        assert results.answers["missing"][i] == expected.missing
        assert model.classify(row) == results[i]


@settings(max_examples=40)
@given(seeds, st.booleans())
def test_an_explanation_of_text_adds_up_to_the_lead(seed, is_mixed):
    random = np.random.default_rng(seed)
    model = random_text_model(random, is_mixed)
    for row in random_inputs(random, model, 4):
        why = model.explain(row)
        assert why.result == model.classify(row)
        parts = [why.prior, *(contribution.evidence for contribution in why.contributions)]
        assert sum(parts) == pytest.approx(why.lead, abs=1e-4)


def test_by_hand(mood):
    assert mood.classify("Good, GOOD 好!").probability == pytest.approx(
        1 / (1 + np.exp(-1.6)), 1e-3
    )
    why = mood.explain("good but BAD, 不好")
    said = {one.description: round(one.evidence, 2) for one in why.contributions}
    assert said == {'text has "bad"': 2.0, 'text has "good"': -1.0, 'text has "好"': -0.5}
    terms = dict(mood.terms("good but"))
    assert terms["but"] is None
    assert terms["good"] == pytest.approx([-0.5, 0.5], abs=1e-3)
    repeated = word_model({"good": 100}, counts_repeats=True).explain("good good good")
    assert repeated.lead == pytest.approx(3, abs=1e-3)


def test_a_text_without_a_known_word_is_unfamiliar_and_an_empty_one_is_bad(mood):
    for text in ["qzx", "Привет!", "!!!"]:
        assert mood.classify(text)[2:] == ("unfamiliar", "unknown_words")
    for text in ["", " \n", b"\xff\xfe", None, float("nan")]:
        assert mood.classify(text) == (None, 0, "bad_input", "all_missing")


def test_a_text_beyond_the_limit_is_judged_by_its_start(mood):
    filler = "good " * 60_000
    assert mood.classify(filler[: text_reference.LIMIT]).status == "ok"
    assert mood.classify(filler + "bad")[::3] == ("class 1", "too_long")


def test_every_kind_of_batch_gives_the_answers_of_single_texts(mood):
    texts = ["good", "bad\0 好", "\ud800 good", "", *WORDS] * 60
    expected = [mood.classify(text) for text in texts]
    frame = pd.DataFrame({"any name": pd.Series(texts, dtype=object)})
    arrays = np.array(texts), np.array(texts, object)[:, None], frame, frame["any name"]
    for batch in [texts, tuple(texts), iter(texts), *arrays, [{"text": text} for text in texts]]:
        assert list(mood.results(batch)) == expected
    assert mood.predict(["good", None, pd.NA, b"bad"]).tolist() == ["class 1", *["class 0"] * 3]
    assert mood.predict_proba([]).shape == (0, 2)
    with pytest.raises(InputError, match="in a list"):
        mood.predict("good")


@pytest.mark.parametrize("count", [0, 1, 15, 16, 1000, 70_000])
def test_a_table_finds_all_its_keys_and_few_others(count):
    random = np.random.default_rng(count)
    own = random.choice(2**32, count + 200_000, replace=False).astype(np.uint32)
    choices = random.integers(0, 16, count)
    table = blob.TermTable.of_levels(own[:count], np.arange(16), choices)
    slots = slots_of(word_model({"a": 1}, table=table), own)
    assert (slots[:count] >= 0).all()
    assert table.weights(slots[:count])[:, 1].tolist() == choices.tolist()
    assert (slots[count:] >= 0).mean() < 1.6 / 4096


@given(seeds)
def test_a_text_section_of_another_length_is_refused(seed):
    random = np.random.default_rng(seed)
    sections = dict(blob.sections(random_text_model(random).blob))
    whole = sections[b"TEXT"]
    for changed in whole[: random.integers(len(whole))], whole + b"\0":
        with pytest.raises(ModelError, match=r"malformed \(TEXT\)"):
            Model(blob.assemble(list((sections | {b"TEXT": changed}).items())))
