"""Trained models, through the routes: what is exported answers as predict does."""

import csv
import io
import math
import re
import subprocess
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

from secateur.exports import read_export
from secateur.model.rules import RuleList
from tests import runners
from tests.postgres import postgres_url  # noqa: F401
from tests.runners import fetch
from tests.trees import probe_rows

PLAIN = {
    "params": {"algorithm": "cart", "pruning": "none", "min_samples_leaf": 1},
    "validation": {"method": "none"},
}


def as_csv(*lines):
    file = io.StringIO()
    csv.writer(file).writerows(lines)
    return file.getvalue()


@pytest.fixture
def everywhere(client, postgres_url):  # noqa: F811
    """The route's answers to rows, once every export that runs has given the same."""
    runners.needs("java")

    def predict(trained, rows):
        expected = client.predict(trained, rows)
        model = read_export(fetch(client, trained, "secateur").body)
        blends = RuleList(model).blends
        for engine in runners.ENGINES:
            reply = fetch(client, trained, **runners.query_for(engine))
            if blends and engine not in runners.BLENDING:
                reply.expect(422, "cannot_export")
                continue
            options = {"url": postgres_url} if engine == "postgres" else {}
            answers = runners.execute(engine, reply.expect(200), model.columns, rows, **options)
            wrong = runners.disagreements(expected, answers, runners.BLEND_TOLERANCE * blends)
            assert wrong == [], engine
        return expected

    return predict


def labels(answers):
    return [answer["prediction"] for answer in answers]


def random_table(seed, task):
    """Rows whose target hangs on a ratio, a pair of categories and the month, with blanks."""
    rng, lines = np.random.default_rng(seed), []
    for _ in range(400):
        debt, income = round(rng.random() * 9, 3), int(rng.integers(12))
        plan, region = rng.choice(["basic", "Pro", "pro", "team"]), rng.choice(list("nesw"))
        signup = date(2021, 1, 1) + timedelta(int(rng.integers(1400)))
        risk = 2 * (debt > 0.7 * income) + ((plan == "basic") != (region in "ne"))
        risk += (signup.month <= 3) + rng.normal(0, 0.2)
        cells = [
            cell if rng.random() > 0.05 else "" for cell in (debt, income, plan, region, signup)
        ]
        lines.append([*cells, risk if task == "regression" else f"grade {max(0, round(risk))}"])
    return as_csv(["debt", "income", "plan", "region", "signup", "y"], *lines)


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("classification", {"algorithm": "auto"}),
        ("classification", {"algorithm": "id3"}),
        ("classification", {"algorithm": "c45"}),
        ("classification", {"algorithm": "cart", "class_weights": "balanced"}),
        ("classification", {"algorithm": "c45", "numeric_split": "kmeans", "missing": "impute"}),
        ("regression", {"algorithm": "auto"}),
        ("regression", {"algorithm": "auto", "missing": "fractional"}),
        ("regression", {"algorithm": "cart", "categorical_split": "one_vs_rest"}),
    ],
)
def test_every_preset(client, everywhere, task, params):
    trained = client.train(random_table(len(str(params)), task), "y", params=params)
    model = read_export(fetch(client, trained, "secateur").body)
    answers = everywhere(trained, probe_rows(model, 0))
    assert len({answer["rule"] for answer in answers}) > 4


def test_small_thresholds(client, everywhere):
    model = client.train("rate,y\n0.001,no\n0.003,yes\n", "y", **PLAIN)
    assert labels(everywhere(model, [{"rate": 0.001}, {"rate": 0.003}])) == ["no", "yes"]
    for format in ("json", "text", "csv", "sql", "python", "dot", "svg", "pmml"):
        numbers = re.findall(r"\d\.\d+(?:e-\d+)?", fetch(client, model, format).text)
        assert any(0.001 < float(number) < 0.003 for number in numbers), format


def test_on_the_threshold(client, everywhere):
    model = client.train("x,y\n0.1,no\n0.2,yes\n", "y", **PLAIN)
    cut = fetch(client, model, "json").json["rules"][0]["conditions"][0]["value"]
    rows = [{"x": x} for x in (math.nextafter(cut, 0), cut, math.nextafter(cut, 1))]
    assert labels(everywhere(model, rows)) == ["no", "no", "yes"]


