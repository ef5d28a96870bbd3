from concurrent.futures import ThreadPoolExecutor

import pytest

from secateur.errors import Invalid
from tests.client import CHURN, QUICK, ROW
from tests.live import wait_for


def version_of(client, ref):
    return client.post(f"/v1/models/{ref}/predict", {"rows": [ROW]}).expect(200)["version"]


def test_a_model_is_queued_then_ready_and_outlives_its_dataset(client, churn):
    reply = client.submit(churn, "churned", name="churn", **QUICK)
    queued = reply.expect(202)
    assert (queued["status"], queued["task"], queued["leaves"]) == (
        "queued",
        "classification",
        None,
    )
    client.post("/v1/models/churn/predict", {"rows": [ROW]}).expect(409, "model_not_ready")
    client.work()
    ready = client.get(reply.headers["Location"]).expect(200)
    assert ready["request"] == {
        "dataset": churn["id"],
        "target": "churned",
        "name": "churn",
        **QUICK,
    }
    assert ready["progress"] == {"stage": "done", "fraction": 1}
    assert (ready["version"], ready["classes"], ready["leaves"]) == (1, ["no", "yes"], 4)
    client.delete(f"/v1/datasets/{churn['id']}").expect(204)
    assert client.predict("churn", [ROW])[0]["prediction"] == "yes"


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"targte": "x"}, "targte: Unknown field. Did you mean 'target'?"),
        ({"params": {"max_dept": 3}}, "params.max_dept: Unknown field. Did you mean 'max_depth'?"),
        ({"params": {"max_depth": 2.5}}, "params.max_depth: Not a valid integer."),
        ({"algorithm": "cart"}, "It belongs inside `params`."),
        ({"wait": 30}, "It belongs in the address, as ?wait=."),
        ({"target": "churn"}, "Did you mean 'churned'?"),
        ({"name": "a:b"}, "name: Use up to 100 letters"),
        ({"name": "import"}, "reserved"),
        ({"name": "m_0123456789abcdef"}, "reserved"),
    ],
)
def test_what_can_be_checked_is_refused_before_queueing(client, churn, fields, says):
    body = {"dataset": churn["id"], "target": "churned", **fields}
    assert says in client.post("/v1/models", body).expect(422)["detail"]
    assert client.get("/v1/models").json["items"] == []


@pytest.mark.parametrize("body", ["", "{", "[" * 5000, '{"target": NaN}', b"\xff"])
def test_a_body_that_is_not_json_is_a_400(client, body):
    client.post("/v1/models", data=body).expect(400, "invalid_json")


def test_a_form_or_a_table_sent_in_place_of_json_is_told_what_would_work(client, model):
    for reply in (
        client.post("/v1/models", data=CHURN),
        client.post("/v1/models", data="target=churned"),
        client.post("/v1/models/churn/evaluate", form={"file": CHURN}),
    ):
        assert "curl --json" in reply.expect(400, "invalid_json")["detail"]


@pytest.mark.parametrize(
    ("ref", "says"),
    [
        ("chrun:1", "Did you mean 'churn'?"),
        ("churn:latest", "The newest version is churn:1. Aliases: canary."),
        ("other", "Give an id, NAME"),
    ],
)
def test_an_unknown_model_is_told_what_there_is(client, model, ref, says):
    client.put("/v1/models/churn/aliases/canary", {"version": 1}).expect(200)
    assert says in client.get(f"/v1/models/{ref}").expect(404, "model_not_found")["detail"]


def test_unknown_routes_methods_and_parameters_are_problems(client):
    assert "/v1/models" in client.get("/v1/model").expect(404, "no_such_route")["detail"]
    assert "'/v1/models/{ref}/tree'" in client.get("/v1/model/churn/tree").json["detail"]
    assert "POST" in client.put("/v1/models").headers["Allow"]
    assert "Did you mean 'limit'" in client.get("/v1/models", limt=1).expect(422)["detail"]
    client.get("/v1/models/churn/tree", format="svg").expect(422, "invalid_request")


def test_a_refused_job_keeps_no_dataset_from_its_file(client):
    client.submit(CHURN, "nothing").expect(422, "unknown_column")
    assert client.get("/v1/datasets").json["items"] == []


@pytest.mark.parametrize(
    ("outcome", "status", "code"),
    [("ready", 201, None), ("failed", 422, "no_good"), ("cancelled", 409, "cancelled")],
)
def test_a_waiting_request_gets_the_outcome(client, churn, outcome, status, code):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.submit, churn, "churned", wait=60, **QUICK)
        [job] = wait_for(lambda: client.get("/v1/models").json["items"])
        if outcome == "ready":
            client.work()
        elif outcome == "failed":
            client.queue.fail(client.queue.claim()["id"], Invalid("no_good", "Why.").body())
        else:
            client.post(f"/v1/models/{job['id']}/cancel").expect(200)
        waiting.result().expect(status, code)
    assert client.get(f"/v1/models/{job['id']}", wait=60).expect(200)["status"] == outcome


def test_a_wait_that_runs_out_is_a_202(client, churn):
    assert client.submit(churn, "churned", wait=0.01).expect(202)["status"] == "queued"


def test_a_name_means_its_newest_ready_version_until_prod_exists(client, churn, model):
    client.submit(churn, "churned", name="churn", **QUICK).expect(202)
    assert version_of(client, "churn") == 1
    client.work()
    assert version_of(client, "churn") == 2
    client.put("/v1/models/churn/aliases/prod", {"version": 1}).expect(200)
    client.train(churn, "churned", name="churn", **QUICK)
    refs = ("churn", "churn:prod", "churn:3", model["id"])
    assert [version_of(client, ref) for ref in refs] == [1, 1, 3, 1]
    assert client.get("/v1/models/churn").json["aliases"] == ["prod"]
    client.delete("/v1/models/churn/aliases/prod").expect(204)
    client.get("/v1/models/churn/aliases/prod").expect(404, "alias_not_found")
    assert version_of(client, "churn") == 3


