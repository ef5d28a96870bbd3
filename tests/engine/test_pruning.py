"""Growth and pruning against scikit-learn, exhaustive search and worked figures."""

from itertools import product

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from secateur.engine.losses import pessimistic_losses
from secateur.engine.pruning import best_of_size, prune_upward
from secateur.engine.recipe import Recipe
from secateur.engine.routing import route
from secateur.model.candidates import candidates
from secateur.model.train import train
from tests.learning import examples_of, grow, learn, table_of, unpruned

CRITERIA = ["gini", "entropy", "squared_error"]
# With weights, rounding errors lead scikit-learn to split pure nodes.
IMPURE_ONLY = {"min_impurity_decrease": 1e-14, "random_state": 0}


def untied(seed, criterion, n=400):
    """Float32 values, which scikit-learn keeps apart, and weights that leave no ties."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(4, n)).astype(np.float32).astype(float)
    y = x[0] + x[1] * x[2] + rng.normal(size=n)
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    return (
        x,
        y if criterion == "squared_error" else np.digitize(y, [-1, 1]),
        rng.uniform(1, 2, n),
        kind,
    )


def partition(leaves):
    return {frozenset(np.flatnonzero(leaves == leaf).tolist()) for leaf in set(leaves)}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("criterion", CRITERIA)
def test_rows_are_partitioned_as_by_scikit_learn(criterion, seed):
    x, y, weight, kind = untied(seed, criterion)
    theirs = kind(criterion=criterion, **IMPURE_ONLY).fit(x.T, y, weight)
    examples = examples_of(x, y, 0 if criterion == "squared_error" else 3, weight=weight)
    ours = grow(examples, criterion=criterion, numeric_split="exact")
    assert partition(route(ours, x)[0]) == partition(theirs.apply(x.T))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_pruning_path_is_scikit_learns(tmp_path, criterion):
    x, y, weight, kind = untied(9, criterion, 200)
    path = kind(criterion=criterion, **IMPURE_ONLY).cost_complexity_pruning_path(x.T, y, weight)
    columns = {"y": y, "w": weight} | {f"x{i}": column for i, column in enumerate(x)}
    request = unpruned(criterion=criterion, min_samples_split=0)
    steps = learn(tmp_path, columns, weight="w", **request).steps
    np.testing.assert_allclose([s["alpha"] for s in steps], path.ccp_alphas, rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose([s["train"] for s in steps], path.impurities, rtol=1e-6, atol=1e-12)

    alpha = path.ccp_alphas[-12:-10].mean()
    request["params"] |= {"pruning": "cost_complexity", "ccp_alpha": alpha}
    theirs = kind(criterion=criterion, ccp_alpha=alpha, **IMPURE_ONLY).fit(x.T, y, weight)
    assert learn(tmp_path, columns, weight="w", **request).tree.n_leaves == theirs.get_n_leaves()


def subtrees(tree, node=0):
    """The leaves of every subtree."""
    below = [subtrees(tree, child) for child in tree.children(node)]
    return [[node]] + [
        [leaf for part in parts for leaf in part] for parts in product(*below) if below
    ]


def small_tree(seed):
    rng = np.random.default_rng(seed)
    x = np.array([rng.integers(3, size=200), rng.normal(size=200), rng.normal(size=200)])
    y = np.sin(x[1] * 3) * x[0] + rng.normal(size=200)
    return grow(
        examples_of(x, y, 0, [3]), max_depth=4, categorical_split="multiway", min_samples_leaf=12
    )


def leaves_of(tree, is_leaf):
    return (kept := tree.select(is_leaf)[1])[is_leaf[kept]]


@pytest.mark.parametrize("seed", range(5))
def test_max_leaves_keeps_the_best_subtree_of_that_size(seed):
    tree = small_tree(seed)
    loss, every = tree.nodes["rows"] * tree.nodes["impurity"], subtrees(tree)
    for size in range(1, tree.n_leaves + 1):
        leaves = leaves_of(tree, best_of_size(tree, loss, tree.is_leaf, size))
        assert len(leaves) <= size
        assert loss[leaves].sum() == pytest.approx(
            min(loss[s].sum() for s in every if len(s) <= size)
        )


@pytest.mark.parametrize("size", [150, 333, 500])
def test_max_leaves_on_a_large_tree_needs_only_the_steps_near_that_size(size, monkeypatch):
    rng = np.random.default_rng(size)
    x = rng.normal(size=(3, 800))
    tree = grow(examples_of(x, x[0] + rng.normal(size=800), 0), numeric_split="exact")
    loss = tree.nodes["rows"] * (100 - tree.value[:, 0] ** 2)  # the squared error, plus a constant
    searched_whole = leaves_of(tree, best_of_size(tree, loss, tree.is_leaf, size))
    monkeypatch.setattr("secateur.engine.pruning._SEARCHED_LEAVES", 60)
    leaves = leaves_of(tree, best_of_size(tree, loss, tree.is_leaf, size))
    assert len(leaves) == size
    assert loss[leaves].sum() == pytest.approx(loss[searched_whole].sum(), rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_pruning_upward_finds_the_smallest_subtree_of_least_loss(seed):
    tree = small_tree(seed)
    loss = np.rint(tree.nodes["rows"] * np.random.default_rng(seed).uniform(0.1, 0.2, len(tree)))
    loss[:3] *= 2
    leaves = leaves_of(tree, prune_upward(tree, loss)[0])
    assert (loss[leaves].sum(), len(leaves)) == min((loss[s].sum(), len(s)) for s in subtrees(tree))


def test_the_pessimistic_estimate_gives_quinlans_figures():
    """C4.5: Programs for Machine Learning, chapter 4: 6, 9 and 1 rows with no error."""
    stats = np.array([[6.0, 0], [9, 0], [1, 0]])
    rates = pessimistic_losses(None, stats, Recipe(confidence=0.25)) / stats.sum(axis=1)
    assert rates == pytest.approx([0.206, 0.143, 0.750], abs=5e-4)


def noisy_columns(seed, n=1500):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, n))
    y = np.where(x[0] + x[1] * (x[2] > 0) + rng.normal(size=n) > 0, "a", "b")
    return {"y": y} | {f"x{i}": column.round(1) for i, column in enumerate(x)}


def test_subtree_raising_lowers_the_estimate_and_keeps_every_row(tmp_path):
    def estimate(raising):
        params = {"algorithm": "c45", "subtree_raising": raising, "numeric_penalty": False}
        tree = learn(tmp_path, noisy_columns(0), params=params, validation={"method": "none"}).tree
        assert tree.stats[tree.is_leaf].sum() == 1500
        return pessimistic_losses(tree, tree.stats, Recipe())[tree.is_leaf].sum()

    assert estimate(True) < estimate(False)


@pytest.mark.parametrize("seed", range(4))
def test_raised_subtrees_count_the_shares_of_rows_that_reach_them(tmp_path, seed):
    columns, rng = noisy_columns(seed, 600), np.random.default_rng(seed)
    for name in list(columns)[1:]:
        columns[name][rng.random(600) < 0.2] = np.nan
    table = table_of(tmp_path, columns | {"w": rng.integers(1, 5, 600)})
    request = {"target": "y", "weight": "w", "params": {"algorithm": "c45"}}
    model = train(request | {"validation": {"method": "none"}}, table)
    for node in np.flatnonzero(~model.tree.is_leaf).tolist():
        found = candidates(model, request, table, node)
        (split,) = (entry for entry in found["candidates"] if entry["chosen"])
        rows = split["missing_rows"] + sum(branch["rows"] for branch in split["branches"])
        assert rows == pytest.approx(found["rows"])


@pytest.mark.parametrize("standard_errors", [0, 1, 3])
def test_the_standard_error_rule_takes_the_smallest_tree_within_reach(tmp_path, standard_errors):
    params = {"algorithm": "cart", "standard_errors": standard_errors}
    model = learn(tmp_path, noisy_columns(1), params=params)
    best = min(model.steps, key=lambda step: step["validation"])
    error = best["validation"]
    assert best["standard_error"] == pytest.approx(np.sqrt(error * (1 - error) / 1500))
    limit = error + standard_errors * best["standard_error"] + 1e-12
    assert model.tree.n_leaves == min(s["leaves"] for s in model.steps if s["validation"] <= limit)
    assert model.metrics["validation"]["accuracy"] == pytest.approx(
        1 - model.steps[model.chosen]["validation"]
    )
