import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.client import CHURN, QUICK, ROW
from tests.live import wait_for


@pytest.fixture(scope="module")
def model(server):
    return server.train(CHURN, "churned", name="served", **QUICK)


def log_entries(server, **equal):
    entries = map(json.loads, server.log().split("\n")[:-1])
    return [entry for entry in entries if equal.items() <= entry.items()]


def sample(server, name, **labels):
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


@pytest.fixture
def on_both(server):
    """Calls a function with a connection to each of the two web workers."""
    found = {}
    wait_for(lambda: len(server.processes("web")) == 2)  # one is ready before the other starts
    with ExitStack() as stack:
        for held, other in (workers := server.processes("web"), workers[::-1]):
            held.suspend()
            try:
                found[other.pid] = stack.enter_context(server.kept_alive())
                found[other.pid].get("/health/live").expect(200)
            finally:
                held.resume()
        yield lambda function: [function(connection) for connection in found.values()]


def test_a_promotion_is_in_force_on_every_worker_once_it_has_answered(server, on_both):
    def version(client):
        return client.post("/v1/models/moving/predict", {"rows": [ROW]}).expect(200)["version"]

    for number in (1, 2):
        server.train(CHURN, "churned", name="moving", **QUICK)
        assert on_both(version) == [number] * 2
    for number in (1, 2) * 15:
        server.put("/v1/models/moving/aliases/prod", {"version": number}).expect(200)
        assert on_both(version) + on_both(version) == [number] * 4


def test_metrics_add_up_across_workers(server, on_both):
    server.train(CHURN, "churned", name="counted", **QUICK)
    route = {"route": "/v1/models/{ref}/predict"}
    before = sample(server, "secateur_http_request_duration_seconds_count", **route)
    for _ in range(5):
        on_both(lambda client: client.predict("counted", [ROW, {"tenure": 1, "plan": "new"}]))
    on_both(lambda client: client.get("/health/live"))  # after the counts of the requests before
    assert on_both(lambda c: sample(c, "secateur_predictions_total", model="counted")) == [20, 20]
    assert sample(server, "secateur_unseen_categories_total", model="counted", column="plan") == 10
    assert sample(server, "secateur_http_request_duration_seconds_count", **route) == before + 10
    assert sample(server, "secateur_train_workers") == 1


def test_a_deleted_model_leaves_the_metrics(server, on_both):
    for _ in range(2):
        server.train(CHURN, "churned", name="retired", **QUICK)
        on_both(lambda client: client.predict("retired", [{"tenure": 1, "plan": "new"}]))
    server.delete("/v1/models/retired:1").expect(204)
    for name in ("secateur_predictions_total", "secateur_unseen_categories_total"):
        assert [sample(server, name, model="retired", version=v) for v in "12"] == [0, 2]


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ({"rows": [ROW, {"tenure": None, "plan": "new"}]}, {}),
        ({"rows": [ROW]}, {"explain": True}),
        ({"rows": [{"plan": "pro"}]}, {"absent": "missing"}),
        ({"rows": [{"plan": "pro"}]}, {}),
        ({"rows": []}, {}),
        ({"rows": {}}, {}),
        ({"rows": [ROW]}, {"explian": True}),
        ({"rows": [ROW], "more": 1}, {}),
        ({"columns": ["plan", "tenure"], "data": [["pro", 4]]}, {}),
        ({"columns": {"plan": 1, "tenure": 2}, "data": [["pro", 4]]}, {}),
        ({"columns": ["plan", "tenure"], "data": ""}, {}),
        ([ROW], {}),
    ],
)
def test_the_front_answers_as_flask_does(server, make_client, model, body, query):
    path = "/v1/models/served/predict"
    expected = make_client(data_dir=server.data_dir).post(path, body, **query)
    with server.kept_alive() as client:
        client.predict("served", [ROW])  # loads the model
        reply = client.post(path, body, **query)
    assert (reply.status, reply.body) == (expected.status, expected.body)


def test_logs_are_json_with_request_ids_and_without_data_or_keys(server, model):
    path = "/v1/models/served/predict"
    reply = server.post(path, {"rows": [{"tenure": "a secret", "plan": "x"}]}, absent="missing")
    assert "a secret" in reply.expect(422)["detail"]
    [entry] = wait_for(lambda: log_entries(server, request_id=reply.headers["X-Request-ID"]))
    assert (entry["method"], entry["path"], entry["status"]) == ("POST", path, 422)
    assert "a secret" not in server.log() and server.key not in server.log()
    for given, is_kept in [("trace-42", True), ('a "quote', False)]:
        reply = server.get("/health/live", headers={"X-Request-ID": given})
        assert (reply.headers["X-Request-ID"] == given) == is_kept


def test_a_large_chunked_upload_arrives_whole(server):
    chunks = iter([b"x,y\n", *[b"1,a\n2,b\n" * 50_000] * 5])
    assert server.post("/v1/datasets", data=chunks).expect(201)["rows"] == 500_000


