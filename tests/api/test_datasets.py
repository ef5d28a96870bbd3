import gzip
import sqlite3
from contextlib import closing

import pytest

from tests.client import CHURN

TABLE = "x,colour\n1,red\n2,blue\n,red\n"
ROWS = [{"x": 1, "colour": "red"}, {"x": 2, "colour": "blue"}, {"x": None, "colour": "red"}]


def rows_of(client, dataset, **query):
    return client.get(f"/v1/datasets/{dataset['id']}/rows", **query).expect(200)["rows"]


def files_in(client):
    folder = client.service.store.data_dir
    return [path for name in ("datasets", "tmp") for path in (folder / name).rglob("*")]


@pytest.mark.parametrize(
    "how",
    [
        {"data": TABLE},
        {"data": TABLE, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"data": gzip.compress(TABLE.encode()), "headers": {"Content-Type": "application/json"}},
        {"form": {"file": TABLE}},
    ],
)
def test_a_table_is_read_however_it_is_sent(client, how):
    reply = client.post("/v1/datasets", **how)
    dataset = reply.expect(201)
    assert client.get(reply.headers["Location"]).expect(200) == dataset
    assert [(c["name"], c["type"], c["missing"]) for c in dataset["columns"]] == [
        ("x", "number", 1),
        ("colour", "category", 0),
    ]
    assert rows_of(client, dataset) == ROWS
    assert rows_of(client, dataset, offset=1, limit=1) == ROWS[1:2]
    assert rows_of(client, dataset, offset=99) == []


def test_options_are_query_parameters_or_form_fields(client):
    options = {"header": False, "columns": "a,b", "types": {"a": "category"}, "name": "two"}
    by_query = client.post("/v1/datasets", data="1,2\n3,4\n", **options).expect(201)
    by_form = client.post("/v1/datasets", form={"file": "1,2\n3,4\n", **options}).expect(201)
    for dataset in (by_query, by_form):
        assert dataset["name"] == "two"
        assert rows_of(client, dataset) == [{"a": "1", "b": 2}, {"a": "3", "b": 4}]


def test_a_list_pages_from_the_newest(client):
    ids = [client.upload(TABLE)["id"] for _ in range(5)]
    seen, query = [], {}
    for _ in range(3):
        page = client.get("/v1/datasets", limit=2, **query).expect(200)
        seen += [item["id"] for item in page["items"]]
        query = {"after": page["next"]}
    assert seen == ids[::-1]
    assert page["next"] is None


def test_deleting_leaves_none_of_the_data_on_disk(client):
    dataset = client.upload("x,word\n" + "1,confidential\n2,other\n" * 5)
    client.delete(f"/v1/datasets/{dataset['id']}").expect(204)
    client.get(f"/v1/datasets/{dataset['id']}").expect(404, "dataset_not_found")
    stored = [path for path in client.service.store.data_dir.rglob("*") if path.is_file()]
    assert stored and not any(b"confidential" in path.read_bytes() for path in stored)
    assert files_in(client) == []


def test_a_dataset_stays_while_a_job_needs_it(client, churn):
    other = client.upload(CHURN)
    validation = {"method": "dataset", "dataset": other["id"]}
    job = client.submit(churn, "churned", validation=validation).expect(202)
    for dataset in (churn, other):
        client.delete(f"/v1/datasets/{dataset['id']}").expect(409, "dataset_in_use")
    client.post(f"/v1/models/{job['id']}/cancel").expect(200)
    client.delete(f"/v1/datasets/{churn['id']}").expect(204)


CUT_OFF = '--b\r\nContent-Disposition: form-data; name="file"; filename="t"\r\n\r\nx,y\n1,2\n'
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}


@pytest.mark.parametrize(
    ("how", "status", "says"),
    [
        ({}, 422, "--data-binary"),
        ({"data": TABLE, "seperator": ";"}, 422, "Did you mean 'separator'"),
        ({"data": TABLE, "types": "{x"}, 422, "JSON"),
        ({"data": "x,y\n1,2\n3,4,5\n6,7\n"}, 422, "3"),
        ({"data": CUT_OFF, "headers": MULTIPART}, 400, "cut off"),
        (
            {"data": CUT_OFF.replace('; filename="t"', "") + "\r\n--b--", "headers": MULTIPART},
            422,
            "@",
        ),
        (
            {"data": CUT_OFF.replace('"file"', '"f"') + "\r\n--b--", "headers": MULTIPART},
            422,
            "`file`",
        ),
        ({"data": "x\n" + "1\n" * 9000}, 413, "0.01 MB"),
        ({"form": {"file": "x\n" + "1\n" * 9000}}, 413, "0.01 MB"),
    ],
)
def test_a_refused_upload_says_why_and_leaves_nothing(make_client, how, status, says):
    client = make_client(max_upload_mb=0.01)
    reply = client.post("/v1/datasets", **how)
    assert says in reply.expect(status)["detail"]
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert files_in(client) == []


def test_a_source_is_queried_by_its_name(make_client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as db:
        db.executescript("CREATE TABLE t (x, colour); INSERT INTO t VALUES (1, 'red'), (2, 'blue')")
    client = make_client(source=(f"crm=sqlite:///{tmp_path / 'crm.db'}",))
    assert client.get("/v1/sources").expect(200)["items"] == [{"name": "crm"}]
    query = {"query": "SELECT * FROM t"}
    assert rows_of(client, client.post("/v1/sources/crm/datasets", query).expect(201)) == ROWS[:2]
    unknown = client.post("/v1/sources/crn/datasets", query).expect(404, "source_not_found")
    assert "'crm'" in unknown["detail"]
    client.post("/v1/sources/crm/datasets", {"query": "DELETE FROM t"}).expect(422)
