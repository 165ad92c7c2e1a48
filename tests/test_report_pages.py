"""Reports as a browser shows them. All data here is simulated or made up."""

import re

import numpy as np
import pandas as pd
import pytest

import edgebayes
from browser import MISSING_GLYPHS, Browser, find_chromium
from test_report import pumps

pytestmark = pytest.mark.skipif(not find_chromium(), reason="needs chromium on PATH")

AWKWARD = ("<script>", '"><img src=x>', "=1+1 */ &amp; {{ 7*7 }}\nits 'end'")
PRAISE = ("送餐很快", "味道不错", "分量很足", "包装干净", "下次还来", "<b>满意</b>")
BLAME = ("等了很久", "饭菜凉了", "汤洒了一地", "少送一份", "太咸了", "不会再点")
FILLER = ("今天", "午饭", "这家店", "总的来说", "朋友推荐的", "我觉得")


def awkward_table(seed, count):
    table = pumps(seed, count, AWKWARD).rename(columns={"heat": "</style>", "site": "<i>site"})
    return table.replace({"north": "<!--", "south": '" onmouseover="x', "east": "bell\a"})


def many_classes(seed, count):
    names = [f"station_{index}_" + "with_a_long_name_" * 4 for index in range(150)]
    return pumps(seed, 4 * count, names)


def reviews(seed, count):
    random, rows = np.random.default_rng(seed), []
    for is_glad in random.random(count) < 0.6:
        own, other = (PRAISE, BLAME) if is_glad else (BLAME, PRAISE)
        remarks = [random.choice(own if random.random() < 0.8 else other) for _ in range(3)]
        text = random.choice(FILLER) + "\N{FULLWIDTH COMMA}".join(remarks) + "。"
        rows.append((text, "好评" if is_glad else "差评"))
    return pd.DataFrame(rows, columns=["评论", "label"])


def mixed(seed, count):
    table = reviews(seed, count)
    waits = np.random.default_rng(seed).normal(np.where(table["label"] == "好评", 30, 45), 12)
    return table.assign(minutes=waits.round())


TABLES = {"table": awkward_table, "many": many_classes, "chinese": reviews, "mixed": mixed}


@pytest.fixture(scope="module")
def pages(simulated, simulated_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    edgebayes.report(simulated_model, simulated, folder / "vibration.html", bearing="6205")
    for name, make in TABLES.items():
        make(1, 900).to_csv(folder / "train.csv", index=False)
        make(2, 400).to_csv(data := folder / f"<{name}>.csv", index=False)
        options = {"refine": False, "budget": 65536} if name == "many" else {}
        model = edgebayes.train(folder / "train.csv", **options).model
        edgebayes.report(model, data, folder / f"{name}.html", targets=[])
    return folder


@pytest.fixture(scope="module")
def browser():
    with Browser() as running:
        yield running


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("name", ["vibration", *TABLES])
def test_a_page_opens_cleanly_and_fits_the_screen(browser, pages, name, width):
    page = pages / f"{name}.html"
    browser.open(page, width)
    assert browser.complaints == []
    assert browser.requests == [page.as_uri()]
    assert browser.evaluate(MISSING_GLYPHS) == []
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert len(texts(browser, "section")) >= 7


def test_those_checks_can_fail(browser, tmp_path):
    page = tmp_path / "faulty.html"
    page.write_text("<meta charset=utf-8><img src=gone.png>ab\U000f1234<script>x</script>", "utf-8")
    browser.open(page)
    assert browser.evaluate(MISSING_GLYPHS) == ["\U000f1234"]
    assert (tmp_path / "gone.png").as_uri() in browser.requests
    assert browser.complaints


def test_names_stay_text(browser, pages):
    browser.open(pages / "table.html")
    assert texts(browser, "script, img, [onmouseover], bdi *") == []
    assert sorted(texts(browser, ".classes bdi")) == sorted(AWKWARD)
    shown = browser.evaluate("document.body.innerText")
    for name in ("<script>", "</style>", "<i>site", "<!--", '" onmouseover="x', "<table>.csv"):
        assert name in shown


def test_a_chinese_text_is_walked_through_word_by_word(browser, pages):
    browser.open(pages / "chinese.html")
    row = int(re.search(r"row (\d+)", texts(browser, "#walk .subject")[0])[1])
    assert texts(browser, "#walk blockquote") == [reviews(2, 400)["评论"][row - 1]]
    assert texts(browser, "#walk mark") and len(texts(browser, "#walk .arrow")) > 2
    for card, remarks in enumerate([PRAISE, BLAME], 1):
        leading = texts(browser, f"#words figure:nth-child({card}) .bars bdi")
        assert sum(term in " ".join(remarks) for term in leading) > len(leading) / 2


def test_a_page_prints_on_a_few_sheets(browser, pages):
    browser.open(pages / "vibration.html")
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", browser.pdf())) <= 6
