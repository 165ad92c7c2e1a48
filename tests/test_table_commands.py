import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import edgebayes
from benchmarks import table_accuracy
from edgebayes_runtime import InputError, Model
from edgebayes_runtime.device.targets import TARGETS
from support import assert_refused, cli


def loans(rows=400, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"id": np.arange(rows) + 1000, "income": random.lognormal(8.5, 0.6, rows)})
    table["rate"] = random.uniform(1, 9, rows)
    table["région"] = random.choice(["Süd", "north, far", "east"], rows)
    risk = 4.0 * (table.income < 5000) - 2.5 + (table["région"] == "east")
    table["label"] = np.where(risk + random.logistic(size=rows) > 0, "default", "repaid")
    table.loc[::17, "rate"] = np.nan
    return table.round({"income": 0, "rate": 2})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    loans().to_csv(folder / "train.csv", index=False)
    loans(seed=1).to_csv(folder / "test.csv", index=False)
    edgebayes.train(folder / "train.csv", folder / "loans.ebb")
    return folder


def json_lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_train_shows_each_columns_likelihood_and_takes_overrides(folder, tmp_path):
    options = ["--likelihood", "3=gaussian", "--counting", "--prior", "default=10%"]
    lines = cli(
        "train", folder / "train.csv", "-o", tmp_path / "m.ebb", *options
    ).stdout.splitlines()
    kinds = {line.split()[0]: line.split()[1] for line in lines if line.startswith("  ")}
    assert kinds.items() >= {"id": "ignored", "income": "binned", "rate": "gaussian"}.items()
    assert "Method: pure counting." in lines
    assert any(line.startswith("Leans on: income") for line in lines)
    assert any(line.startswith("Held-out accuracy") for line in lines)
    assert edgebayes.inspect(tmp_path / "m.ebb").priors == pytest.approx([0.1, 0.9], abs=1e-3)


def test_the_summary_says_what_a_small_budget_cost(tmp_path):
    X, y = datasets.load_digits(return_X_y=True, as_frame=True)
    X.assign(label=y)[:400].to_csv(tmp_path / "t.csv", index=False)
    tight = edgebayes.train(tmp_path / "t.csv", budget=2500)
    assert tight.held_out.accuracy < 0.8 < 0.93 < tight.unlimited_accuracy


def test_the_command_line_and_the_estimator_make_the_same_model(folder):
    table = loans()
    estimator = edgebayes.NaiveBayes().fit(table.drop(columns="label"), table.label)
    lines = json_lines(cli("predict", folder / "loans.ebb", folder / "test.csv", "--json"))
    expected = estimator.model_.results(loans(seed=1))
    assert [(line["label"], line["probability"]) for line in lines] == [r[:2] for r in expected]
    assert [line["row"] for line in lines] == list(range(1, 401))


def test_evaluate_agrees_with_scikit_learn(folder):
    (report,) = json_lines(cli("evaluate", folder / "loans.ebb", folder / "test.csv", "--json"))
    table = loans(seed=1)
    probabilities = Model.load(folder / "loans.ebb").predict_proba(table).astype(float)
    is_repaid, confidence = table.label == "repaid", probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == is_repaid
    gaps = (is_right - confidence).groupby(pd.cut(confidence, np.linspace(0, 1, 16)), observed=True)
    assert report["accuracy"] == is_right.mean()
    assert report["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(is_repaid, probabilities[:, 1]), abs=1e-4
    )
    assert report["log_loss"] == pytest.approx(
        metrics.log_loss(is_repaid, probabilities[:, 1]), abs=1e-4
    )
    assert report["calibration_error"] == pytest.approx(gaps.sum().abs().sum() / 400)


def test_explain_speaks_in_the_users_terms_and_adds_up(folder, tmp_path):
    (tmp_path / "one.csv").write_text("rate,région,income\n,East,1500\n", "utf-8")
    (why,) = json_lines(cli("explain", folder / "loans.ebb", tmp_path / "one.csv", "--json"))
    descriptions = [one["description"] for one in why["contributions"]]
    assert (why["winner"], why["runner_up"]) == ("default", "repaid")
    assert descriptions[0].startswith("income < ")
    assert descriptions[1:] == ["région = east", "rate is missing"]
    total = why["prior"] + sum(one["evidence"] for one in why["contributions"])
    assert total == pytest.approx(np.log(why["probability"] / (1 - why["probability"])), abs=1e-3)
    assert (
        "default rather than repaid"
        in cli("explain", folder / "loans.ebb", tmp_path / "one.csv").stdout
    )


def test_inspect_ranks_the_features_with_and_without_data(folder):
    for data in ([], [folder / "test.csv"]):
        (report,) = json_lines(cli("inspect", folder / "loans.ebb", *data, "--json"))
        assert [name for name, _ in report["ranking"]["overall"]] == ["income", "région", "rate"]
        assert report["ranking"]["by_class"]["default"][0][0] == "income"
    assert report["categories"] == {"région": ["Süd", "east", "north, far"]}


def test_priors_change_in_a_finished_model(folder, tmp_path):
    assert (
        cli("priors", folder / "loans.ebb", "default=0.01", "-o", tmp_path / "m.ebb").returncode
        == 0
    )
    assert edgebayes.inspect(tmp_path / "m.ebb").priors == pytest.approx([0.01, 0.99], abs=1e-4)
    assert_refused(
        cli("priors", folder / "loans.ebb", "late=0.1", "-o", tmp_path / "m.ebb"), "late"
    )


