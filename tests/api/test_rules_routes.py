"""Reviewing, explaining, evaluating and moving a model, through the routes."""

import csv
import io

import pytest

from secateur.exports import EXPORT_FORMATS, RULE_FORMATS
from tests.client import CHURN
from tests.runners import fetch


@pytest.fixture
def dataset(client):
    return client.upload(CHURN)


def first_rows(client, dataset):
    return client.get(f"/v1/datasets/{dataset['id']}/rows", limit=200).expect(200)["rows"]


def test_every_format_is_served_with_its_type_and_origin(client, dataset):
    model = client.train(dataset, "churned", name="churn")
    for name, format in (RULE_FORMATS | EXPORT_FORMATS).items():
        reply = fetch(client, model, name)
        assert (reply.status, reply.headers["Content-Type"]) == (200, format.media_type)
        assert model["id"].encode() in reply.body
    fetch(client, model, "sql", dialect="oracle").expect(422)
    fetch(client, model, "python", sort="rows").expect(422, "unused_option")


def test_a_reviewer_sees_one_classes_rules_on_held_out_rows(client, dataset):
    model = client.train(dataset, "churned", validation={"method": "holdout"})
    every = fetch(client, model, "json").expect(200)["rules"]
    held_out = [rule["held_out"] for rule in every]
    validation = model["metrics"]["validation"]
    assert sum(seen["rows"] for seen in held_out) == validation["rows"]
    hits = sum(seen["rows"] * (seen["rate"] or 0) for seen in held_out)
    assert hits / validation["rows"] == pytest.approx(validation["accuracy"])

    query = {"class": "yes", "sort": "rate"}
    rules = fetch(client, model, "json", **query).expect(200)["rules"]
    assert {rule["prediction"] for rule in rules} == {"yes"}
    assert [r["rate"] for r in rules] == sorted((r["rate"] for r in rules), reverse=True)
    lines = csv.DictReader(io.StringIO(fetch(client, model, "csv", **query).text))
    assert [int(line["rule"]) for line in lines] == [rule["id"] for rule in rules]
    assert "95% interval" in fetch(client, model, "text", **query).text
    fetch(client, model, "json", **{"class": "maybe"}).expect(422, "unknown_class")


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_explanations_add_up_and_evaluation_repeats_the_training_score(client, dataset, algorithm):
    model = client.train(dataset, "churned", params={"algorithm": algorithm})
    rules = {rule["id"]: rule for rule in fetch(client, model, "json").json["rules"]}
    rows = first_rows(client, dataset)
    for answer in client.predict(model, [*rows, dict.fromkeys(rows[0])], explain=True):
        assert answer["conditions"] == rules[answer["rule"]]["conditions"]
        total = answer["baseline"] + sum(answer["contributions"].values())
        assert total == pytest.approx(answer["probabilities"][answer["prediction"]])

    report = client.post(f"/v1/models/{model['id']}/evaluate", {"dataset": dataset["id"]}).expect(
        200
    )
    for name in ("rows", "accuracy", "log_loss", "auc"):
        assert report["metrics"][name] == pytest.approx(model["metrics"]["train"][name])
    assert [rule["id"] for rule in report["rules"]] == list(rules)


def test_a_model_moves_to_another_service_and_can_be_pruned_there(make_client, tmp_path):
    here, there = make_client(), make_client(data_dir=tmp_path / "other")
    dataset = here.upload(CHURN)
    model, rows = here.train(dataset, "churned"), first_rows(here, dataset)
    export = fetch(here, model, "secateur").body
    moved = there.post("/v1/models/import", data=export).expect(201)
    assert there.predict(moved, rows, explain=True) == here.predict(model, rows, explain=True)
    pruned = [
        client.post(f"/v1/models/{one['id']}/prune", {"leaves": 3}).expect(201)["metrics"]
        for client, one in ((here, model), (there, moved))
    ]
    assert pruned[0] == pruned[1] != model["metrics"]
    for refused in (export[:-1], fetch(here, model, "joblib").body):
        there.post("/v1/models/import", data=refused).expect(422, "invalid_model")
