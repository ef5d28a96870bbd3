"""A model's answers to a value matrix, as JSON, as a frame or as arrays."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from secateur.engine.routing import decide, route
from secateur.engine.tree import BLEND, NODE, UNSEEN, Floats, Ints, Tree
from secateur.model.attributes import label_key
from secateur.model.conditions import Branches
from secateur.model.explain import contributions
from secateur.model.model import Label, Model
from secateur.tables.rows import RowReader


class Predictions(NamedTuple):
    items: list[Any]  # for orjson: dicts, and fragments that are already JSON
    unseen: dict[str, int]  # how many rows held an unseen category, for each column that had any


class Arrays(NamedTuple):
    prediction: NDArray[Any]  # labels, as `label_array` types them, or numbers
    probabilities: Floats | None  # (n_rows, n_classes); None in regression
    rule: Ints


class _Memo(dict[int, Any]):
    """A function of a node that is worked out once. A hit runs no Python code."""

    def __init__(self, function: Callable[[int], Any]) -> None:
        self.function = function

    def __missing__(self, node: int) -> Any:
        result = self[node] = self.function(node)
        return result


def label_array(classes: Sequence[Label]) -> NDArray[Any]:
    """The classes as bool, int64 or float64 if all are such, and else as strings (objects)."""
    if all(isinstance(label, bool) for label in classes):
        return np.array(classes, np.bool_)
    if any(isinstance(label, str) for label in classes):
        return np.array(list(map(label_key, classes)), object)
    whole = all(isinstance(label, int) and abs(label) < 2**63 for label in classes)
    return np.array(classes, np.int64 if whole else np.float64)


class Predictor:
    """Answers value matrices over `model.columns`, which `reader` makes from JSON rows."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.reader = RowReader(model.columns)
        self.labels = label_array(model.classes)
        self._tree = tree = model.tree
        self._classes = classes = model.classes
        self._keys = keys = list(map(label_key, classes))
        self._names = [column.name for column in model.columns]
        self._categorical = [i for i, c in enumerate(model.columns) if c.type == "category"]
        self._choice = choice = self._decide(tree.value)

        # These close over parts and not over `self`, so that dropping a predictor frees it at once.
        def answer(node: int) -> dict[str, Any]:
            return _answer(classes, keys, choice[node], tree.value[node].tolist(), node)

        self._answers = _Memo(answer)
        self._fragments = _Memo(lambda node: _fragment(answer(node)))

    def _decide(self, value: Floats) -> Ints:
        """The column of `value` that each of its rows answers with."""
        return decide(value, self.model.costs) if self._classes else np.zeros(len(value), np.int64)

    def predict(self, values: Floats, explain: bool = False) -> Predictions:
        rule, blended, blends = route(self._tree, values)
        nodes = rule.tolist()
        unseen = self._unseen_rows(values)
        items = list(map((self._answers if explain else self._fragments).__getitem__, nodes))
        if not (explain or unseen or len(blended)):
            return Predictions(items, {})

        choice = self._choice[rule]
        if len(blended):
            choice[blended] = self._decide(blends)
            chosen = choice[blended].tolist()
            for row, label, value in zip(blended.tolist(), chosen, blends.tolist(), strict=True):
                items[row] = _answer(self._classes, self._keys, label, value, nodes[row])
        for name, rows in unseen.items():
            for row in rows:
                item = items[row] if isinstance(items[row], dict) else self._answers[nodes[row]]
                items[row] = {**item, "unseen": [*item.get("unseen", ()), name]}
        if explain:
            credits = contributions(self._tree, values, choice).tolist()
            baselines = self._tree.value[0, choice].tolist()
            items = [
                {
                    **item,
                    "conditions": self._conditions[item["rule"]],
                    "baseline": baseline,
                    "contributions": dict(zip(self._names, credit, strict=True)),
                }
                for item, baseline, credit in zip(items, baselines, credits, strict=True)
            ]
        return Predictions(items, {name: len(rows) for name, rows in unseen.items()})

    def _unseen_rows(self, values: Floats) -> dict[str, list[int]]:
        if not self._categorical:
            return {}
        if values.shape[1] == 1:  # one NumPy comparison costs more than this whole search
            row = values.ravel().tolist()
            return {self._names[i]: [0] for i in self._categorical if row[i] == UNSEEN}
        found = ((i, np.flatnonzero(values[i] == UNSEEN)) for i in self._categorical)
        return {self._names[i]: rows.tolist() for i, rows in found if len(rows)}

    def unseen(self, values: Floats) -> dict[str, int]:
        """`Predictions.unseen`, for the callers of `arrays` and `frame`."""
        found = ((i, int(np.count_nonzero(values[i] == UNSEEN))) for i in self._categorical)
        return {self._names[i]: n_rows for i, n_rows in found if n_rows}

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._tree, self.model.columns)

    @cached_property
    def _conditions(self) -> _Memo:
        rule = self._branches.rule
        return _Memo(lambda node: _fragment([c.to_json(not c.is_long) for c in rule(node)]))

    def _route(self, values: Floats) -> tuple[Ints, Ints, Floats, Ints]:
        """Each row's rule and place in a table of values; the table; and each place's choice."""
        rule, blended, blends = route(self._tree, values)
        if not len(blended):
            return rule, rule, self._tree.value, self._choice
        place = rule.copy()
        place[blended] = len(self._tree) + np.arange(len(blended))
        choice = np.concatenate([self._choice, self._decide(blends)])
        return rule, place, np.concatenate([self._tree.value, blends]), choice

    def arrays(self, values: Floats) -> Arrays:
        rule, place, value, choice = self._route(values)
        if not self._classes:
            return Arrays(value[:, 0].take(place), None, rule)
        return Arrays(self.labels.take(choice.take(place)), value.take(place, axis=0), rule)

    def frame(self, values: Floats, explain: bool = False) -> pl.DataFrame:
        """`prediction`, `rule` and `probability_<class>`; explained, the reasons after them."""
        rule, place, value, choices = self._route(values)
        choice = choices.take(place)
        columns: dict[str, Any] = {}
        if self._classes:
            columns["prediction"] = pl.Series(self.labels.tolist()).gather(choice)
        else:
            columns["prediction"] = value[:, 0].take(place)
        columns["rule"] = rule
        for key, probabilities in zip(self._keys, value.T, strict=False):
            columns[f"probability_{key}"] = probabilities.take(place)
        if explain:
            texts = [""] * len(self._tree)
            for node in np.flatnonzero(np.bincount(rule)).tolist():
                texts[node] = " and ".join(c.text for c in self._branches.rule(node))
            columns["conditions"] = pl.Series(texts).gather(rule)
            unseen: list[str | None] = [None] * len(rule)
            for name, rows in self._unseen_rows(values).items():
                for row in rows:
                    unseen[row] = f"{unseen[row]}, {name}" if unseen[row] else name
            columns["unseen"] = pl.Series(unseen, dtype=pl.String)
            columns["baseline"] = self._tree.value[0].take(choice)
            credits = contributions(self._tree, values, choice)
            for name, credit in zip(self._names, credits.T, strict=True):
                columns[f"contribution_{name}"] = credit
        return pl.DataFrame(columns)


def _answer(
    classes: Sequence[Label], keys: list[str], choice: int, value: list[float], rule: int
) -> dict[str, Any]:
    if not classes:
        return {"prediction": value[0], "rule": rule}
    probabilities = dict(zip(keys, value, strict=True))
    return {"prediction": classes[choice], "probabilities": probabilities, "rule": rule}


def _fragment(data: Any) -> orjson.Fragment:
    # The copy drops the spare kilobyte that orjson's buffer keeps.
    return orjson.Fragment(bytes(memoryview(orjson.dumps(data))))


def warm_up() -> None:
    """Compile or load every kernel that predicting and explaining use."""
    nodes = np.zeros(3, NODE)
    nodes["rows"] = 2, 1, 1
    nodes[["first_child", "n_children", "missing"]][0] = 1, 2, BLEND
    tree = Tree(nodes, np.zeros(0), np.zeros(0, np.int32), np.zeros((3, 4)), np.zeros((3, 1)))
    values = np.full((1, 1), np.nan)
    route(tree.select(tree.is_leaf)[0], values)
    contributions(tree, values, np.zeros(1, np.int64))
