"""Seeded random models, built without training, that use every kind of node; and rows to try."""

import math
from datetime import date

import numpy as np

from secateur.engine.tree import (
    BLEND,
    COLUMN,
    DAY,
    HOUR,
    MONTH,
    NODE,
    OTHERWISE,
    PAIR,
    RATIO,
    SUM,
    WEEKDAY,
    YEAR,
    Tree,
)
from secateur.model.metrics import score
from secateur.model.model import Model
from secateur.tables.column import Column

AWKWARD = (
    " --> ]]> */ '''",
    "$1 %s {x} ?",
    "<b>&amp;</b>",
    "=1+1",
    "Baker's, Inc",
    'a "b" `c` [d]',
    "a|b",
    "back\\slash\nnewline",
    "ends\\",
    "missing",
    "x'); DROP TABLE t; --",
    "École",
    "東京",
)
COLUMNS = (
    Column("age", "number"),
    Column('order "id"', "number"),
    Column("class", "number"),
    Column("plan", "category", ("basic", "Pro", "team", "trial")),
    Column("Région */ <i>'x'\n--", "category", tuple(text.strip() for text in AWKWARD)),
    Column("gene", "category", ("AA", "Aa", "aa"), case_sensitive=True),
    Column("member", "category", (False, True)),
    Column("signup", "date"),
    Column("last seen", "date", has_time=True),
)
CLASSES = (
    ("no", "yes"),
    (),
    ("=cmd|' /C calc'!A0", 'it\'s "b"\\\n', "<ç>"),
    (0, 1, 2, 5),
    (False, True),
)
_DAY = 86400
_START = (date(2019, 1, 1) - date(1970, 1, 1)).days * _DAY
_SPAN_DAYS = 2200
_PART_RANGES = {YEAR: (2019, 2025), MONTH: (1, 12), DAY: (1, 31), WEEKDAY: (1, 7), HOUR: (0, 23)}


def split(column, keys=(), *, op=COLUMN, second=None, scale=0.0, branches=None, **routes):
    """One node for `build`. With `branches` it is categorical."""
    n_children = 2 if branches is not None else max(2, len(keys) + 1)
    return {
        **{"op": op, "column": column, "second": column if second is None else second},
        **{"scale": scale, "categorical": branches is not None, "n_keys": len(keys)},
        **{"keys": list(keys), "branches": [0] * len(keys) if branches is None else branches},
        **{"n_children": n_children, "other": 0, "missing": 0, **routes},
    }


def build(columns, classes, specs, costs=None, held_out=False, target="outcome"):
    """A model from nodes in breadth-first order: a `split`, or a leaf's `Tree.stats`."""
    nodes = np.zeros(len(specs), NODE)
    stats = np.zeros((len(specs), len(classes) or 4))
    keys, branches = [], []
    for i, spec in enumerate(specs):
        nodes["first_key"][i] = len(keys)
        if isinstance(spec, dict):
            keys += spec["keys"]
            branches += spec["branches"]
            for field in spec.keys() - {"keys", "branches"}:
                nodes[field][i] = spec[field]
        else:
            stats[i] = spec
    nodes["first_child"] = 1 + nodes["n_children"].cumsum() - nodes["n_children"]
    for i in np.flatnonzero(nodes["n_children"])[::-1]:
        below = stats[nodes["first_child"][i] :][: nodes["n_children"][i]]
        if classes:
            stats[i] = below.sum(axis=0)
        else:
            mean = np.average(below[:, 1], weights=below[:, 0])
            variance = np.average(below[:, 2] + (below[:, 1] - mean) ** 2, weights=below[:, 0])
            stats[i] = below[:, 0].sum(), mean, variance, variance**0.5
    nodes["rows"] = stats.sum(axis=1) if classes else stats[:, 0]
    nodes["gain"] = nodes["rows"] * (nodes["n_children"] > 0)
    value = stats / nodes["rows"][:, None] if classes else stats[:, 1:2].copy()
    arrays = np.array(keys, float), np.array(branches, np.int32), stats, value
    tree = Tree(nodes, *arrays, stats.copy() if held_out else None)
    named = bool(classes) and isinstance(classes[0], str | bool)
    sizes = dict.fromkeys([tree.n_leaves, 1])
    metrics = score(value[tree.is_leaf], stats[tree.is_leaf], classes, costs)
    return Model(
        target=Column(target, "category", classes) if named else Column(target, "number"),
        classes=classes,
        inputs=tuple(columns),
        params={"algorithm": "auto", "costs": None},
        validation={"method": "none"},
        weight=None,
        costs=costs,
        grown=tree,
        collapse=(~tree.is_leaf).astype(np.int64),
        steps=[
            {"leaves": n, "alpha": 0.0, "train": 0.0, "validation": None, "standard_error": None}
            for n in sizes
        ],
        chosen=0,
        evidence=None,
        metrics={"train": metrics, "validation": None, "baseline": metrics},
        notes=[],
        search=None,
    )


def random_model(seed, leaves=30, blend=False, classes=None, columns=COLUMNS):
    """A model of at least `leaves` leaves. Seeds take the kinds of `CLASSES` in turn."""
    rng = np.random.default_rng(seed)
    classes = CLASSES[seed % len(CLASSES)] if classes is None else classes
    specs, n_open, n_leaves = [], 1, 1
    while n_open:
        n_open -= 1
        if n_leaves < leaves and (not n_open or rng.random() < 0.7):
            specs.append(_random_split(rng, columns, blend))
            n_open += specs[-1]["n_children"]
            n_leaves += specs[-1]["n_children"] - 1
        elif classes:
            specs.append(rng.multinomial(rng.integers(1, 40), rng.dirichlet([1] * len(classes))))
        else:
            specs.append([rng.integers(1, 40), rng.normal(0, 100), rng.random(), rng.random()])
    costs = None
    if classes and seed % 3 == 2:
        costs = rng.random((len(classes),) * 2) * (1 - np.eye(len(classes)))
        costs /= costs.max()
    return build(columns, classes, specs, costs, held_out=seed % 2 == 1)