def test_null(client, everywhere):
    model = client.train("x,y\n1,no\n2,no\n8,yes\n9,yes\n,no\n,no\n", "y", **PLAIN)
    assert labels(everywhere(model, [{"x": None}, {"x": 9}])) == ["no", "yes"]
    assert "x <= 5 (or missing)\n  then y = no" in fetch(client, model, "text").text


def test_unseen_category(client, everywhere):
    model = client.train("plan,y\n" + "basic,stay\n" * 3 + "pro,leave\n" * 2, "y", **PLAIN)
    unseen, seen = everywhere(model, [{"plan": "trial"}, {"plan": "pro"}])
    assert (unseen["prediction"], unseen["unseen"]) == ("stay", ["plan"])
    assert (seen["prediction"], seen.get("unseen")) == ("leave", None)


def test_empty_branch(client, everywhere):
    basic = [("basic", region, "stay") for region in ("east", "north", "west") * 2]
    pro = [("pro", "east", "leave")] * 3 + [("pro", "north", "stay")]
    table = as_csv(("plan", "region", "y"), *basic, *pro)
    params = {"algorithm": "id3", "first_split": "plan"}
    model = client.train(table, "y", params=params, validation={"method": "none"})
    (answer,) = everywhere(model, [{"plan": "pro", "region": "west"}])
    assert answer["prediction"] == "leave"
    rules = {rule["id"]: rule for rule in fetch(client, model, "json").json["rules"]}
    assert rules[answer["rule"]]["otherwise"]
    assert sum(not rule["otherwise"] for rule in rules.values()) == model["leaves"] == 3


def test_column_order(client, everywhere):
    model = client.train("age,debt,y\n20,1,a\n20,90,b\n60,1,c\n60,90,c\n", "y", **PLAIN)
    rows = [{"debt": 90, "age": 20}, {"debt": 1, "age": 60}]
    assert labels(everywhere(model, rows)) == ["b", "c"]
    scored = client.post(f"/v1/models/{model['id']}/predict", data="debt,age\n90,20\n1,60\n")
    assert [line["prediction"] for line in csv.DictReader(io.StringIO(scored.text))] == ["b", "c"]


def test_quoting(client, everywhere):
    name, values = 'order "id"', ["Baker's, Inc", "back\\slash\nnewline", "plain"]
    table = as_csv((name, "y"), *[(value, value) for value in values * 2])
    params = {"algorithm": "id3"}
    model = client.train(table, "y", params=params, validation={"method": "none"})
    assert labels(everywhere(model, [{name: value} for value in values])) == values
    runners.needs("dot")
    graph = fetch(client, model, "dot").body
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, check=True).stdout
    for drawing in (drawn, fetch(client, model, "svg").body):
        assert "Baker's, Inc" in "".join(ElementTree.fromstring(drawing).itertext())


def test_depth(client, everywhere):
    table = as_csv(("x", "y"), *((x, x % 2) for x in range(1500)))
    model = client.train(table, "y", features=["x"], **PLAIN)
    assert model["depth"] > 1000
    xs = range(0, 1500, 7)
    assert labels(everywhere(model, [{"x": x} for x in xs])) == [x % 2 for x in xs]


def test_a_table_loaded_as_text_by_the_sqlite_shell(client, tmp_path):
    runners.needs("sqlite3")
    (tmp_path / "rows.csv").write_text(table := random_table(0, "classification"))
    model = client.train(table, "y")
    query = fetch(client, model, "sql", table="loans").text
    script = f".import --csv rows.csv loans\n.mode csv\n.headers on\n{query}"
    shell = subprocess.run(
        ["sqlite3"], input=script, cwd=tmp_path, capture_output=True, text=True, check=True
    )
    scored = client.post(f"/v1/models/{model['id']}/predict", data=table).text
    ours, theirs = (
        [(line["prediction"], line["rule"]) for line in csv.DictReader(io.StringIO(text))]
        for text in (scored, shell.stdout)
    )
    assert len(ours) == 400
    assert theirs == ours
