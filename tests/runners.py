"""Runs each export in the engine that it is for, and counts its disagreements with predict.

A runner takes the export's body, the model's columns and JSON rows. It returns a
(prediction, rule, probabilities) for each row, in order.
"""

import io
import math
import os
import shutil
import sqlite3
import types
from contextlib import closing
from datetime import UTC, datetime

import duckdb
import joblib
import numpy as np
import orjson
import pandas as pd
import psycopg
import pytest

from secateur.exports import EXPORT_FORMATS, Origin, render_export, render_rules
from secateur.model.attributes import label_key
from secateur.model.predict import Predictor

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

ORIGIN = Origin("m_4f2a", "churn", 3)
DATABASES = ("sqlite", "duckdb", "postgres")
BLENDING = (*DATABASES, "python", "joblib")
ENGINES = (*BLENDING, "onnx", "pmml")
BLEND_TOLERANCE = 1e-12  # a blend is a sum, whose last digits depend on its order


def needs(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{program} is absent")


def query_for(engine):
    """The format, and its options, that an engine runs."""
    return {"format": "sql", "dialect": engine} if engine in DATABASES else {"format": engine}


def execute(engine, exported, columns, rows, **options):
    return globals()[f"run_{engine}"](exported, columns, rows, **options)


def run(engine, model, rows, **options):
    """The answers of a model's export in one of `ENGINES`."""
    return execute(engine, body(model, **query_for(engine)), model.columns, rows, **options)


def predict(model, rows, explain=False):
    """What the route would answer."""
    predictor = Predictor(model)
    items = predictor.predict(predictor.reader.records(rows), explain).items
    return orjson.loads(orjson.dumps(items))


def disagreements(predictions, answers, tolerance=0.0):
    """The rows whose class or rule differs, or whose numbers differ by more than `tolerance`."""

    def close(a, b):
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)

    wrong = []
    for i, (expected, answer) in enumerate(zip(predictions, answers, strict=True)):
        prediction, rule, probabilities = answer
        if "probabilities" in expected:
            shares = list(expected["probabilities"].values())
            same = prediction == expected["prediction"] and len(shares) == len(probabilities)
            same = same and all(map(close, shares, probabilities))
        else:
            same = close(prediction, expected["prediction"])
        if not same or rule != expected["rule"]:
            wrong.append((i, expected, answer))
    return wrong


def body(model, format, **options):
    render = render_export if format in EXPORT_FORMATS else render_rules
    return render(model, ORIGIN, format, **options).body


def fetch(client, model, format, **query):
    """The reply of the route that serves a format."""
    route = "export" if format in EXPORT_FORMATS else "rules"
    return client.get(f"/v1/models/{model['id']}/{route}", format=format, **query)


def load_module(source):
    module = types.ModuleType("exported")
    exec(compile(source, "exported.py", "exec"), vars(module))
    return module


def run_python(source, columns, rows):
    module = load_module(source)
    shares = getattr(module, "probabilities", lambda row: {})
    return [(module.predict(row), module.rule(row), list(shares(row).values())) for row in rows]


def run_joblib(saved, columns, rows):
    estimator = joblib.load(io.BytesIO(saved))
    frame = pd.DataFrame(rows, index=range(len(rows)))
    shares = estimator.predict_proba(frame) if hasattr(estimator, "classes_") else [()] * len(rows)
    return list(zip(estimator.predict(frame), estimator.apply(frame), shares, strict=True))


def _seconds(text):
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def run_onnx(graph, columns, rows):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    feeds = {inputs[0].name: np.zeros(len(rows), object if "string" in inputs[0].type else float)}
    for tensor, column in zip(inputs, columns, strict=False):
        cells = [row[column.name] for row in rows]
        if column.type == "category":
            feeds[tensor.name] = np.array(
                ["" if c is None else label_key(c) for c in cells], object
            )
        else:
            read = _seconds if column.type == "date" else float
            feeds[tensor.name] = np.array([math.nan if c is None else read(c) for c in cells])
    prediction, *shares, rule = session.run(None, feeds)
    return list(zip(prediction, rule, shares[0] if shares else [()] * len(rows), strict=True))


def run_pmml(document, columns, rows):
    from pypmml import Model  # starts Java

    model = Model.fromString(document.decode())
    names = [column.name for column in columns]
    data = [[row[name] for name in names] for row in rows]
    data = [[label_key(cell) if isinstance(cell, bool) else cell for cell in row] for row in data]
    results = orjson.loads(model.predict(orjson.dumps({"columns": names, "data": data}).decode()))
    return [(row[0], int(row[1]), row[2:]) for row in results["data"]]


def sql_type(column):
    if column.type == "category":
        return "BOOLEAN" if all(isinstance(c, bool) for c in column.categories) else "TEXT"
    if column.type == "date":
        return "TIMESTAMP" if column.has_time else "DATE"
    return "DOUBLE PRECISION"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _table(columns, rows, as_text):
    """The definition of the table `data`, and its cells. As text, a blank stands for a null."""
    fields = [f"{quoted(c.name)} {'TEXT' if as_text else sql_type(c)}" for c in columns]
    cells = [[row[column.name] for column in columns] for row in rows]
    if as_text:
        cells = [["" if cell is None else label_key(cell) for cell in row] for row in cells]
    definition = f"CREATE TEMP TABLE data ({', '.join(['place INTEGER', *fields])})"
    return definition, [[place, *row] for place, row in enumerate(cells)]


def _answers(results, columns):
    assert [row[0] for row in results] == list(range(len(results)))  # the table's order is kept
    return [(p, rule, shares) for p, rule, *shares in (row[1 + len(columns) :] for row in results)]


def run_sqlite(query, columns, rows, as_text=False):
    definition, cells = _table(columns, rows, as_text)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(definition)
        database.executemany(f"INSERT INTO data VALUES (?{', ?' * len(columns)})", cells)
        return _answers(database.execute(query.decode()).fetchall(), columns)


def run_duckdb(query, columns, rows, as_text=False):
    definition, cells = _table(columns, rows, as_text)
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.execute(definition)
        texts = [[cell if cell is None else label_key(cell) for cell in row] for row in cells]
        database.register("sent", pd.DataFrame(texts, dtype=object))
        database.execute("INSERT INTO data SELECT * FROM sent")
        return _answers(database.execute(query.decode()).fetchall(), columns)


def run_postgres(query, columns, rows, as_text=False, *, url):
    definition, cells = _table(columns, rows, as_text)
    # Compiling a long CASE takes PostgreSQL far longer than running it.
    with psycopg.connect(url, options="-c jit=off -c timezone=America/Lima") as database:
        database.execute(definition)
        with database.cursor().copy("COPY data FROM STDIN") as copy:
            for row in cells:
                copy.write_row(row)
        return _answers(database.execute(query.decode()).fetchall(), columns)