def _random_split(rng, columns, blend):
    a = int(rng.integers(len(columns)))
    column = columns[a]
    alike = [i for i, other in enumerate(columns) if other.type == column.type and i != a]
    built = {"second": int(rng.choice(alike))} if alike and rng.random() < 0.35 else {}
    if column.type == "category":
        spec = _category_split(rng, columns, a, built)
    else:
        spec = _threshold_split(rng, column, a, built)
    luck = rng.random()
    if not spec["keys"]:
        spec["missing"] = 1 - spec["other"]
    elif blend and luck < 0.8:
        spec["missing"] = BLEND
    elif luck < 0.1:
        spec["missing"], spec["n_children"] = spec["n_children"], spec["n_children"] + 1
    else:
        spec["missing"] = OTHERWISE if luck < 0.2 else rng.integers(spec["n_children"])
    return spec


def _category_split(rng, columns, a, built):
    size = len(columns[a].categories)
    if built:
        built |= {"op": PAIR, "scale": len(columns[built["second"]].categories)}
        size *= built["scale"]
    if rng.random() < 0.3:
        keys = np.sort(rng.choice(size, rng.integers(2, min(size, 5) + 1), replace=False)).tolist()
        ways = list(range(len(keys)))
        return split(a, keys, branches=ways, n_children=len(keys), other=OTHERWISE, **built)
    keys = np.sort(rng.choice(size, rng.integers(size // 2 + 1), replace=False)).tolist()
    other = int(rng.integers(2))
    return split(a, keys, branches=[1 - other] * len(keys), other=other, **built)


def _threshold_split(rng, column, a, built):
    n_keys = rng.choice([0, 1, 1, 1, 1, 1, 1, 1, 2, 3])
    if column.type == "number":
        if built:
            op = rng.choice([SUM, RATIO])
            built |= {"op": op, "scale": rng.choice([1, -1, 2.5, -0.35]) if op == SUM else 0}
        keys = [round(rng.normal(0, 3), rng.choice([0, 1, 2, 17])) for _ in range(n_keys)]
    elif built:
        built = {"op": rng.choice(list(_PART_RANGES)[: 4 + column.has_time])}
        keys = rng.integers(*_PART_RANGES[built["op"]], n_keys) + rng.choice([0, 0.5])
    else:
        keys = _START + _DAY * rng.integers(_SPAN_DAYS, size=n_keys)
        keys += rng.integers(_DAY, size=n_keys) * column.has_time
    return split(a, sorted(set(map(float, keys))), other=int(rng.integers(2)), **built)


def probe_rows(model, seed, n_rows=300, base=None):
    """JSON rows on and beside the thresholds, with nulls, unseen categories and other spellings.

    With `base`, a list of real rows, each is one of those with a few cells changed.
    """
    rng = np.random.default_rng(seed)
    tree, columns = model.tree, model.columns
    splits = np.flatnonzero(tree.nodes["n_keys"] * (1 - tree.nodes["categorical"]))
    rows = []
    for _ in range(n_rows):
        row = {column.name: _random_cell(rng, column) for column in columns}
        if base:
            real = base[rng.integers(len(base))]
            row = {name: real[name] if rng.random() < 0.8 else cell for name, cell in row.items()}
        for node in rng.choice(splits, 2) if len(splits) else ():
            key = float(rng.choice(tree.keys[tree.key_range(node)]))
            _put_beside(row, tree.nodes[node], key, columns, int(rng.integers(-1, 2)))
        rows.append(row)
    return rows


def _random_cell(rng, column):
    luck = rng.random()
    if luck < 0.12:
        return None
    if column.type == "number":
        return 0.0 if luck < 0.2 else round(rng.normal(0, 4), int(rng.choice([0, 1, 17])))
    if column.type == "date":
        seconds = _START + int(rng.integers(_SPAN_DAYS * _DAY))
        return column.decode(seconds if column.has_time else seconds - seconds % _DAY)
    code = int(rng.integers(len(column.categories)))
    if isinstance(column.categories[code], bool):
        return column.categories[code]
    spellings = column.spellings(code)
    text = spellings[rng.integers(len(spellings))]
    if luck < 0.22:
        return str(rng.choice(["never seen", "a", "b|basic", text + "x", "  "]))
    return f" {text.encode().swapcase().decode()}  " if luck < 0.35 else text


def _put_beside(row, node, key, columns, side):
    a, b = columns[node["column"]], columns[node["second"]]
    if a.type == "date":
        if node["op"] == COLUMN:
            step = 1 if a.has_time else _DAY
            row[a.name] = a.decode((key // step + side) * step)
        return
    if node["op"] != COLUMN:
        if not isinstance(row[b.name], int | float):
            return
        key = key * row[b.name] if node["op"] == RATIO else key - node["scale"] * row[b.name]
    row[a.name] = math.nextafter(key, side * math.inf) if side else float(key)


def chain(n_values):
    """The tree of x mod 2 for x below `n_values`, which peels off one value at each level."""
    specs = []
    for x in range(n_values - 1):
        specs += [split(0, [x + 0.5]), [1 - x % 2, x % 2]]
    return build([Column("x", "number")], (0, 1), [*specs, [n_values % 2, 1 - n_values % 2]])
