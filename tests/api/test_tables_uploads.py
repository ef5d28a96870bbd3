"""Tables as people have them, through the routes."""

import gzip

import pytest

from tests.postgres import PASSWORD, postgres_url  # noqa: F401
from tests.tables.helpers import FILES, workbook

FORMS = ["people.cp1252.csv.gz", "people.jsonl", "people.parquet", "people.sqlite", "people.xlsx"]
GROWN = {"params": {"algorithm": "cart", "pruning": "none"}, "validation": {"method": "none"}}


def rows(client, dataset):
    return client.get(f"/v1/datasets/{dataset['id']}/rows").expect(200)["rows"]


def stored_files(data_dir):
    return {path for path in data_dir.glob("*/**/*") if "metrics" not in path.parts}


def test_every_format_trains_the_same_tree(client):
    def rules(name):
        model = client.train(FILES / name, "churned", **GROWN)
        return client.get(f"/v1/models/{model['id']}/rules").expect(200)["rules"]

    clean = rules("people.csv")
    assert len(clean) > 1
    for name in [*FORMS, "people.json", "utf16.csv"]:
        assert rules(name) == clean, name


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ("x,y\n01/02/2024,a\n", {"date_order": "dmy"}, "2024-02-01"),
        ("x;y\n1.234;a\n", {"decimal": ","}, 1234),
        ("x:y\n1:a\n", {"separator": ":"}, 1),
        ("x,y\nЖ,a\n".encode("cp1251"), {"encoding": "cp1251"}, "Ж"),
        ("1,a\n2,a\n", {"header": False, "columns": "x,y"}, 1),
        ("x,y\n1,a\n", {"types": {"x": "category"}}, "1"),
        (workbook({"a": [["x", "y"], [1, 1]], "b": [["x", "y"], [2, 2]]}), {"sheet": "b"}, 2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_options_come_as_query_or_form(client, content, options, first):
    by_form = client.post("/v1/datasets", form={"file": content, **options}).expect(201)
    for dataset in (client.upload(content, **options), by_form):
        assert rows(client, dataset)[0]["x"] == first


def test_identifiers_and_free_text_are_left_out_of_training(client):
    lines = [f"C{i},the caller {i} wrote at some length,{i % 5},{i % 5 > 2}\n" for i in range(60)]
    dataset = client.upload("id,remark,x,y\n" + "".join(lines))
    assert [note["column"] for note in dataset["notes"]] == ["id", "remark"]
    assert [each["name"] for each in client.train(dataset, "y")["inputs"]] == ["x"]


def test_a_refused_upload_leaves_no_file(make_client, tmp_path):
    client = make_client(max_upload_mb=0.1, max_columns=9)
    before = stored_files(tmp_path / "data")
    for content, status, code in (
        (FILES / "long-row-30.csv", 422, "long_row"),
        (FILES / "ambig-date.csv", 422, "ambiguous_date"),
        (gzip.compress(b"x\n" + b"1\n" * 10**6), 413, "file_too_large"),
        ("a," * 9 + "\n" + "1," * 9 + "\n", 413, "too_many_columns"),
    ):
        client.post("/v1/datasets", data=content).expect(status, code)
    assert stored_files(tmp_path / "data") == before


def test_a_source_is_queried_by_name(make_client, postgres_url):  # noqa: F811
    wrong = postgres_url.replace(PASSWORD, "not-the-one")
    client = make_client(source=(f"shop={postgres_url}", f"locked={wrong}"))
    query = {"query": "SELECT i x, i > 2 y FROM generate_series(1, 4) i"}
    dataset = client.post("/v1/sources/shop/datasets", query).expect(201)
    assert rows(client, dataset)[-1] == {"x": 4, "y": True}
    client.post("/v1/sources/shop/datasets", {"query": "CREATE TABLE t()"}).expect(422)
    refused = client.post("/v1/sources/locked/datasets", query)
    assert (refused.status, "not-the-one" in refused.text) == (502, False)