def test_a_large_answer_arrives_whole_on_a_connection_that_then_closes(server, model):
    table = b"tenure,plan\n" + b"3,basic\n50,pro\n" * 150_000
    reply = server.post("/v1/models/served/predict", data=table, headers={"Connection": "close"})
    _, *lines = reply.expect(200).splitlines()
    assert lines == lines[:2] * 150_000


def begin(server, line, *headers, body=b""):
    """A connection on which a request has been sent as far as `body`."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.key}", *headers]
    connection.sendall("\r\n".join([*head, "", ""]).encode() + body)
    return connection


def test_an_offer_of_http2_is_declined_and_the_body_kept(server, model):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    with server.kept_alive() as client:
        assert client.predict(model, [ROW], headers=offer) == server.predict(model, [ROW])
        assert client.upload(CHURN, headers=offer)["rows"] == 2000
    body = json.dumps({"rows": [ROW]}).encode()
    headers = [f"{name}: {value}" for name, value in {**offer, "Content-Length": len(body)}.items()]
    with begin(server, "POST /v1/models/served/predict", *headers, body=body) as in_one_piece:
        assert in_one_piece.recv(12) == b"HTTP/1.1 200"


def test_a_refusal_reaches_a_client_that_sends_everything_before_it_reads(server):
    with pytest.raises(HTTPError) as refusal:
        urlopen(f"{server.url}/v1/datasets", b"1,a\n" * 10**7, timeout=30)
    assert json.load(refusal.value)["code"] == "key_required"


@pytest.mark.parametrize("n_rows", [10, 400_000])
def test_a_broken_off_upload_is_never_a_shorter_table(server, n_rows):
    rows = b"x,y\n" + b"1,a\n2,b\n" * n_rows
    headers = ("Transfer-Encoding: chunked", f"X-Request-ID: broken-{n_rows}")
    chunk = b"%x\r\n%s\r\n" % (len(rows), rows)
    begin(server, "POST /v1/datasets?name=broken", *headers, body=chunk).close()
    [entry] = wait_for(lambda: log_entries(server, request_id=f"broken-{n_rows}"))
    assert entry["status"] == 400
    assert "broken" not in [item["name"] for item in server.get("/v1/datasets").json["items"]]
    assert list(server.data_dir.glob("tmp/*/upload")) == []


def test_a_file_past_the_limit_is_refused_before_it_is_sent(server):
    headers = ("Expect: 100-continue", f"Content-Length: {10**12}")
    with begin(server, "POST /v1/datasets", *headers) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_slow_uploads_and_waits_starve_nothing_and_sigterm_drains_them(make_client, make_server):
    make_client().train(CHURN, "churned", name="churn", **QUICK)
    server = make_server(train_workers=0)
    job = server.submit(CHURN, "churned").expect(202)
    assert sample(server, "secateur_queue_depth") == 1
    table = b"x,y\n" + b"1,a\n2,b\n" * 150_000
    length = f"Content-Length: {len(table)}"
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        waits, uploads, scorings = (
            [stack.enter_context(begin(server, *start, body=body)) for _ in range(50)]
            for *start, body in [
                (f"GET /v1/models/{job['id']}?wait=3600", b""),
                ("POST /v1/datasets", length, table[:8000]),
                ("POST /v1/models/churn/predict", length, table[:8000]),
            ]
        )
        wait_for(lambda: len(list(server.data_dir.glob("tmp/*/upload"))) == 100)
        server.get("/health/ready").expect(200)
        server.post("/v1/models/churn/predict", data=CHURN).expect(200)
        assert server.predict("churn", [ROW])[0]["prediction"] == "yes"
        server.get("/v1/models").expect(200)

        for connection in uploads[1:] + scorings:
            connection.close()
        stopping = pool.submit(server.stop)
        assert {connection.recv(12) for connection in waits} == {b"HTTP/1.1 200"}
        uploads[0].sendall(table[8000:])
        assert uploads[0].recv(12) == b"HTTP/1.1 201"
        stopping.result()
    assert list(server.data_dir.glob("tmp/*")) == []


def test_readiness_can_fail(client):
    client.get("/health/ready").expect(200)
    (client.service.store.data_dir / "secateur.db").unlink()
    client.get("/health/ready").expect(503, "database_unavailable")
    client.get("/health/live").expect(200)


def test_sigterm_hands_a_running_job_back_and_another_worker_finishes_it(make_server):
    server = make_server()
    server.train(CHURN, "churned", **QUICK)
    server.processes("trainer")[0].suspend()
    path = server.submit(CHURN, "churned", **QUICK).headers["Location"]
    wait_for(lambda: server.get(path).json["status"] == "running")
    server.stop()
    server.options["train_workers"] = 0
    assert server.start().get(path).json["status"] == "queued"
    server.start_worker()
    assert server.get(path, wait=600).json["status"] == "ready"
