"""Columns that tell the target so well that they may have been recorded after it."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from secateur.engine.producers import sample_position
from secateur.engine.routing import tested_values
from secateur.engine.tree import NODE, RATIO, SUM, Floats, Ints, Records
from secateur.errors import Note, note
from secateur.model.attributes import Attribute, shown
from secateur.model.model import Model
from secateur.model.outcome import Outcome
from secateur.model.validation import LEAST_ROWS
from secateur.tables.table import Table

Finding = tuple[list[str], str]  # the columns, and what they do

_LEAK = {"classification": 0.88, "regression": 0.97}  # shares of the target's variance
_SAMPLE = 4000
_SUSPECTS = 4
_MOST_ADDENDS, _MOST_NUMBERS_TRIED, _SAMPLE_FOR_SUMS = 5, 32, 500
_NEARLY_ALL, _HARDLY_ANY = 0.9, 0.025


def _explained(tested: Floats, edges: Floats | None, outcome: Floats, n_classes: int) -> float:
    """The share of the variance that the other rows of each row's bin predict."""
    if edges is None:
        bins = np.unique(tested, return_inverse=True)[1]
    else:
        bins = np.where(np.isnan(tested), len(edges) + 1, np.searchsorted(edges, tested))
    sizes = np.bincount(bins)
    if (sizes[bins] == 1).any():  # lone values speak for each other
        bins = np.where(sizes[bins] == 1, len(sizes), bins)
        sizes = np.bincount(bins)
    if n_classes:
        _, cells = np.unique(bins * n_classes + outcome.astype(np.int64), return_inverse=True)
        within = 1 - np.bincount(cells)[cells] / sizes[bins]
        variance = 1 - ((np.bincount(outcome.astype(np.int64)) / len(outcome)) ** 2).sum()
    else:
        means = np.bincount(bins, outcome) / np.maximum(sizes, 1)
        within, variance = (outcome - means[bins]) ** 2, outcome.var()
    left_out = within * (sizes / np.maximum(sizes - 1, 1))[bins] ** (1 if n_classes else 2)
    return float(1 - left_out.mean() / variance) if variance > 0 else 0.0


def _suspects(model: Model) -> Records:
    """The strongest splits' expressions, then simple mixes of their two strongest numbers."""
    splits = model.tree.nodes[~model.tree.is_leaf]
    splits = splits[np.argsort(-splits["gain"], kind="stable")[:_SUSPECTS]]
    used = dict.fromkeys(
        splits[["column", "second"]].tolist()[i][j] for i in range(len(splits)) for j in (0, 1)
    )
    numbers = [column for column in used if model.columns[column].type == "number"][:2]
    mixes = np.zeros(3 if len(numbers) == 2 else 0, NODE)
    if len(mixes):
        mixes["op"], mixes["scale"] = (SUM, SUM, RATIO), (1, -1, 0)
        mixes["column"], mixes["second"] = numbers
    return np.concatenate([splits, mixes], dtype=NODE)


def _cells(table: Table, name: str, rows: Ints) -> Floats:
    return table.map_values()[table.index(name), rows]


def _tested(model: Model, table: Table, rows: Ints, target: Floats) -> Iterator[Finding]:
    """What the tree tests, where one expression explains nearly all of the target."""
    train = model.metrics["train"]
    fit = (model.metrics["validation"] or train)["accuracy"] if model.classes else train["r2"]
    if len(model.tree) == 1 or (fit or 0) < 0.88:
        return
    suspects = _suspects(model)
    values = np.zeros((len(model.columns), len(rows)))
    for i in np.union1d(suspects["column"], suspects["second"]).tolist():
        values[i] = _cells(table, model.columns[i].name, rows)
    for node in suspects:
        attribute, tested = Attribute.of(node, model.columns), tested_values(node, values)
        edges = None
        if not node["categorical"]:
            ordered = np.sort(tested[~np.isnan(tested)])
            own = model.tree.keys[node["first_key"] : node["first_key"] + node["n_keys"]]
            edges = np.union1d(ordered[:: max(len(ordered) // 64, 5)], own)
        share = _explained(tested, edges, target, len(model.classes))
        if share >= _LEAK[model.task]:
            yield (
                [column.name for column in attribute.columns],
                f"{attribute.name!r} alone nearly determines {model.target.name!r} "
                f"({share:.0%} of its variance).",
            )


def _filled(model: Model, table: Table, rows: Ints, target: Floats) -> Iterator[Finding]:
    """Columns that are filled for one of two classes, however rare, and hardly for the other."""
    sizes, about = np.array([(target == 0).sum(), (target == 1).sum()]), table.describe()
    if len(model.classes) != 2 or sizes.min() < 5:
        return
    for name in (c.name for c in model.inputs if about[table.index(c.name)]["missing"]):
        filled = ~np.isnan(_cells(table, name, rows))
        shares = np.bincount(target[filled].astype(np.int64), minlength=2) / sizes
        if shares.max() >= _NEARLY_ALL and shares.min() <= _HARDLY_ANY:
            yield (
                [name],
                f"{name!r} is filled for {shares.max():.0%} of the rows where "
                f"{model.target.name!r} is {shown(model.classes[shares.argmax()])}, "
                f"and {shares.min():.0%} of the others.",
            )


def _addends(model: Model, table: Table, rows: Ints, target: Floats) -> Iterator[Finding]:
    """A few numbers that add up to the target, which a tree follows poorly when they are skewed."""
    step = -(-len(rows) // _SAMPLE_FOR_SUMS)
    rows, target = rows[::step], target[::step]
    numbers = [c.name for c in (*model.columns, *model.inputs) if c.type == "number"]
    names = list(dict.fromkeys(numbers))[: min(_MOST_NUMBERS_TRIED, len(rows) // 3)]
    if model.classes or not names or len(np.unique(target)) < 3:
        return
    values = np.array([*(_cells(table, name, rows) for name in names), target])
    values = np.nan_to_num(values)
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.maximum(values.std(axis=1, keepdims=True), 1e-9)
    factors = np.linalg.lstsq(values[:-1].T, values[-1], rcond=1e-9)[0]
    error = float((values[-1] - factors @ values[:-1]).std())
    found = [name for name, f in zip(names, factors, strict=True) if abs(f) > max(error, 1e-7)]
    if error < 0.01 and 0 < len(found) <= _MOST_ADDENDS:
        what = "a weighted sum of" if found[1:] else "a linear function of"
        yield found, f"{model.target.name!r} is {what} {' and '.join(map(repr, found))}."


def leaks(model: Model, table: Table, outcome: Outcome) -> list[Note]:
    rows = np.flatnonzero(outcome.weight)
    if len(rows) < LEAST_ROWS:
        return []
    n = min(len(rows), _SAMPLE)
    rows = rows[sample_position(np.arange(n), n, len(rows))]
    searches = (
        find(model, table, rows, outcome.values[rows]) for find in (_addends, _filled, _tested)
    )
    notes: list[Note] = []
    named: set[str] = set()
    for names, finding in chain.from_iterable(searches):
        if named.isdisjoint(names):
            named.update(names)
            message = (
                f"{finding} If {' or '.join(map(repr, sorted(names)))} is known only after the "
                "outcome, that is a leak: list it in `ignore`."
            )
            notes.append(note("possible_leak", message, names[0]))
    return notes
