import pickle
from functools import reduce
from operator import getitem

import numpy as np
import orjson
import pytest

from secateur.errors import Invalid
from secateur.exports import EXPORT_FORMATS, RULE_FORMATS, read_export
from secateur.model import describe, document
from secateur.model.predict import Predictor
from secateur.model.prune import prune
from secateur.model.train import train
from secateur.tables.ingest import ingest
from tests.client import CHURN
from tests.runners import body, predict
from tests.trees import probe_rows, random_model


@pytest.mark.parametrize("seed", range(6))
def test_a_model_comes_back_as_it_was(seed):
    model = random_model(seed, leaves=1 if seed == 5 else 40, blend=seed % 2)
    stored = document.dumps(model)
    again = read_export(body(model, "secateur"))
    assert document.dumps(again) == stored
    assert list(map(type, again.classes)) == list(map(type, model.classes))
    rows = probe_rows(model, seed)
    assert predict(again, rows, explain=True) == predict(model, rows, explain=True)


def edited(stored, path, value):
    parsed = orjson.loads(stored)
    reduce(getitem, path[:-1], parsed)[path[-1]] = value
    return orjson.dumps(parsed)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 2, "version 2 of the format"),
        (("format",), "other", "not a secateur model"),
        (("nodes", "n_children"), [0, 2, 0], "makes a cycle"),
        (("nodes", "n_children", 0), 2**31 - 1, "n_children"),
        (("nodes", "value", 0), 7, "nodes.value"),
        (("nodes", "stats"), [1], "holds 1 numbers"),
        (("nodes", "rows", 0), "9", "only numbers"),
        (("splits", "column", 0), 9, "not the index of an input"),
        (("splits", "second", 0), -1, "not the index of an input"),
        (("splits", "missing", 0), 99, "not a branch"),
        (("splits", "n_keys", 0), 10**9, "splits.keys"),
        (("splits", "op", 0), 1.5, "whole numbers"),
        (("steps", "leaves", 0), 2, "does not match"),
        (("chosen",), 2, "not the index of a step"),
        (("classes",), ["a", "a"], "has a repeat"),
        (("params", "costs"), {"maybe": {"no": 2}}, "unknown class"),
        (("notes",), ["<b>"], "notes"),
        (("metrics", "train", "confusion"), [[1]], "each pair of classes"),
    ],
)
def test_damage_is_refused_by_name(path, value, message):
    with pytest.raises(Invalid, match=message):
        read_export(edited(document.dumps(random_model(0)), path, value))


@pytest.mark.parametrize("data", [b"", b"[]", b"[" * 5000, pickle.dumps({"format": "secateur"})])
def test_anything_else_is_not_a_model(data):
    with pytest.raises(Invalid, match="not a secateur model"):
        read_export(data)


def random_path(rng, part):
    path = []
    while isinstance(part, dict | list) and part and (not path or rng.random() < 0.9):
        if isinstance(part, list):
            path.append(int(rng.integers(len(part))))
        else:
            # The arrays that kernels follow deserve most of the attempts.
            names = [*part, *["nodes", "splits"] * 6 * ("splits" in part)]
            path.append(names[rng.integers(len(names))])
        part = part[path[-1]]
    return path


@pytest.mark.parametrize("kind", ["random", "blend", "regression", "trained"])
def test_an_edited_document_is_refused_or_works_throughout(kind, tmp_path):
    if kind == "trained":
        request = {"target": "churned", "search": {"max_depth": [1, 2]}}
        model = train(request, ingest(CHURN, tmp_path / "table"))
    else:
        model = random_model(6 if kind == "regression" else 5, 6, blend=kind == "blend")
    stored, rng = document.dumps(model), np.random.default_rng(0)
    values = [
        None,
        True,
        -2,
        -1,
        0,
        0,
        1,
        1,
        2,
        3,
        5,
        0.5,
        1e308,
        -1e308,
        "x",
        "date",
        [],
        {},
        [[]],
    ]
    n_accepted = 0
    for _ in range(250):
        path = random_path(rng, orjson.loads(stored))
        try:
            model = read_export(edited(stored, path, values[rng.integers(len(values))]))
        except Invalid:
            continue
        n_accepted += 1
        orjson.dumps([describe.summary(prune(model, 2)), describe.tree_nodes(model)])
        cells = rng.choice([np.nan, -1, 0, 1], (len(model.columns), 30))
        assert len(Predictor(model).predict(cells, explain=True).items) == 30
        for format in {*RULE_FORMATS, *EXPORT_FORMATS} - {"pmml", "onnx"}:
            assert body(model, format)
    assert 10 < n_accepted < 150
