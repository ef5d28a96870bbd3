from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

from secateur.errors import Invalid
from secateur.model.evaluate import evaluate
from secateur.tables.column import Column
from secateur.tables.ingest import ingest
from tests.runners import predict
from tests.trees import build, probe_rows, random_model, split

NUMBERS = [Column(name, "number") for name in "abc"]


@pytest.fixture
def table(tmp_path):
    def make(text):
        (tmp_path / "rows.csv").write_text(text)
        return ingest(tmp_path / "rows.csv", tmp_path / "table")

    return make


def stump(classes=("<=50K", ">50K")):
    return build(NUMBERS[:1], classes, [split(0, [5]), [6, 2], [0, 2]])


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("classes", [("no", "yes"), ()])
def test_the_metrics_are_those_of_predicts_answers(table, classes, blend):
    model = replace(random_model(1, blend=blend, classes=classes, columns=NUMBERS), weight="w")
    rng, rows = np.random.default_rng(0), probe_rows(model, 0)
    actual = rng.choice(classes, len(rows)) if classes else rng.normal(0, 100, len(rows))
    weighted = {"sample_weight": rng.integers(4, size=len(rows))}
    frame = pl.DataFrame(rows).with_columns(outcome=actual, w=weighted["sample_weight"])
    report, answers = evaluate(model, table(frame.write_csv())), predict(model, rows)

    predicted = [answer["prediction"] for answer in answers]
    if classes:
        yes = [answer["probabilities"]["yes"] for answer in answers]
        expected = {
            "accuracy": reference.accuracy_score(actual, predicted, **weighted),
            "auc": reference.roc_auc_score(actual, yes, **weighted),
        }
    else:
        expected = {
            "r2": reference.r2_score(actual, predicted, **weighted),
            "mae": reference.mean_absolute_error(actual, predicted, **weighted),
        }
    assert {name: report["metrics"][name] for name in expected} == pytest.approx(expected)
    by_rule = np.bincount([a["rule"] for a in answers], weighted["sample_weight"], len(model.tree))
    assert [rule["now"]["rows"] for rule in report["rules"]] == [
        by_rule[rule["id"]] for rule in report["rules"]
    ]


def test_each_rules_share_and_score_then_and_now(table):
    rows = "A,outcome\n1,<=50k\n2,>50K\n8,>50K\n9,>50K\n9,\n9,unsure\n"
    report = evaluate(stump(), table(rows))
    assert report["confusion"] == [[1, 0], [1, 2]]
    first = report["rules"][0]
    assert (first["id"], first["text"]) == (1, "a <= 5 (or missing)")
    assert (first["then"]["share"], first["then"]["score"]) == (0.8, 0.75)
    assert (first["now"]["share"], first["now"]["score"]) == (0.5, 0.5)
    assert [note["code"] for note in report["notes"]] == ["missing_target", "unknown_labels"]


def test_numbers_as_classes(table):
    report = evaluate(stump((-1, 1)), table("a,outcome\n1,-1\n9,1.0\n9,-1\n9,7\n"))
    assert report["confusion"] == [[1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "a,outcome\n1,<=50K.\n9,>50K.\n",
            r"has '<=50K\.', '>50K\.'; the model has '<=50K', '>50K'",
        ),
        ("a,outcom\n1,>50K\n", "Did you mean 'outcom'"),
        ("b,outcome\n1,>50K\n", "lacks 'a'"),
        ("a,outcome\n1,\n2,\n", "No row has a value"),
    ],
)
def test_a_table_that_cannot_be_judged_is_refused(table, rows, message):
    with pytest.raises(Invalid, match=message):
        evaluate(stump(), table(rows))