def test_deleting_is_exact_and_never_frees_a_number(client, churn, model):
    client.delete("/v1/models/churn").expect(422, "inexact_reference")
    client.put("/v1/models/churn/aliases/canary", {"version": 1}).expect(200)
    client.delete("/v1/models/churn:1").expect(409, "model_in_use")
    client.delete("/v1/models/churn/aliases/canary").expect(204)
    assert version_of(client, "churn:1") == 1
    client.delete("/v1/models/churn:1").expect(204)
    client.post("/v1/models/churn:1/predict", {"rows": [ROW]}).expect(404, "model_not_found")
    assert client.train(churn, "churned", name="churn", **QUICK)["version"] == 2


def test_unnamed_models_are_not_versions_of_each_other(client, churn):
    first, second = (client.submit(churn, "churned").expect(202) for _ in range(2))
    assert first["name"] != second["name"]
    assert client.get("/v1/models", name=first["name"]).json["items"] == [first]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("x,z,y\n" + "1,1,a\n1,2,b\n" * 9, "'z' is newly required"),
        ("x,y\n" + "p,a\nq,b\n" * 9, "'x' changes from number to category"),
        ("x,y\n" + "1,a\n2,c\n" * 9, "classes change"),
        ("x,y\n" + "1,0.5\n2,1.5\n" * 9, "task changes"),
    ],
)
def test_an_alias_move_that_could_break_callers_needs_force(client, table, reason):
    for text in ("x,y\n" + "1,a\n2,b\n" * 9, "X,y\n" + "1,b\n5,a\n" * 9, table):
        client.train(text, "y", name="m", params=QUICK["params"], validation=QUICK["validation"])
    path = "/v1/models/m/aliases/prod"
    client.put(path, {"version": 1}).expect(200)
    client.put(path, {"version": 2}).expect(200)
    [given] = client.put(path, {"version": 3}).expect(409, "breaking_change")["reasons"]
    assert reason in given
    assert client.get(path).json["version"] == 2
    assert client.put(path, {"version": 3, "force": True}).expect(200)["version"] == 3


def test_an_alias_needs_a_ready_version_and_a_name_that_is_no_number(client, churn, model):
    client.submit(churn, "churned", name="churn").expect(202)
    client.put("/v1/models/churn/aliases/prod", {"version": 2}).expect(409, "model_not_ready")
    client.put("/v1/models/churn/aliases/prod", {"version": 9}).expect(404)
    client.put("/v1/models/churn/aliases/2", {"version": 1}).expect(422)


def test_like_repeats_a_request_with_its_upload_options(client):
    types = {"tenure": "category"}
    client.train(CHURN, "churned", name="churn", types=types, **QUICK)
    form = {"file": CHURN, "like": "churn", "params": {"max_depth": 1}}
    assert "target" not in client.post("/v1/models", form=form).expect(202)["request"]
    client.work()
    second = client.get("/v1/models/churn:2").json
    client.post("/v1/models", {"like": "churn:2"}).expect(202)
    client.work()
    third = client.get("/v1/models/churn:3").json
    assert third["dataset"] == second["dataset"]
    for model in (second, third):
        assert (model["params"]["algorithm"], model["depth"]) == ("cart", 1)
        assert [(c["name"], c["type"]) for c in model["inputs"]] == [
            ("tenure", "category"),
            ("plan", "category"),
        ]


def test_a_param_given_beside_like_is_no_longer_searched(client, churn):
    search = {"max_depth": [2, 3], "min_samples_leaf": [5, 50]}
    client.train(churn, "churned", name="churn", search=search)
    model = client.train(churn, "churned", like="churn", params={"max_depth": 1})
    assert (model["params"]["max_depth"], model["depth"]) == (1, 1)
    assert model["effective_request"]["search"] == {"min_samples_leaf": [5, 50]}


def test_a_cancelled_job_is_never_run(client, churn, model):
    job = client.submit(churn, "churned").expect(202)
    for _ in range(2):
        assert client.post(f"/v1/models/{job['id']}/cancel").expect(200)["status"] == "cancelled"
    assert client.queue.claim() is None
    client.post("/v1/models/churn/cancel").expect(409, "already_finished")


def test_a_full_queue_is_a_429(make_client, churn):
    client = make_client(max_queue=2)
    for _ in range(2):
        client.submit(churn, "churned", **QUICK).expect(202)
    for table in (churn, CHURN):
        reply = client.submit(table, "churned")
        reply.expect(429, "queue_full")
        assert int(reply.headers["Retry-After"]) > 0
    client.work()
    client.submit(churn, "churned").expect(202)


def test_below_the_disk_reserve_only_predictions_and_deletions_go_on(make_client, churn, model):
    client = make_client(disk_reserve_mb=1e12)
    client.post("/v1/datasets", data=CHURN).expect(507, "disk_full")
    client.submit(churn, "churned").expect(507)
    client.post("/v1/models/churn/prune", {"leaves": 2}).expect(507)
    assert version_of(client, "churn") == 1
    client.post("/v1/models/churn/predict", data=CHURN).expect(200)
    client.get("/health/ready").expect(200)
    client.delete(f"/v1/datasets/{churn['id']}").expect(204)
    client.delete(f"/v1/models/{model['id']}").expect(204)
