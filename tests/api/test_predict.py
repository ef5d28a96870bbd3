import csv
import gc
import gzip
import io
import json
import tracemalloc

import polars as pl
import pytest

from tests.client import CHURN, ROW

PATH = "/v1/models/churn/predict"
ROWS = [ROW, {"tenure": 50, "plan": "pro"}, {"tenure": None, "plan": "trial"}]
CSV = "id,plan,tenure\n007,basic,3\n008,pro,50\n009,trial,\n"

pytestmark = pytest.mark.usefixtures("model")


def records(reply):
    assert reply.expect(200) and reply.headers["Content-Type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(reply.text)))


@pytest.mark.parametrize(
    "kind", ["application/json", "application/x-www-form-urlencoded", "text/csv"]
)
def test_both_json_forms_get_json_whatever_their_content_type(client, kind):
    expected = client.predict("churn", ROWS)
    assert [answer["prediction"] for answer in expected[:2]] == ["yes", "no"]
    assert expected[2]["unseen"] == ["plan"]
    compact = {"columns": [" PLAN", "tenure"], "data": [[r["plan"], r["tenure"]] for r in ROWS]}
    for body in ({"rows": ROWS}, compact):
        data = "\ufeff" + json.dumps(body)
        reply = client.post(PATH, data=data, headers={"Content-Type": kind, "Accept": "text/csv"})
        assert reply.expect(200)["predictions"] == expected


def test_a_compressed_request_is_read_within_the_same_limit(make_client):
    def send(data, encoding="gzip"):
        return client.post(PATH, data=data, headers={"Content-Encoding": encoding})

    client = make_client(max_json_mb=0.01)
    packed = gzip.compress(json.dumps({"rows": ROWS}).encode())
    assert send(packed).expect(200)["predictions"] == client.predict("churn", ROWS)
    send(packed[:-9]).expect(400, "invalid_gzip")
    send(packed, "br").expect(415)
    send(gzip.compress(json.dumps({"rows": ROWS * 1000}).encode())).expect(413)


def test_an_absent_column_is_refused_unless_it_is_allowed(client):
    assert "'tenure'" in client.post(PATH, {"rows": [{"plan": "pro"}]}).expect(422)["detail"]
    allowed = client.predict("churn", [{"plan": "pro"}], absent="missing")
    assert allowed == client.predict("churn", [{"plan": "pro", "tenure": None}])


def test_an_explanation_adds_up(client):
    [answer] = client.predict("churn", [ROW], explain=True)
    total = answer["baseline"] + sum(answer["contributions"].values())
    assert total == pytest.approx(answer["probabilities"]["yes"])


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        ('{"row": [{"tenure": 3}]}', 422, "Did you mean 'rows'"),
        ('{"rows": {"tenure": 3}}', 422, "rows: Must be a list"),
        ('{"tenure": 3, "plan": "basic"}', 422, "rows"),
        ('{"data": [[3, "basic"]]}', 422, "`columns` and `data`"),
        ('{"rows": [], "dataset": "d"}', 422, "or `dataset`"),
        ('{"rows": [{"tenure": NaN}]}', 400, "send null"),
        ('{"rows": [', 400, "not valid JSON"),
        ('{"rows": [' + "{}," * 5000 + "{}]}", 413, "0.01 MB"),
        ("{}", 422, "`rows`"),
        ("", 422, "`rows`"),
    ],
)
def test_a_wrong_envelope_says_what_would_work(make_client, body, status, says):
    client = make_client(max_json_mb=0.01)
    reply = client.post(PATH, data=body, headers={"Content-Type": "application/json"})
    assert says in reply.expect(status)["detail"]


@pytest.mark.parametrize(
    "how",
    [
        {"data": CSV},
        {"form": {"file": CSV}},
        {"data": json.dumps(ROWS)},
        {"data": json.dumps({"customers": ROWS})},
        {"data": "\n".join(map(json.dumps, ROWS))},
        {"form": {"file": json.dumps({"rows": ROWS})}},
    ],
)
def test_a_file_gets_the_answers_of_its_rows_as_csv(client, how):
    assert records(client.post(PATH, **how)) == [
        {
            "prediction": answer["prediction"],
            "rule": str(answer["rule"]),
            **{f"probability_{label}": repr(p) for label, p in answer["probabilities"].items()},
        }
        for answer in client.predict("churn", ROWS)
    ]


def test_kept_columns_come_first_in_the_accepted_format(client):
    def ask(kind):
        return client.post(PATH, data=CSV, keep="id,plan", headers={"Accept": kind})

    as_json = ask("application/json").expect(200)
    assert [list(row)[:3] for row in as_json] == [["id", "plan", "prediction"]] * 3
    assert [row["id"] for row in records(ask("*/*"))] == ["007", "008", "009"]
    parquet = ask("application/vnd.apache.parquet").expect(200)
    assert pl.read_parquet(io.BytesIO(parquet)).to_dicts() == as_json


def test_a_stored_dataset_scores_like_its_file(client, churn):
    stored = records(client.post(PATH, {"dataset": churn["id"], "keep": ["customer"]}))
    assert len(stored) == churn["rows"]
    assert stored == records(client.post(PATH, data=CHURN, keep="customer"))


def test_one_bad_cell_refuses_the_whole_file(client):
    detail = client.post(PATH, data=CSV + "010,pro,soon\n").expect(422)["detail"]
    assert "tenure" in detail and "soon" in detail
    assert list((client.service.store.data_dir / "tmp").iterdir()) == []


def test_a_refused_body_is_freed_without_a_collection(client):
    body = json.dumps({"rows": [{"note": "x" * 2**22}], "typo": 1})
    gc.disable()
    tracemalloc.start()
    try:
        for _ in range(5):
            client.post(PATH, data=body).expect(422)
        texts = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(True, "*/parsing.py")]
        )
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(trace.size for trace in texts.traces) < 2**22


def test_loaded_models_stay_within_their_memory(make_client):
    client = make_client(model_cache_mb=0.1)
    ids = [client.post("/v1/models/churn:1/prune", {"leaves": 4}).json["id"] for _ in range(12)]
    answers = [client.predict(ref, [ROW]) for ref in ids * 2]
    assert answers == [client.predict("churn:1", [ROW])] * 24
    assert 1 <= sum(client.service.loaded.peek(ref) is not None for ref in ids) <= 3


def test_a_scored_file_says_where_its_categories_were_unseen(client):
    reply = client.post(f"{PATH}?explain=true", data=CSV.encode())
    assert [record["unseen"] for record in records(reply)] == ["", "", "plan"]
    assert reply.headers["Secateur-Unseen"] == "1"
