import base64
import re
import stat

import pytest

from tests.client import CHURN, QUICK, ROW

OPEN = {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}
FOR_PREDICT_KEYS = {"/metrics", "/v2", "/v1/models/<ref>/predict"} | {
    f"/v2/models/<ref>{version}{action}"
    for version in ("", "/versions/<version>")
    for action in ("", "/ready", "/infer")
}


@pytest.fixture(scope="module")
def predictor(server):
    return server.using(server.run("keys", "create", role="predict").stdout.strip())


def test_every_route_holds_to_its_role(server, predictor, client):
    rules = list(client.app.url_map.iter_rules())
    assert {rule.rule for rule in rules} > OPEN | FOR_PREDICT_KEYS
    for rule in rules:
        for filler, end in (("0", "/"), ("predict", "")):  # the second may match too much
            path = re.sub(r"<[^>]+>", filler, rule.rule).removesuffix(end) + end
            for method in rule.methods - {"OPTIONS"}:
                callers = (server.using(None), server.using("wrong"), predictor, server)
                statuses = [caller.request(method, path).status for caller in callers]
                refusals = [status if status in (401, 403) else None for status in statuses]
                if rule.rule in OPEN:
                    assert statuses == [200] * 4
                else:
                    third = None if rule.rule in FOR_PREDICT_KEYS else 403
                    assert refusals == [401, 401, third, None], (method, path)


def test_a_predict_key_scores_what_it_sends_but_no_stored_dataset(server, predictor):
    model = server.train(CHURN, "churned", **QUICK)
    path = f"/v1/models/{model['id']}/predict"
    assert predictor.predict(model, [ROW]) == server.predict(model, [ROW])
    predictor.post(path, data=CHURN).expect(200)
    predictor.post(path, {"dataset": model["dataset"]}).expect(403, "admin_only")
    server.post(path, {"dataset": model["dataset"]}).expect(200)


def test_a_browser_is_asked_for_the_key_as_a_password(server):
    nobody = server.using(None)
    assert nobody.get("/v1/models").headers["WWW-Authenticate"].startswith("Basic ")
    basic = base64.b64encode(f"anyone:{server.key}".encode()).decode()
    nobody.get("/v1/models", headers={"Authorization": f"Basic {basic}"}).expect(200)
    nobody.get("/v1/models", headers={"Authorization": "Basic é="}).expect(401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 404),
        ({"Origin": "http://127.0.0.1:{port}"}, 404),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_services_own_pages_may_write(server, headers, status):
    headers = {name: value.format(port=server.port) for name, value in headers.items()}
    server.post("/v1/models/none/cancel", headers=headers).expect(status)
    server.get("/v1/models", headers=headers).expect(200)


def test_a_revoked_key_stops_at_once_and_the_last_one_opens_nothing(make_server):
    server = make_server(web_workers=2, train_workers=0)
    key_file = server.data_dir / "admin.key"
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert str(key_file) in server.log()
    assert {server.get("/v1/models").status for _ in range(10)} == {200}
    [line] = server.run("keys", "list").stdout.splitlines()
    assert server.run("keys", "revoke", line.split()[0]).returncode == 0
    assert {server.get("/v1/models").status for _ in range(10)} == {401}
    server.stop()
    server.start()
    assert [caller.get("/v1/models").status for caller in (server, server.using(None))] == [
        401,
        401,
    ]
    assert server.key not in server.log()
    assert server.key.encode() not in (server.data_dir / "secateur.db").read_bytes()


def test_the_operator_can_choose_the_keys(make_server, tmp_path):
    (tmp_path / "admin").write_text("old-admin-key\r\nnew-admin-key\r\n", "utf-8-sig")
    (tmp_path / "predict").write_text("a-predict-key")
    env = {"SECATEUR_ADMIN_KEY_FILE": str(tmp_path / "admin")}
    server = make_server(train_workers=0, predict_key_file=tmp_path / "predict", env=env)
    keys = ("old-admin-key", "new-admin-key", "a-predict-key", None)
    assert [server.using(key).get("/v1/models").status for key in keys] == [200, 200, 403, 401]
    assert not (server.data_dir / "admin.key").exists()


def test_without_keys_only_this_machine_is_served(make_server):
    server = make_server(no_auth=True, train_workers=0)
    server.get("/v1/models", headers={"Host": "localhost:8000"}).expect(200)
    for headers in ({"Host": "localhost.example"}, {"X-Forwarded-For": "127.0.0.1"}):
        server.get("/v1/models", headers=headers).expect(403, "not_local")
    foreign = {"Origin": "http://pages.example"}
    server.post("/v1/datasets", data=CHURN, headers=foreign).expect(403, "cross_site")
    assert not (server.data_dir / "admin.key").exists()
