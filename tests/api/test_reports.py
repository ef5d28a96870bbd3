import sqlite3
from contextlib import closing

import pytest

from secateur.exports import EXPORT_FORMATS, RULE_FORMATS
from tests.client import ROW

BASE = "/v1/models/churn"

pytestmark = pytest.mark.usefixtures("model")


def test_the_tree_the_rules_and_a_prediction_share_ids(client):
    nodes = client.get(f"{BASE}/tree").expect(200)["nodes"]
    rules = client.get(f"{BASE}/rules").expect(200)["rules"]
    assert {rule["id"] for rule in rules} == {n["id"] for n in nodes if n["column"] is None}
    [answer] = client.predict("churn", [ROW])
    assert nodes[answer["rule"]]["prediction"] == answer["prediction"]
    kept = client.get(f"{BASE}/rules", **{"class": "yes"}).expect(200)["rules"]
    assert {rule["prediction"] for rule in kept} == {"yes"}


def test_the_sql_of_the_route_runs(client):
    sql = client.get(f"{BASE}/rules", format="sql", dialect="sqlite", table="customers").text
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE customers AS SELECT 3 AS tenure, 'basic' AS plan")
        [row] = db.execute(sql).fetchall()
    [answer] = client.predict("churn", [ROW])
    assert row[2:4] == (answer["prediction"], answer["rule"])


@pytest.mark.parametrize(
    ("route", "formats"), [("rules", RULE_FORMATS), ("export", EXPORT_FORMATS)]
)
def test_every_format_comes_as_a_named_file(client, route, formats):
    for name, format in formats.items():
        reply = client.get(f"{BASE}/{route}", format=name)
        assert reply.expect(200)
        assert reply.headers["Content-Type"] == format.media_type
        assert f"churn-1.{format.extension}" in reply.headers["Content-Disposition"]
    client.get(f"{BASE}/{route}", format="xls").expect(422)


def test_pruning_again_makes_the_next_version(client, model):
    steps = client.get(f"{BASE}/pruning").expect(200)["steps"]
    pruned = client.post(f"{BASE}/prune", {"leaves": 2}).expect(201)
    assert pruned["leaves"] == max(step["leaves"] for step in steps if step["leaves"] <= 2)
    assert (pruned["version"], pruned["pruned_from"]) == (2, model["id"])
    assert client.get(f"{BASE}:1").json == model


def test_an_export_moves_to_another_service(client, make_client, tmp_path, model):
    other = make_client(data_dir=tmp_path / "other")
    export = client.get(f"{BASE}/export").body
    imported = other.post("/v1/models/import", form={"file": export, "name": "moved"}).expect(201)
    assert imported["metrics"] == model["metrics"]
    assert other.predict("moved", [ROW]) == client.predict("churn", [ROW])
    other.get("/v1/models/moved/nodes/0/candidates").expect(409)
    other.post("/v1/models", {"like": "moved"}).expect(422)
    other.post("/v1/models/import", data=export[:-20]).expect(422)


def test_an_unnamed_import_leaves_live_answers_alone(client, model):
    client.post("/v1/models/import", data=client.get(f"{BASE}/export").body).expect(201)
    assert client.get(BASE).json["id"] == model["id"]


def test_evaluating_on_the_training_rows_gives_the_training_score(client, churn, model):
    report = client.post(f"{BASE}/evaluate", {"dataset": churn["id"]}).expect(200)
    assert report["metrics"]["accuracy"] == pytest.approx(model["metrics"]["train"]["accuracy"])
    client.post(f"{BASE}/evaluate", {"dataset": "gone"}).expect(404, "dataset_not_found")


def test_candidates_need_a_node_and_the_dataset(client, churn):
    best = client.get(f"{BASE}/nodes/0/candidates").expect(200)["candidates"][0]
    assert best["column"] == client.get(f"{BASE}/tree").json["nodes"][0]["column"]
    client.get(f"{BASE}/nodes/{10**30}/candidates").expect(404)
    client.delete(f"/v1/datasets/{churn['id']}").expect(204)
    client.get(f"{BASE}/nodes/0/candidates").expect(409, "dataset_deleted")
