"""The Python module, the joblib object, PMML and ONNX, beyond agreeing with predict."""

import io
import pickletools
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import joblib
import numpy as np
import onnx
import pandas as pd
import polars as pl
import pypmml
import pytest

from secateur.engine.tree import BLEND
from secateur.errors import Invalid
from secateur.tables.column import Column
from tests.runners import body, load_module, needs, predict
from tests.trees import build, probe_rows, random_model, split


def stump(column, node, classes=("no", "yes")):
    return build([column], classes, [node, [3, 0], [0, 2]])


@pytest.mark.parametrize("blend", [False, True])
def test_the_module_runs_without_any_package(tmp_path, blend):
    model = random_model(2, blend=blend)
    (row,) = probe_rows(model, 0, 1)
    script = tmp_path / "rules.py"
    script.write_bytes(body(model, "python") + f"print(rule({row!r}))".encode())
    ran = subprocess.run([sys.executable, "-I", "-S", script], capture_output=True, check=True)
    assert int(ran.stdout) == predict(model, [row])[0]["rule"]


def test_a_name_cannot_choose_the_modules_encoding():
    model = build([], ("é", "b"), [[2, 1]], target="coding: utf-7 +AAo-raise")
    assert load_module(body(model, "python")).predict({}) == "é"


def test_the_module_finds_columns_by_the_rule_for_names():
    module = load_module(body(stump(Column("Age", "number"), split(0, [5], missing=1)), "python"))
    assert module.predict({" AGE ": 3, "extra": object()}) == "no"
    for missing in (None, float("nan"), pd.NA, "", "#N/A"):
        assert module.predict({"Age": missing}) == "yes"
    with pytest.raises(KeyError, match="Age"):
        module.predict({"agee": 3})


@pytest.mark.parametrize(
    ("column", "key", "cells", "refused"),
    [
        (Column("x", "number", unit="$"), 1000, ["$1,234.5", "999", " 1e3 ", 1001], "1,5"),
        (Column("x", "number", decimal=","), 1000, ["1.234", "1,234", 1.234], "1.5"),
        (Column("x", "date", date_order="dmy"), "2024-03-31", ["1/4/2024", "04.01.2024"], "1/4"),
    ],
)
def test_the_module_reads_text_as_predict_does_or_raises(column, key, cells, refused):
    model = stump(column, split(0, [column.encode(key)]))
    module, rows = load_module(body(model, "python")), [{"x": cell} for cell in cells]
    expected = [answer["prediction"] for answer in predict(model, rows)]
    assert list(map(module.predict, rows)) == expected
    assert set(expected) == {"no", "yes"}
    with pytest.raises(ValueError, match="Column 'x'"):
        module.predict({"x": refused})


def test_the_module_takes_pythons_own_types():
    at = Column("x", "date")
    module = load_module(body(stump(at, split(0, [at.encode("2024-03-01")])), "python"))
    cells = (date(2024, 3, 1), datetime(2024, 3, 1, 23), pd.Timestamp("2024-03-01 23:00-02:00"))
    assert [module.predict({"x": cell}) for cell in cells] == ["no", "no", "yes"]
    codes = stump(Column("x", "category", ("01067", "2")), split(0, [0, 1], branches=[1, 1]))
    module = load_module(body(codes, "python"))
    cells = (1067, 2.0, Decimal("2.00"), np.int64(2), "1067", 20)
    assert [module.predict({"x": cell}) for cell in cells] == ["yes"] * 4 + ["no"] * 2


def test_the_estimator_takes_typed_frames_of_both_kinds():
    model = random_model(0, leaves=60)
    rows = probe_rows(model, 0)
    expected = predict(model, rows)
    estimator = joblib.load(io.BytesIO(body(model, "joblib")))
    pandas = pd.DataFrame(rows).astype({"plan": "category", "member": "boolean", "age": "Float64"})
    pandas["signup"] = pd.to_datetime(pandas["signup"]).dt.date
    pandas["last seen"] = pd.to_datetime(pandas["last seen"], utc=True).dt.tz_convert("Asia/Tokyo")
    polars = pl.DataFrame(rows).with_columns(pl.col("signup").str.to_date())
    assert estimator.classes_.tolist() == ["no", "yes"]
    for frame in (pandas, polars, polars[:, ::-1].rename(str.upper)):
        assert estimator.predict(frame).tolist() == [answer["prediction"] for answer in expected]
        shares = [list(answer["probabilities"].values()) for answer in expected]
        assert estimator.predict_proba(frame).tolist() == shares
    with pytest.raises(Invalid, match="lacks 'age'"):
        estimator.predict(polars.drop("age"))
    with pytest.raises(TypeError, match="DataFrame"):
        estimator.predict(np.zeros((1, 9)))


def test_the_estimator_is_saved_as_its_document_alone():
    saved = body(stump(Column("x", "number"), split(0, [5], missing=BLEND)), "joblib")
    parts = [part for _, part, _ in pickletools.genops(saved) if isinstance(part, str | bytes)]
    assert parts[:-1] == ["secateur.exports.estimator", "Estimator"]
    assert parts[-1].startswith(b'{"format":"secateur","version":1,')


@pytest.mark.parametrize("leaves", [1, 40])
def test_onnx_is_valid_and_in_doubles(leaves):
    graph = onnx.load_from_string(body(random_model(0, leaves), "onnx"))
    onnx.checker.check_model(graph, full_check=True)
    tensors = [*graph.graph.input, *graph.graph.output]
    assert onnx.TensorProto.FLOAT not in {tensor.type.tensor_type.elem_type for tensor in tensors}


def test_onnx_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(Invalid, match=r"secateur\[onnx\]"):
        body(random_model(0), "onnx")


def test_pmml_knows_codes_that_pandas_has_made_floats():
    needs("java")
    node = split(0, [0, 1], branches=[1, 1], missing=1)
    model = stump(Column("x", "category", ("01067", "2", "5+")), node)
    reader = pypmml.Model.fromString(body(model, "pmml").decode())
    answers = reader.predict(pd.DataFrame({"x": [1067, 2, None, 3]}))
    assert answers["prediction"].tolist() == ["yes", "yes", "yes", "no"]


def test_pmml_refuses_text_that_xml_cannot_hold():
    with pytest.raises(Invalid, match="control character"):
        body(stump(Column("x", "category", ("a\x01", "b")), split(0, [0], branches=[1])), "pmml")
