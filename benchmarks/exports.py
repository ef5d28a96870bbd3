"""Whether every export agrees with predict on real tables, and how long each takes to write.

    python -m benchmarks.exports --tables DIR [--rows 2000] [--leaves 1000] [--only NAME ...]

DIR holds the tables and a `tables.json` with each one's file, target and task. Everything goes
through HTTP, against a server that this script starts.

Agreement: each preset that suits a table is trained on all of it. Its exports are then run on up
to `--rows` of the table's own rows (0 for all), and on as many again, at most 2,000, that are
moved onto and beside the thresholds or given nulls, unseen categories and other spellings. SQL
runs on SQLite, DuckDB and PostgreSQL, on typed columns and on columns of text; PMML in pypmml,
and ONNX in onnxruntime. A row disagrees if its class, its rule or any bit of a number differs
(1e-12 is allowed in a blend). PMML and ONNX must refuse a model that blends.

Time: the median of five requests for each format of a seeded random tree of `--leaves` leaves,
with every kind of node.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from secateur.exports import EXPORT_FORMATS, RULE_FORMATS, read_export
from secateur.model.rules import RuleList
from tests import postgres, runners
from tests.live import Server
from tests.trees import probe_rows, random_model

PRESETS = {"classification": ("auto", "cart", "c45", "id3"), "regression": ("auto", "cart")}
PAGE = 1000


def own_rows(server, dataset, most):
    """Whole pages of the table, spread evenly through it."""
    offsets = np.arange(0, dataset["rows"], PAGE)
    if most:
        offsets = offsets[:: -(-len(offsets) * PAGE // most)]
    path = f"/v1/datasets/{dataset['id']}/rows"
    pages = (server.get(path, limit=PAGE, offset=int(at)).expect(200) for at in offsets)
    return [row for page in pages for row in page["rows"]][: most or None]


def disagreements(server, trained, rows, url):
    """The number of rows tried, and how many of them each engine got wrong."""
    model = read_export(runners.fetch(server, trained, "secateur").body)
    rows = [{column.name: row[column.name] for column in model.columns} for row in rows]
    rows += probe_rows(model, 0, min(len(rows), 2000), base=rows)
    expected, blends = server.predict(trained, rows), RuleList(model).blends
    wrong = {}
    for engine in runners.ENGINES:
        reply = runners.fetch(server, trained, **runners.query_for(engine))
        if blends and engine not in runners.BLENDING:
            reply.expect(422, "cannot_export")
            continue
        reply.expect(200)
        variants = {engine: {"url": url} if engine == "postgres" else {}}
        if engine in runners.DATABASES:
            variants[f"{engine} text"] = {**variants[engine], "as_text": True}
        for name, options in variants.items():
            answers = runners.execute(engine, reply.body, model.columns, rows, **options)
            tolerance = runners.BLEND_TOLERANCE * blends
            wrong[name] = len(runners.disagreements(expected, answers, tolerance))
    return len(rows), wrong


def agreement(server, folder, only, most_rows):
    url, tried, total = postgres._start(postgres._programs()), Counter(), Counter()
    print(f"{'table':<20}{'preset':<8}{'leaves':>8}{'rows':>8}  disagreements")
    for table in json.loads((folder / "tables.json").read_text()):
        if only and table["name"] not in only:
            continue
        dataset = server.upload(folder / table["file"])
        rows = own_rows(server, dataset, most_rows)
        for preset in PRESETS[table["task"]]:
            request = {"task": table["task"], "params": {"algorithm": preset}}
            trained = server.train(dataset, table["target"], **request)
            n_rows, wrong = disagreements(server, trained, rows, url)
            tried.update(dict.fromkeys(wrong, n_rows))
            total.update(wrong)
            faults = {engine: count for engine, count in wrong.items() if count}
            line = f"{table['name']:<20}{preset:<8}{trained['leaves']:>8,}{n_rows:>8,}"
            print(f"{line}  {faults or 0}", flush=True)
    print(f"\n{'engine':<16}{'rows':>12}{'disagreements':>15}")
    for engine, n_rows in tried.items():
        print(f"{engine:<16}{n_rows:>12,}{total[engine]:>15,}")
    return total.total()


def timings(server, leaves):
    document = runners.body(random_model(0, leaves), "secateur")
    model = server.post("/v1/models/import", data=document).expect(201)
    print(f"\n{'format':<10}{'ms':>8}{'KB':>10}   ({model['leaves']:,} leaves)")
    for format in (*RULE_FORMATS, *EXPORT_FORMATS):
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            reply = runners.fetch(server, model, format)
            seconds.append(time.perf_counter() - start)
            reply.expect(200)
        print(
            f"{format:<10}{1000 * statistics.median(seconds):>8.0f}{len(reply.body) / 1000:>10,.0f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=Path, help="without it, only the times are measured")
    parser.add_argument("--only", nargs="+", help="these tables alone")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--leaves", type=int, default=1000)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data", web_workers=1) as server,
    ):
        wrong = options.tables and agreement(server, options.tables, options.only, options.rows)
        timings(server, options.leaves)
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
