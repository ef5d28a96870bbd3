import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import CHURN

KEY = {"Idempotency-Key": "once"}
TABLE = "x,y\n" + "1,a\n2,b\n" * 5


def counts(client):
    return [len(client.get(f"/v1/{kind}").json["items"]) for kind in ("datasets", "models")]


@pytest.mark.parametrize("kind", ["raw", "form", "job", "job with a file", "prune", "import"])
def test_retries_at_once_make_one_resource(client, churn, model, kind):
    path, how, added = {
        "raw": ("/v1/datasets", {"data": TABLE}, [1, 0]),
        "form": ("/v1/datasets", {"form": {"file": TABLE}}, [1, 0]),
        "job": ("/v1/models", {"json": {"dataset": churn["id"], "target": "plan"}}, [0, 1]),
        "job with a file": ("/v1/models", {"form": {"file": TABLE, "target": "y"}}, [1, 1]),
        "prune": ("/v1/models/churn/prune", {"json": {"leaves": 2}}, [0, 1]),
        "import": (
            "/v1/models/import",
            {"data": client.get("/v1/models/churn/export").body},
            [0, 1],
        ),
    }[kind]
    with ThreadPoolExecutor(4) as pool:  # each form gets a boundary of its own
        replies = list(pool.map(lambda _: client.post(path, headers=KEY, **how), range(6)))
    assert len({(reply.status, reply.json["id"]) for reply in replies}) == 1
    assert counts(client) == [1 + n for n in added]
    assert len(list(client.service.store.files.datasets.iterdir())) == 1 + added[0]


def test_a_key_is_for_one_request(client):
    client.post("/v1/datasets", data=TABLE, headers=KEY).expect(201)
    for path, how in [
        ("/v1/datasets", {"data": TABLE + "3,a\n"}),
        ("/v1/datasets", {"data": TABLE, "name": "other"}),
        ("/v1/models", {"form": {"file": TABLE, "target": "y"}}),
    ]:
        client.post(path, headers=KEY, **how).expect(422, "idempotency_key_reused")


def test_a_refused_request_does_not_use_up_its_key(client):
    client.post("/v1/models", form={"file": CHURN, "target": "?"}, headers=KEY).expect(422)
    client.post("/v1/models", form={"file": CHURN, "target": "plan"}, headers=KEY).expect(202)


def test_a_deeply_nested_request_is_refused(client):
    body = '{"search": {"max_depth": %s}}' % ("[" * 900 + "]" * 900)
    client.post("/v1/models", data=body, headers=KEY).expect(422)


def test_a_key_is_kept_for_a_day(client, monkeypatch):
    first, now = client.upload(TABLE, headers=KEY), time.time()
    for hours, is_same in [(23, True), (25, False)]:
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        client.service.store.sweep()
        assert (client.upload(TABLE, headers=KEY)["id"] == first["id"]) == is_same
