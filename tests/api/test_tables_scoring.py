"""Scoring files and datasets, through the routes."""

import csv
import io

import polars as pl
import pytest

from tests.tables.helpers import FILES

GROWN = {"params": {"algorithm": "cart", "pruning": "none"}, "validation": {"method": "none"}}


@pytest.fixture
def people(client):
    """The dataset, the path that predicts with a model of it, and the answers to its JSON rows."""
    dataset = client.upload(FILES / "people.csv")
    model = client.train(dataset, "churned", **GROWN)
    rows = client.get(f"/v1/datasets/{dataset['id']}/rows").expect(200)["rows"]
    expected = [
        (row["postcode"], answer["prediction"], answer["rule"])
        for row, answer in zip(rows, client.predict(model, rows), strict=True)
    ]
    return dataset, f"/v1/models/{model['id']}/predict", expected


def from_csv(reply):
    lines = csv.DictReader(io.StringIO(reply.expect(200).decode()))
    return [(line["postcode"] or None, line["prediction"], int(line["rule"])) for line in lines]


def test_every_format_and_a_dataset_get_the_answers_of_json_rows(client, people):
    dataset, path, expected = people
    for file in [*FILES.glob("people.*"), FILES / "utf16.csv", FILES / "title-with-comma.csv"]:
        assert from_csv(client.post(path, data=file, keep="postcode")) == expected, file.name
        assert from_csv(client.post(path, form={"file": file, "keep": "postcode"})) == expected
    assert from_csv(client.post(path, {"dataset": dataset["id"]}, keep="postcode")) == expected


@pytest.mark.parametrize(
    ("accept", "read"),
    [("application/json", pl.read_json), ("application/vnd.apache.parquet", pl.read_parquet)],
)
def test_accept_chooses_the_answers_format(client, people, accept, read):
    _, path, expected = people
    reply = client.post(
        path, data=FILES / "people.csv", keep="postcode", headers={"Accept": accept}
    )
    assert read(io.BytesIO(reply.body)).select("postcode", "prediction", "rule").rows() == expected


def test_one_bad_cell_refuses_the_file_and_no_text_becomes_a_formula(client):
    model = client.train("x,y\n1,=A1\n2,=A1\n8,-1 off\n9,-1 off\n", "y", **GROWN)
    path = f"/v1/models/{model['id']}/predict"
    problem = client.post(path, data="id,x\na,1\nb,two\nc,3\n").expect(422, "not_a_number")
    assert "'x', line 3: 'two'" in problem["detail"]
    answer = client.post(path, data="id,x\n@me,-1\nb,9\n", keep="id,x").expect(200).decode()
    lines = [line[:3] for line in csv.reader(io.StringIO(answer))]
    assert lines[1:] == [["'@me", "-1", "'=A1"], ["b", "9", "'-1 off"]]


def table_with(**columns):
    lines = [[*columns, "y"], *zip(*columns.values(), "ab", strict=True)]
    return "".join(",".join(f'"{cell}"' for cell in line) + "\n" for line in lines + lines[1:] * 4)


def score_file(client, model, file, **options):
    return client.post(f"/v1/models/{model['id']}/predict", data=file, **options)


def labels(reply):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(reply.expect(200).decode()))]


@pytest.mark.parametrize(
    ("others", "types", "ignore"),
    [
        ({"ticked": ["1,2", "2,3"]}, {"ticked": "category"}, []),
        ({"share": ["0.5", "0.5"], "ticked": ["1,2", "2,3"]}, {}, []),
        ({"share": ["0.5", "0.5"], "ticked": ["1,2", "2,3"]}, {}, ["ticked"]),
    ],
)
def test_the_training_file_is_scored_whatever_marks_its_columns_have(client, others, types, ignore):
    file = table_with(x=["1.125", "2.375"], **others)
    model = client.train(client.upload(file, types=types), "y", ignore=ignore, **GROWN)
    assert labels(score_file(client, model, file)) == ["a", "b"] * 5


@pytest.mark.parametrize("witness", ["share", "new"])
def test_a_file_that_has_changed_its_decimal_mark_must_say_so(client, witness):
    model = client.train(table_with(x=["900", "2000"], share=["0.5", "0.5"]), "y", **GROWN)
    file = table_with(x=["1.000", "2.000"], **{witness: ["0,5", "0,5"]})
    score_file(client, model, file).expect(422, "ambiguous_number")
    assert labels(score_file(client, model, file, decimal="comma")) == ["a", "b"] * 5


@pytest.mark.parametrize(
    ("trained", "sent"), [(["01067", "02000"], ["1067", "2000.0"]), (["true", "false"], ["t", "f"])]
)
def test_respelt_codes_match_in_files_but_not_as_json_text(client, trained, sent):
    model = client.train(table_with(code=trained), "y", **GROWN)
    assert labels(score_file(client, model, table_with(code=sent))) == ["a", "b"] * 5
    answers = client.predict(model, [{"code": text} for text in sent])
    assert [answer["unseen"] for answer in answers] == [["code"]] * 2
