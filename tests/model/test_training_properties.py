"""What holds for every combination of options, on seeded random tables."""

import numpy as np
import pytest

from secateur.engine import grower
from secateur.model import document
from secateur.model.evaluate import evaluate
from secateur.model.prune import prune
from secateur.model.train import train
from tests.learning import answers, learn, table_of

SEEDS = range(40)


def random_columns(rng, n, n_classes):
    x = rng.normal(size=(3, n))
    plan, shop = rng.integers(4, size=n), rng.integers(min(n // 4, 300), size=n)
    y = x[0] - x[1] + np.sin(3 * x[2]) + (plan == 1) + (shop % 3 == 0) + rng.normal(size=n) / 2
    x[rng.random(x.shape) < 0.1] = np.nan
    return {
        "a": x[0],
        "b": x[1].round(1),
        "c": x[2],
        "plan": np.array([None, "x", "y", "z"])[plan].tolist(),
        "shop": [f"s{i}" for i in shop],
        "day": np.datetime64("2024-01-01") + rng.integers(700, size=n),
        "y": np.array(list("pqrs"))[np.digitize(y, np.arange(n_classes - 1))] if n_classes else y,
    }


def random_params(rng, n_classes, validated=True):
    def pick(*values):
        return values[rng.integers(len(values))]

    params = {
        "algorithm": pick("auto", "cart", "id3", "c45"),
        "criterion": pick("gini", "entropy", "gain_ratio", "homogeneity")
        if n_classes
        else "squared_error",
        "categorical_split": pick("multiway", "subset", "one_vs_rest"),
        "numeric_split": pick(
            "histogram", "histogram", "exact", "equal_width", "equal_frequency", "kmeans"
        ),
        "missing": pick("learned", "impute", "fractional"),
        "pruning": pick("none", "pessimistic", *["reduced_error", "cost_complexity"] * validated),
        "pruning_loss": pick("errors", "impurity", "probability"),
        "max_depth": pick(3, 6, 9),
        "max_leaves": pick(None, None, 12),
        "min_samples_leaf": pick(1, 5),
    }
    if params["numeric_split"] not in ("histogram", "exact"):
        params |= {"bins": pick(2, 3, 6), "discretize": pick("static", "dynamic")}
    if n_classes:
        params |= pick({}, {}, {"class_weights": "balanced"}, {"costs": {"p": {"q": 4}}})
    return params


def case(seed, n=400, validated=True, classes=(0, 2, 4)):
    rng = np.random.default_rng(seed)
    n_classes = classes[seed % len(classes)]
    return rng, random_columns(rng, n, n_classes), random_params(rng, n_classes, validated)


def assert_same_tree(one, other, **tolerance):
    for field in ("n_children", "op", "column", "second", "scale", "other", "missing"):
        np.testing.assert_array_equal(one.nodes[field], other.nodes[field])
    np.testing.assert_array_equal(one.keys, other.keys)
    np.testing.assert_allclose(one.stats, other.stats, **tolerance)
    np.testing.assert_allclose(one.value, other.value, **tolerance)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_add_up_limits_hold_and_metrics_are_those_of_predict(tmp_path, seed):
    _, columns, params = case(seed)
    table = table_of(tmp_path, columns)
    request = {"target": "y", "params": params, "validation": {"folds": 3}}
    model = document.loads(document.dumps(train(request, table)))
    tree, rows = model.tree, model.tree.nodes["rows"]
    assert rows[0] == pytest.approx(400)
    np.testing.assert_allclose(
        np.bincount(tree.parent[1:], rows[1:], len(tree))[~tree.is_leaf], rows[~tree.is_leaf]
    )
    assert rows.min() >= params["min_samples_leaf"] - 1e-6
    assert tree.depth <= params["max_depth"]
    assert tree.n_leaves <= (params["max_leaves"] or np.inf)
    assert [prune(model, step["leaves"]).tree.n_leaves for step in model.steps[-5:]] == [
        step["leaves"] for step in model.steps[-5:]
    ]
    measured = evaluate(model, table)["metrics"]
    for name in ("accuracy", "log_loss", "auc") if model.classes else ("r2", "mae"):
        assert model.metrics["train"][name] == pytest.approx(measured[name], abs=1e-7)


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_validation_metrics_are_those_of_predict_on_the_validation_table(tmp_path, seed):
    rng, columns, params = case(seed)
    other = table_of(tmp_path, random_columns(rng, 300, (0, 2, 4)[seed % 3]))
    request = {
        "target": "y",
        "params": params,
        "validation": {"method": "dataset", "dataset": "id"},
    }
    model = train(request, table_of(tmp_path, columns), other)
    for one in [model] if params["missing"] == "fractional" else [model, prune(model, 4)]:
        measured = evaluate(one, other)["metrics"]
        for name in ("accuracy", "log_loss") if model.classes else ("r2", "mae"):
            assert one.metrics["validation"][name] == pytest.approx(measured[name], abs=1e-7)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_weight_of_k_equals_k_copies(tmp_path, seed):
    rng, columns, params = case(seed, 120, validated=False)
    params |= {"numeric_split": "exact", "bins": None, "discretize": None}
    request = {"params": params, "validation": {"method": "none"}, "features": list(columns)[:-1]}
    weight = rng.integers(4, size=120)
    copied = {name: np.repeat(column, weight) for name, column in columns.items()}
    copied["plan"] = copied["plan"].tolist()
    weighted = learn(tmp_path, columns | {"w": weight}, weight="w", **request)
    table = table_of(tmp_path, copied)
    plain = train({"target": "y", **request}, table)
    np.testing.assert_allclose(weighted.tree.nodes["rows"], plain.tree.nodes["rows"])
    np.testing.assert_allclose(answers(weighted, table), answers(plain, table), atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_monotonic_models_are_monotonic(tmp_path, seed):
    _, columns, params = case(seed, classes=(0, 2))
    directions = {"c": 1, "b": -1}
    model = learn(
        tmp_path, columns, params=params | {"monotonic": directions}, validation={"folds": 2}
    )
    for name, direction in directions.items():
        swept = {key: np.repeat(column[:40], 30) for key, column in columns.items()}
        swept |= {"plan": swept["plan"].tolist(), name: np.tile(np.linspace(-3, 3, 30), 40)}
        table = table_of(tmp_path, swept)
        for one in (model, prune(model, 10**6), prune(model, 5)):
            assert (direction * np.diff(answers(one, table)[:, -1].reshape(40, 30)) >= -1e-12).all()


@pytest.mark.parametrize("seed", SEEDS[:24])
def test_the_thread_count_never_changes_the_tree(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(grower, "_LEAST_TASK_CELLS", 1)  # so that small tables grow by levels too
    _, columns, params = case(seed, 10_000 if seed % 4 == 0 else 1500)
    validation = {"folds": 2} if seed % 5 == 0 else {"method": "holdout"}
    one, *others = (
        learn(tmp_path, columns, n, params=params, validation=validation) for n in (1, 2, 7)
    )
    for other in others:
        assert_same_tree(one.grown, other.grown, rtol=0)
        assert one.metrics == other.metrics


def test_a_histogram_too_large_for_one_block_gives_the_same_tree(tmp_path, monkeypatch):
    from secateur.engine import source

    _, columns, _ = case(2, 3000)
    request = {
        "params": {"algorithm": "cart", "numeric_split": "histogram"},
        "validation": {"fraction": 0.2},
    }
    whole = learn(tmp_path, columns, **request)
    monkeypatch.setattr(source, "_HISTOGRAM_CELLS", 1500)
    monkeypatch.setattr(grower, "_LEAST_TASK_CELLS", 1)
    for threads in (1, 3):
        assert_same_tree(whole.grown, learn(tmp_path, columns, threads, **request).grown, rtol=0)
