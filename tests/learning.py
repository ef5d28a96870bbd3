"""Training without the service: from columns to a Model, or from arrays to a Tree."""

import itertools

import numpy as np
import polars as pl

from secateur.engine.fitting import Rows, grow_all
from secateur.engine.recipe import ALL_ROWS, Examples, Recipe, Variable
from secateur.engine.routing import route
from secateur.engine.runner import Threads
from secateur.model.train import train
from secateur.tables.ingest import ingest

UNPRUNED = {
    "params": {"algorithm": "cart", "pruning": "none", "min_samples_leaf": 1},
    "validation": {"method": "none"},
}
_numbers = itertools.count()


def unpruned(**params):
    return UNPRUNED | {"params": UNPRUNED["params"] | params}


def frame_of(columns):
    return pl.DataFrame(columns, strict=False).fill_nan(None)


def csv_of(**columns):
    return frame_of(columns).write_csv()


def table_of(folder, columns):
    source = folder / f"{next(_numbers)}.parquet"
    frame_of(columns).write_parquet(source)
    return ingest(source, source.with_suffix(""))


def learn(folder, columns, threads=1, **request):
    """A model of the column `y`."""
    return train({"target": "y", **request}, table_of(folder, columns), runner=Threads(threads))


def answers(model, table):
    """Each row's probabilities, or its number."""
    rule, blended, blends = route(model.tree, table.encode(model.columns))
    value = model.tree.value[rule]
    value[blended] = blends
    return value


def examples_of(x, y, n_classes, categories=(), weight=None):
    """`x` is (n_columns, n_rows); `categories` gives the count of each leading category column."""
    sizes = [*categories, *[0] * (len(x) - len(categories))]
    variables = tuple(Variable(i, size) for i, size in enumerate(sizes))
    x, weight = np.ascontiguousarray(x, float), np.ones(len(y)) if weight is None else weight
    return Examples(
        lambda: x, variables, n_classes, y.astype(float), weight, np.full(len(y), -1, np.int8)
    )


def grow(examples, threads=1, **options):
    if not examples.n_classes:
        options["criterion"] = "squared_error"
    rows = Rows(examples, Threads(threads))
    (tree,) = grow_all(rows, [(Recipe(**options), ALL_ROWS)], lambda fraction: None)
    return tree
