"""The `joblib` export: an object that looks like a fitted scikit-learn estimator.

Saved files name this module and the class `Estimator`, so neither may move.
"""

import io
from dataclasses import asdict
from datetime import date
from decimal import Decimal
from typing import Any

import joblib
import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from secateur.engine.tree import Floats
from secateur.exports.source import Origin
from secateur.model import document
from secateur.model.predict import Arrays, Predictor
from secateur.model.rules import RuleList
from secateur.tables.column import Column
from secateur.tables.names import Names


class Estimator:
    """Predicts from a pandas or Polars frame, whose columns are found by name.

    It is pickled as its model document alone, which later releases read.
    """

    def __init__(self, stored: bytes) -> None:
        self.document = stored
        self.origin = orjson.loads(stored).get("origin")
        self._predictor = Predictor(model := document.loads(stored))
        self.feature_names_in_ = np.array([column.name for column in model.columns], object)
        self.n_features_in_ = len(model.columns)
        if model.classes:
            self.classes_ = self._predictor.labels

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimator, (self.document,)

    def __repr__(self) -> str:
        return f"<secateur.Estimator {self.origin}>"

    def predict(self, frame: Any) -> NDArray[Any]:
        return self._answers(frame).prediction

    def predict_proba(self, frame: Any) -> Floats:
        """(n_rows, n_classes), in the order of `classes_`."""
        probabilities = self._answers(frame).probabilities
        if probabilities is None:
            raise AttributeError("This model predicts a number, so it has no probabilities.")
        return probabilities

    def apply(self, frame: Any) -> NDArray[Any]:
        """The id of each row's rule."""
        return self._answers(frame).rule

    def _answers(self, frame: Any) -> Arrays:
        if not hasattr(frame, "columns"):
            raise TypeError(f"Pass a pandas or Polars DataFrame, not {type(frame).__name__}.")
        columns = self._predictor.model.columns
        wanted = [column.name for column in columns]
        places: list[Any] = Names(map(str, frame.columns)).require(wanted, "The frame", False)
        values = np.empty((len(columns), len(frame)))
        for column, place, row in zip(columns, places, values, strict=True):
            cells = frame[:, place] if isinstance(frame, pl.DataFrame) else frame.iloc[:, place]
            row[:] = (
                column.encode_series(cells)
                if isinstance(cells, pl.Series)
                else _from_pandas(column, cells)
            )
        return self._predictor.arrays(values)


def _from_pandas(column: Column, cells: Any) -> Floats:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return column.encode_series(pl.Series(cells.to_numpy(), nan_to_null=True))
    # Any other column may mix types, and Polars needs pyarrow to take it: read its distinct values.
    places, distinct = cells.factorize()
    if cells.dtype.kind == "M":
        moments = distinct if distinct.tz is None else distinct.tz_convert(None)
        codes = column.encode_series(pl.Series(moments.to_numpy().astype("datetime64[us]")))
    else:
        plain = (v.isoformat() if isinstance(v, date) else v for v in distinct.tolist())
        codes = np.array([column.encode(float(v) if isinstance(v, Decimal) else v) for v in plain])
    return np.append(codes, np.nan).take(places)  # the place of a missing value is -1


def render(rules: RuleList, origin: Origin) -> bytes:
    file = io.BytesIO()
    joblib.dump(Estimator(document.dumps(rules.model, asdict(origin))), file)
    return file.getvalue()
