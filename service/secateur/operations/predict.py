"""Predicting on JSON rows, on files and on stored datasets."""

from pathlib import Path

import orjson
import polars as pl

from secateur.engine.tree import Floats
from secateur.errors import Invalid, TooLarge
from secateur.model.predict import Arrays
from secateur.operations.datasets import Upload, opened, read_options, turn_to_read
from secateur.operations.loaded import Loaded
from secateur.operations.service import Service
from secateur.operations.views import Json
from secateur.tables.scoring import kept_columns, read_for_scoring, write_frame

MAX_JSON_ROWS = 1_000_000


def _values(loaded: Loaded, body: Json, absent: str) -> Floats:
    rows = body["rows"] if "rows" in body else body["data"]
    if len(rows) > MAX_JSON_ROWS:
        detail = f"A JSON request may hold {MAX_JSON_ROWS:,} rows. Send more as a file."
        raise TooLarge("too_many_rows", detail)
    reader = loaded.predictor.reader
    if "rows" in body:
        return reader.records(rows, absent == "missing")
    return reader.compact(body["columns"], rows, absent == "missing")


def predict_rows(
    service: Service, loaded: Loaded, body: Json, absent: str = "error", explain: bool = False
) -> bytes:
    """The JSON answer to a `body` of lists: `rows`, or `columns` and `data`. Never blocks."""
    items, unseen = loaded.predictor.predict(_values(loaded, body, absent), explain)
    service.metrics.count_predictions(loaded.name, loaded.version, len(items), unseen)
    return orjson.dumps({"model": loaded.id, "version": loaded.version, "predictions": items})


def predict_arrays(service: Service, loaded: Loaded, body: Json, absent: str = "error") -> Arrays:
    """Like `predict_rows`, with an array for each part of the answer."""
    values = _values(loaded, body, absent)
    _count(service, loaded, values)
    return loaded.predictor.arrays(values)


def score_file(
    service: Service, loaded: Loaded, source: Upload | str, options: Json, destination: Path
) -> int:
    """Write the answers to an upload, or to the dataset with that id, in the order of its rows.

    `options` holds the `format`, and may hold `keep`, `absent`, `explain` and an upload's options.
    Returns how many cells held a category that training never saw.
    """
    keep, absent_is_missing = options.get("keep", []), options.get("absent") == "missing"
    columns = loaded.model.columns
    if isinstance(source, Upload):
        with turn_to_read(service, source):
            values, kept = read_for_scoring(
                source.path,
                columns,
                keep,
                read_options(options),
                service.limits,
                absent_is_missing,
                (loaded.model.target, *loaded.model.inputs),
            )
    else:
        with opened(service, source) as table:
            values, kept = table.encode(columns, absent_is_missing), kept_columns(table, keep)
    answers = loaded.predictor.frame(values, options.get("explain", False))
    write_frame(_side_by_side(kept, answers), options["format"], destination)
    return _count(service, loaded, values)


def _side_by_side(kept: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    if clash := set(kept.columns) & set(answers.columns):
        raise Invalid(
            "column_clash",
            f"keep: The answer has a column {min(clash)!r} of its own. Leave it out, or rename it "
            "in the file.",
        )
    return kept.hstack(answers) if kept.width else answers


def _count(service: Service, loaded: Loaded, values: Floats) -> int:
    unseen = loaded.predictor.unseen(values)
    service.metrics.count_predictions(loaded.name, loaded.version, values.shape[1], unseen)
    return sum(unseen.values())