def test_grouped_folds_expose_a_column_that_only_knows_the_patient(tmp_path):
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(30), 10)
    table = pd.DataFrame({"patient": patient, "badge": [f"b{one}" for one in patient]})
    table.assign(label=random.permutation(30)[patient] % 2).to_csv(tmp_path / "t.csv", index=False)
    common = ("cross-validate", tmp_path / "t.csv", "--folds", 3, "--json")
    (by_row,), (by_patient,) = (
        json_lines(cli(*common)),
        json_lines(cli(*common, "--group", "patient")),
    )
    assert (by_row["count"], by_row["accuracy"]) == (300, 1)
    assert by_patient["accuracy"] < 0.7


def with_title(table, path):
    text = table.to_csv(index=False, sep="\t")
    path.write_text(f"Loans of 2024\n\n{text}\n\t\t\t\t\n", "utf-16")


SAVED_AS = {
    "t.parquet": lambda table, path: duckdb.from_df(table).write_parquet(str(path)),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "european.csv": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "grouped.csv": lambda table, path: table.assign(
        income=table.income.map("{:,.0f}".format)
    ).to_csv(path, index=False, na_rep="NA"),
    "french.csv": lambda table, path: table.assign(
        income=table.income.map(lambda amount: f"{amount:,.0f}".replace(",", "\xa0"))
    ).to_csv(path, index=False, sep=";", decimal=","),
    "title.txt": with_title,
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_however_a_table_is_saved_the_model_is_the_same(folder, tmp_path, name):
    SAVED_AS[name](loans(), tmp_path / name)
    assert edgebayes.train(tmp_path / name).model.blob == (folder / "loans.ebb").read_bytes()


@pytest.mark.parametrize("word", ["Fe\xeb D\xeef\xee", "\u6446\u8303", "ok \u2705"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, word):
    loans(24).replace("default", word).to_csv(tmp_path / "t.csv", index=False)
    report = edgebayes.inspect(edgebayes.train(tmp_path / "t.csv").model)
    assert word in report.classes
    assert "Süd" in report.categories["région"]


def test_a_table_without_a_header_goes_by_position(folder, tmp_path):
    path = tmp_path / "loans.data"
    loans().to_csv(path, index=False, header=False, na_rep="?")
    with pytest.raises(InputError, match="--label"):
        edgebayes.train(path)
    training = edgebayes.train(path, label="5")
    expected = edgebayes.evaluate(folder / "loans.ebb", folder / "train.csv")
    assert training.rows == 400
    assert edgebayes.evaluate(training.model, path) == expected


def test_a_stray_word_is_named_and_leaves_the_column_numeric(tmp_path):
    table = loans().astype({"rate": object})
    table.loc[4, "rate"] = "unknown"
    table.to_csv(tmp_path / "t.csv", index=False)
    done = cli("train", tmp_path / "t.csv", "-o", tmp_path / "m.ebb", "--json")
    assert "'unknown' in row 5" in done.stderr
    assert json.loads(done.stdout)["columns"][2]["likelihood"] == "binned"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("", {}, "empty"),
        ("a,label\n", {}, "no rows"),
        ("file,label,rpm\nt.csv,x,900\n", {}, "not a readable recording"),
        ("a,b\n1,2\n", {}, "no column 'label'"),
        ("a;label\n1,234;x\n950;y\n", {}, "decimals or thousands"),
        ("a,a,label\n1,2,x\n", {}, "2 columns are named 'a'"),
        ("a,label\n" + "".join(f"1,{i}.5\n" for i in range(99)), {}, "measurements"),
        ("a,label\n1,x\n", {"window": 64}, "for recordings"),
        ("a,label\nu,x\n", {"likelihood": {"a": "gaussian"}}, "cannot be gaussian"),
        ("a,label\n1,x\n", {"likelihood": "normal"}, "no likelihood"),
    ],
)
def test_bad_tables_and_options_name_their_cause(tmp_path, text, options, words):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        edgebayes.train(tmp_path / "t.csv", **options)


@pytest.mark.parametrize("target", TARGETS)
def test_every_likelihood_in_one_model_validates(tmp_path, target):
    random = np.random.default_rng(0)
    kinds = ["binned", "gaussian", "gaussian:box-cox", "gaussian:yeo-johnson,robust", "bernoulli:1"]
    kinds += ["multinomial", "multinomial", "complement", "complement", "cyclic:2"]
    table = pd.DataFrame(random.lognormal(size=(600, len(kinds)))).add_prefix("x")
    table["site"] = random.choice(list("pq"), 600)
    table["label"] = ((table.x0 > 1) ^ (table.site == "p")) + 2 * (table.x1 * table.x5 > 1)
    table.mask((random.random(table.shape) < 0.03) & (table.columns != "label")).to_csv(
        tmp_path / "t.csv", index=False
    )
    training = edgebayes.train(tmp_path / "t.csv", likelihood=dict(zip(table, kinds, strict=False)))
    assert "pair" in {column.likelihood for column in training.columns}
    result = edgebayes.validate(training.model, tmp_path / "t.csv", target)
    assert (result.compared, result.mismatches) == (600, 0)


def test_adult(public_data):
    result, _ = table_accuracy.on_test_file(public_data / "tabular/adult")
    assert result.accuracy >= 0.872
    assert result.calibration_error <= 0.015
    assert result.unfamiliar <= 0.02 * result.count


def test_ai4i(public_data):
    assert table_accuracy.on_test_file(public_data / "tabular/ai4i")[0].f1 >= 0.78


@pytest.mark.parametrize(
    ("name", "least"), [("heart_cleveland", 83), ("votes", 94.5), ("penguins", 97.5)]
)
def test_small_public_tables(public_data, name, least):
    assert table_accuracy.over_splits(public_data / "tabular" / name, edgebayes.NaiveBayes) >= least
