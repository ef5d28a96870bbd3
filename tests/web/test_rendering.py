"""Pages of unusual models and for bad requests. These need no browser."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from secateur.model.rules import RuleList
from secateur.web import charts, folding
from tests.client import CHURN
from tests.trees import random_model
from tests.web.samples import UNPRUNED, as_csv, noise, prices

UNVALIDATED = {"validation": {"method": "none"}}
UNUSUAL = {
    "only a root": (CHURN, "churned", {"params": {"max_depth": 0}}),
    "a constant number": (
        as_csv("xy", [(i % 7, 2.5) for i in range(40)]),
        "y",
        {"task": "regression"},
    ),
    "costs": (CHURN, "churned", {"params": {"costs": {"yes": {"no": 20}}}}),
    "held out": (CHURN, "churned", {"validation": {"method": "holdout"}}),
    "a number held out": (prices(), "price", {"validation": {"method": "holdout"}}),
    "a number unvalidated": (prices(), "price", {"params": UNPRUNED, **UNVALIDATED}),
    "blends": (CHURN, "churned", {"params": {"algorithm": "c45"}}),
    "intervals": (CHURN, "churned", {"params": {"algorithm": "id3", "max_depth": 3}}),
    "a search": (CHURN, "churned", {"search": {"max_depth": [1, 2]}}),
    "weights": (prices(), "lift", {"weight": "area"}),
    "numbers as classes": (as_csv("xy", [(i % 9, i % 3) for i in range(90)]), "y", {}),
    "booleans": ('{"x": true, "y": false}\n{"x": false, "y": true}\n' * 30, "y", {}),
    "many classes": (noise(400, 45), "y", {"params": UNPRUNED}),
    "a chain": (
        as_csv("xy", [(i, "ab"[i % 2]) for i in range(1200)]),
        "y",
        {"features": ["x"], "params": UNPRUNED, **UNVALIDATED},
    ),
}


def page_of(client, path, **query):
    reply = client.get(path, **query)
    assert reply.status == 200, reply.text
    assert not re.search(r"\b(nan|inf|None|Undefined)\b", reply.text.replace(">None<", ""))
    return reply.text


@pytest.mark.parametrize("case", UNUSUAL)
def test_every_part_of_an_unusual_model_renders(client, case):
    table, target, fields = UNUSUAL[case]
    model = client.train(table, target, **fields)
    path = f"/models/{model['id']}"
    assert f"With <b>{model['leaves']:,} rule" in page_of(client, path)
    assert "With <b>1 rule<" in page_of(client, path, leaves=1)
    page_of(client, path, leaves=10**6)
    page_of(client, f"/datasets/{model['dataset']}")
    assert model["name"] in page_of(client, "/")

    nodes = client.get(f"/v1/models/{model['id']}/tree").json["nodes"]
    for node in (0, len(nodes) - 1):
        page_of(client, f"{path}/nodes/{node}")
        page_of(client, f"{path}/nodes/{node}/candidates")
    drawn = ElementTree.fromstring(client.post(f"{path}/drawing", {"all": True}).text)
    assert len(drawn.findall("g[@data-node]")) == len(nodes)

    columns = [column["name"] for column in model["inputs"]]
    [answer] = client.predict(model, [dict.fromkeys(columns)])
    tried = client.post(f"{path}/answer", {"columns": columns, "data": [[None] * len(columns)]})
    assert f'data-rule="{answer["rule"]}"' in tried.text


def test_a_model_without_its_dataset_says_what_it_lacks(client):
    model = client.train(prices(), "price")
    imported = client.post(
        "/v1/models/import", data=client.get(f"/v1/models/{model['id']}/export").body
    )
    client.delete(f"/v1/datasets/{model['dataset']}").expect(204)
    for ref, reason in ((model["id"], "deleted"), (imported.json["id"], "imported")):
        text = page_of(client, f"/models/{ref}")
        assert reason in text and 'class="bin"' in text and "Take a row" not in text
        assert reason in page_of(client, f"/models/{ref}/nodes/0/candidates")


def test_a_failed_job_gives_its_cause(client):
    model = client.submit(CHURN, "churned").expect(202)
    client.queue.fail(
        client.queue.claim()["id"], {"code": "out_of_memory", "detail": "No <room> for `bins`."}
    )
    assert "No &lt;room&gt; for <code>bins</code>." in page_of(client, f"/models/{model['id']}")


def test_trying_a_row_is_not_counted_as_a_prediction(client, monkeypatch):
    model = client.train(noise(50), "y")
    monkeypatch.delattr(type(client.service.metrics), "count_predictions")
    body = {"columns": list("abc"), "data": [[1, 2, 3]]}
    client.post(f"/models/{model['id']}/answer", body).expect(200)


def test_long_lists_go_on_over_pages(client):
    ids = [client.upload("x,y\n1,a\n2,b\n")["id"] for _ in range(21)]
    older = re.search(r'href="([^"]+)">Older datasets', text := page_of(client, "/"))[1]
    assert ids[0] not in text and ids[0] in page_of(client, older)
    for _ in range(3):
        client.submit({"id": ids[0]}, "y", name="same").expect(202)
    older = re.search(r'href="([^"]+)">Older models', page_of(client, "/models", limit=2))[1]
    assert re.findall(r"/models/same:(\d)", page_of(client, older.replace("&amp;", "&"))) == ["1"]


def test_bad_requests_get_a_message_under_the_strict_policy(client):
    path = f"/models/{client.train(CHURN, 'churned')['id']}"
    for reply, status in [
        (client.get("/"), 200),
        (client.get("/docs"), 200),
        (client.get(path, utm_source="mail"), 200),
        (client.get("/models/<i>"), 404),
        (client.get("/datasets/<i>"), 404),
        (client.get("/static/absent.js"), 404),
        (client.get("/models", after="x"), 422),
        (client.get(path, leaves=0), 422),
        (client.get(f"{path}/nodes/{10**30}"), 404),
        (client.get(f"{path}/nodes/999/candidates"), 404),
        (client.post(f"{path}/drawing", {"reveal": -1}), 404),
        (client.post(f"{path}/drawing", {"open": "all"}), 422),
        (client.post(f"{path}/answer", {"columns": ["x"], "data": [3]}), 422),
        (client.post(f"{path}/answer", data="{"), 400),
    ]:
        assert reply.status == status and "<i>" not in reply.text
        assert reply.headers["Content-Type"].startswith("text/html")
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize("seed", range(8))
def test_the_overview_nests_and_the_first_view_hangs_together(seed):
    rules = RuleList(random_model(seed, 60))
    tree, opened = rules.tree, folding.first_view(rules)
    assert all(set(folding.ancestors(tree, node)) <= opened for node in opened)
    below = folding.leaves_below(tree)
    assert below[0] == tree.n_leaves
    blocks = {block.node: block for block in folding.overview(tree)}
    for node, block in list(blocks.items())[1:]:
        above = blocks[tree.parent[node]]
        assert above.left <= block.left
        assert block.left + block.width <= above.left + above.width + 1e-6


def test_the_bins_of_the_plot_add_up_to_the_rows(client):
    table = prices()
    model = client.service.loaded.get(client.train(table, "price")["id"]).model
    _, means, spreads, rows = np.array(charts.predicted_against_actual(model, None)["bins"]).T
    actual = np.array([float(line.rpartition(",")[2]) for line in table.split()[1:]])
    assert rows.sum() == len(actual)
    assert np.average(means, weights=rows) == pytest.approx(actual.mean())
    assert np.average(spreads**2 + means**2, weights=rows) == pytest.approx((actual**2).mean())


@pytest.mark.parametrize(
    ("ends", "texts"),
    [
        ((0, 0.52), ["0", "0.1", "0.2", "0.3", "0.4", "0.5"]),
        ((-30_000, 45_000), ["-20k", "0", "20k", "40k"]),
        ((1e-9, 5.5e-9), ["1e-09", "2e-09", "3e-09", "4e-09", "5e-09"]),
    ],
)
def test_ticks_are_round(ends, texts):
    assert [text for _, text in charts.Axis(*ends, 0, 100).ticks()] == texts


def test_behind_a_tls_proxy_the_command_keeps_its_key_off_plain_http(client):
    client.train(CHURN, "churned", name="churn")
    headers = {"Host": "trees.example.com", "X-Forwarded-Proto": "https"}
    page = page_of(client, "/models/churn", headers=headers)
    assert "curl https://trees.example.com/v1/models/churn:1/predict" in page


@pytest.mark.parametrize(
    ("params", "loss"),
    [
        ({}, "Brier score + 2 \N{MULTIPLICATION SIGN} errors"),
        ({"pruning_loss": "errors"}, "error rate"),
        ({"pruning_loss": "errors", "costs": {"yes": {"no": 20}}}, "cost"),
        ({"pruning_loss": "impurity"}, "impurity"),
    ],
)
def test_the_pruning_curve_names_its_loss(client, params, loss):
    model = client.train(CHURN, "churned", params=params)
    assert f">{loss}</text>" in page_of(client, f"/models/{model['id']}")


def test_answers_that_differ_little_for_their_size_are_told_apart(client):
    table = as_csv("xy", [(i % 9, 2000.4 if i % 9 > 4 else 2000.2) for i in range(90)])
    model = client.train(table, "y", params=UNPRUNED, **UNVALIDATED)
    page = page_of(client, f"/models/{model['id']}")
    assert "<b>2000.2</b>" in page and "<b>2000.4</b>" in page
    assert "2000.4" in page_of(client, f"/models/{model['id']}/nodes/0/candidates")
