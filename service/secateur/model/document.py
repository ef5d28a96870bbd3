"""The stored form of a model: one versioned JSON document. docs/model-format.md describes it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from secateur.engine.tree import NODE, Floats, Tree, ranges
from secateur.errors import Invalid
from secateur.model.checks import check_model, check_shape, require
from secateur.model.model import Evidence, Model, Step
from secateur.tables.column import Column

FORMAT, VERSION = "secateur", 1

# `first_child` and `first_key` follow from the counts, so a document has no pointers to forge.
_NODE_FIELDS = ("n_children", "rows", "impurity")
_SPLIT_FIELDS = (
    *("op", "column", "second", "categorical", "scale"),
    *("n_keys", "other", "missing", "gain"),
)
_STEP_FIELDS = tuple(Step.__annotations__)


def dumps(model: Model, origin: Mapping[str, Any] | None = None) -> bytes:
    """The document of `model`. `origin` says where an export came from, and is not read back."""
    tree, evidence = model.grown, model.evidence
    splits = tree.nodes[~tree.is_leaf]
    keys = ranges(splits["first_key"], splits["n_keys"])
    document = {
        "format": FORMAT,
        "version": VERSION,
        **({"origin": origin} if origin else {}),
        "target": model.target.to_dict(),
        "classes": model.classes,
        "inputs": [column.to_dict() for column in model.inputs],
        "params": model.params,
        "validation": model.validation,
        "weight": model.weight,
        "metrics": model.metrics,
        "notes": model.notes,
        "search": model.search,
        "costs": _flat(model.costs),
        "chosen": model.chosen,
        "steps": {field: [step[field] for step in model.steps] for field in _STEP_FIELDS},  # type: ignore[literal-required]
        "nodes": {
            **{field: _flat(tree.nodes[field]) for field in _NODE_FIELDS},
            "collapse": _flat(model.collapse),
            "stats": _flat(tree.stats),
            "value": _flat(tree.value),
            "held_out": _flat(tree.held_out),
        },
        "splits": {
            **{field: _flat(splits[field]) for field in _SPLIT_FIELDS},
            "keys": _flat(tree.keys[keys]),
            "branches": _flat(tree.branches[keys]),
        },
        "evidence": evidence and {name: _flat(part) for name, part in vars(evidence).items()},
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _flat(array: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if array is None else np.ascontiguousarray(array).reshape(-1)


def loads(data: bytes) -> Model:
    """The model in a document, which is checked in full. Raises Invalid."""
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise _not_a_model(f"It is not JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _not_a_model(f'It lacks "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version != VERSION:
        raise Invalid(
            "unsupported_version",
            f"The model has version {version!r:.40} of the format, and this release reads version "
            f"{VERSION}. Use a release as new as the one that wrote it.",
        )
    top = _Part(document, "")
    classes = tuple(top.get("classes", list))
    n_stats, n_values = (len(classes),) * 2 if classes else (4, 1)
    nodes = top.part("nodes")
    tree = _tree(nodes, top.part("splits"), n_stats, n_values)
    model = Model(
        target=_column(top.get("target", dict), "target"),
        classes=classes,
        inputs=tuple(_column(stored, "inputs") for stored in top.get("inputs", list)),
        params=top.get("params", dict),
        validation=top.get("validation", dict),
        weight=top.get("weight", str | None),
        costs=top.floats("costs", len(classes), len(classes)) if top.has("costs") else None,
        grown=tree,
        collapse=nodes.ints("collapse", len(tree)),
        steps=_steps(top.part("steps")),
        chosen=top.get("chosen", int),
        evidence=_evidence(top.part("evidence"), n_stats, n_values)
        if top.has("evidence")
        else None,
        metrics=top.get("metrics", dict),
        notes=top.get("notes", list),
        search=top.get("search", list | None),
    )
    check_model(model)
    return model


def _not_a_model(reason: str) -> Invalid:
    advice = "Send what GET /v1/models/{ref}/export?format=secateur gave."
    return Invalid("invalid_model", f"This is not a secateur model. {reason} {advice}")


class _Part:
    """An object of the document, whose members are checked as they are taken."""

    def __init__(self, members: dict[str, Any], prefix: str) -> None:
        self.members, self.prefix = members, prefix

    def get(self, name: str, kind: Any) -> Any:
        require(name in self.members, self.prefix + name, "is absent")
        member = self.members[name]
        fits = isinstance(member, kind) and not isinstance(member, bool)
        require(fits, self.prefix + name, "has the wrong type")
        return member

    def has(self, name: str) -> bool:
        return self.get(name, object) is not None

    def part(self, name: str) -> "_Part":
        return _Part(self.get(name, dict), f"{self.prefix}{name}.")

    def floats(self, name: str, *shape: int) -> Floats:
        items = self.get(name, list)
        size = int(np.prod(shape)) if shape else len(items)
        where = self.prefix + name
        require(len(items) == size, where, f"holds {len(items):,} numbers, not {size:,}")
        require(set(map(type, items)) <= {int, float}, where, "must hold only numbers")
        return np.fromiter(items, np.float64, size).reshape(shape or -1)

    def ints(self, name: str, *shape: int) -> NDArray[np.int64]:
        numbers = self.floats(name, *shape)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**31)
        require(whole, self.prefix + name, "must hold whole numbers below 2^31")
        return numbers.astype(np.int64)

    def field(self, name: str, size: int) -> NDArray[Any]:
        return self.ints(name, size) if NODE[name].kind == "i" else self.floats(name, size)


def _column(stored: Any, where: str) -> Column:
    try:
        return Column.from_dict(stored)
    except Invalid as error:
        raise Invalid("invalid_model", f"The model's `{where}` is damaged. {error}") from None


def _tree(stored: _Part, stored_splits: _Part, n_stats: int, n_values: int) -> Tree:
    n_children = stored.ints("n_children")
    check_shape(n_children)
    size, splits = len(n_children), np.flatnonzero(n_children)
    nodes = np.zeros(size, NODE)
    for field in _NODE_FIELDS:
        nodes[field] = stored.field(field, size)
    for field in _SPLIT_FIELDS:
        nodes[field][splits] = stored_splits.field(field, len(splits))
    n_keys = nodes["n_keys"].astype(np.int64)
    require(n_keys >= 0, "splits.n_keys", "must not be negative")
    keys = stored_splits.floats("keys", n_keys.sum())
    nodes["first_child"] = 1 + n_children.cumsum() - n_children
    nodes["first_key"] = n_keys.cumsum() - n_keys
    return Tree(
        nodes,
        keys,
        stored_splits.ints("branches", len(keys)).astype(np.int32),
        stored.floats("stats", size, n_stats),
        stored.floats("value", size, n_values),
        stored.floats("held_out", size, n_stats) if stored.has("held_out") else None,
    )


def _steps(stored: _Part) -> list[Step]:
    size = len(stored.get("leaves", list))
    fields = [stored.ints("leaves").tolist()]
    fields += [stored.floats(field, size).tolist() for field in ("alpha", "train")]
    for field in ("validation", "standard_error"):
        fields.append(losses := stored.get(field, list))
        fits = len(losses) == size and set(map(type, losses)) <= {int, float, type(None)}
        require(fits, f"steps.{field}", "must hold a number or null for each step")
    return [
        Step(leaves=leaves, alpha=alpha, train=train, validation=validation, standard_error=error)
        for leaves, alpha, train, validation, error in zip(*fields, strict=True)
    ]


def _evidence(stored: _Part, n_stats: int, n_values: int) -> Evidence:
    first = stored.ints("first")
    value = stored.floats("value", len(first), n_values)
    stats = stored.floats("stats", len(first), n_stats)
    return Evidence(value, stats, first, stored.ints("last", len(first)))
