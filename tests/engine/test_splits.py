"""The root's split against a plain search over every possibility."""

from itertools import combinations, pairwise, product

import numba
import numpy as np
import pytest

from secateur.engine.layout import new_work
from secateur.engine.routing import route
from secateur.engine.sorting import sort_entries
from tests.learning import examples_of, grow

TASKS = [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4), ("squared_error", 0)]


def total_impurity(criterion, y, weight):
    if criterion == "squared_error":
        return (weight * (y - np.average(y, weights=weight)) ** 2).sum()
    shares = np.array([weight[y == label].sum() for label in set(y)]) / weight.sum()
    return weight.sum() * (
        1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
    )


def best_gain(criterion, y, weight, lefts, min_leaf=1):
    after = (
        sum(total_impurity(criterion, y[side], weight[side]) for side in (left, ~left))
        for left in lefts
        if min(weight[left].sum(), weight[~left].sum()) >= min_leaf
    )
    return total_impurity(criterion, y, weight) - min(after)


def every_cut(x):
    for column in x:
        for value, missing_left in product(np.unique(column[~np.isnan(column)]), (False, True)):
            yield (column <= value) | (np.isnan(column) & missing_left)


def subsets(column, largest):
    column = np.nan_to_num(column, nan=-1)
    for size in range(1, largest + 1):
        for subset in combinations(np.unique(column), size):
            yield np.isin(column, subset)


def outcome(rng, signal, n_classes):
    noisy = np.nan_to_num(signal) + rng.normal(size=len(signal))
    return np.floor(noisy) % n_classes if n_classes else noisy


def with_gaps(rng, x):
    return np.where(rng.random(x.shape) < 0.15, np.nan, x)


@pytest.mark.parametrize("numeric_split", ["histogram", "exact"])
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_the_best_cut_and_route_for_missing_values(criterion, n_classes, numeric_split):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        n, min_leaf = rng.choice([15, 150]), rng.choice([1, 6])
        x = with_gaps(rng, rng.normal(size=(3, n)).round(1))
        y, weight = outcome(rng, x[1], n_classes), rng.integers(1, 4, n).astype(float)
        options = {
            "criterion": criterion,
            "numeric_split": numeric_split,
            "min_samples_leaf": min_leaf,
        }
        tree = grow(examples_of(x, y, n_classes, weight=weight), max_depth=1, **options)
        expected = best_gain(criterion, y, weight, every_cut(x), min_leaf)
        assert tree.nodes["gain"][0] == pytest.approx(expected)
        left = route(tree, x)[0] == 1
        assert best_gain(criterion, y, weight, [left]) == pytest.approx(expected)


@pytest.mark.parametrize(("grouping", "largest"), [("subset", 4), ("one_vs_rest", 1)])
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_the_best_group_of_categories(criterion, n_classes, grouping, largest):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = with_gaps(rng, rng.integers(7, size=(1, 120)))
        y, weight = outcome(rng, np.sin(x[0] * 5), n_classes), np.ones(120)
        tree = grow(
            examples_of(x, y, n_classes, [7]),
            max_depth=1,
            criterion=criterion,
            categorical_split=grouping,
        )
        assert tree.nodes["gain"][0] == pytest.approx(
            best_gain(criterion, y, weight, subsets(x[0], largest))
        )


def test_thousands_of_categories_and_many_classes_fall_into_their_two_families():
    rng = np.random.default_rng(0)
    family, x = rng.integers(2, size=3000), rng.integers(3000, size=(1, 30_000))
    y = family[x[0]] * 3 + rng.integers(3, size=30_000)
    tree = grow(examples_of(x, y, 6, [3000]), max_depth=1, criterion="entropy")
    assert tree.nodes["gain"][0] / 30_000 == pytest.approx(1, abs=0.002)


def test_a_histogram_settles_the_cut_among_the_raw_values():
    x = np.random.default_rng(0).lognormal(size=(2, 50_000))
    tree = grow(examples_of(x, x[1] > 1.2345, 2))
    assert tree.n_leaves == 2
    assert x[1][x[1] <= 1.2345].max() <= tree.keys[0] < x[1][x[1] > 1.2345].min()


def test_a_rare_value_that_the_sample_misses_still_gets_its_bin():
    x = np.arange(100_000.0)[None] % 200
    x[0, 12_345] = 77.5
    y = (x[0] == 77.5) * 1e6 + x[0] % 2
    assert grow(examples_of(x, y, 0), max_depth=2).value.max() == y.max()


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [
        (2, 3, 2.5),
        (1.9, 3.0, 2.4),
        (0.001, 0.003, 0.002),
        (2e-9, 6e-9, 4e-9),
        (20000000, 20000001, 20000000.5),
        (-3, 5, 0),
        (130, 270, 200),
        (1, np.nextafter(1, 2), 1),
        (-1.7e308, 1.7e308, 0),
        (0, 5e-324, 0),
    ],
)
def test_a_threshold_is_the_shortest_decimal_in_the_middle_of_the_gap(below, above, threshold):
    tree = grow(examples_of(np.array([[below, above]]), np.arange(2), 2))
    assert tree.keys.tolist() == [threshold]


def test_values_of_every_magnitude_are_sorted():
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], 3000) * 10.0 ** rng.uniform(-320, 308, 3000)
    y = x.argsort().argsort() // 100 % 2
    tree = grow(examples_of(x[None], y, 2), numeric_split="exact")
    assert tree.n_leaves == 30


@pytest.mark.parametrize("scale", [5e-324, 1e-310, 1e-300, 1.0, 1e304])
@pytest.mark.parametrize("n", [0, 1, 3, 64, 65, 5000])
def test_the_sort_is_numpys_stable_one(n, scale):
    values = np.random.default_rng(n).standard_cauchy(n).clip(-9000, 9000).round() * scale
    work = new_work(np.ones(1), n)
    work.entries["value"][:n], work.entries["target"][:n] = values, np.arange(n)
    sort(work.entries, n, work.spare, work.counts)
    assert work.entries["target"][:n].tolist() == values.argsort(kind="stable").tolist()


@numba.njit
def sort(entries, n, spare, counts):
    sort_entries(entries, np.int64(0), n, spare, counts)


def interval_cuts(x, method, bins):
    tree = grow(
        examples_of(x[None], x, 0),
        max_depth=1,
        numeric_split=method,
        bins=bins,
        discretize="dynamic",
    )
    return tree.keys.tolist()


def test_intervals_of_equal_width_and_frequency():
    x = np.array([0, 1, 2, 3, 4, 5, 13, 14, 30.0])
    assert interval_cuts(x, "equal_width", 3) == [10, 20]
    assert interval_cuts(x, "equal_frequency", 3) == [2.5, 10]


@pytest.mark.parametrize("seed", range(8))
def test_kmeans_finds_the_optimal_clusters(seed):
    x = np.sort(np.random.default_rng(seed).lognormal(size=16))

    def scatter(borders):
        return sum(x[a:b].var() * (b - a) for a, b in pairwise([0, *borders, len(x)]))

    found = np.searchsorted(x, interval_cuts(x, "kmeans", 4))
    assert scatter(found) == pytest.approx(min(map(scatter, combinations(range(1, 16), 3))))


@pytest.mark.parametrize(("discretize", "splits_again"), [("static", False), ("dynamic", True)])
def test_static_intervals_are_fixed_once(discretize, splits_again):
    x = np.arange(100.0)[None]
    tree = grow(examples_of(x, x[0], 0), numeric_split="equal_width", bins=4, discretize=discretize)
    assert (tree.depth > 1) == splits_again


def test_homogeneity_counts_pure_rows_and_falls_back_on_entropy():
    y = np.array([0] * 8 + [1] * 8)
    informative = np.array([0] * 7 + [1] + [0] + [1] * 7)
    one_pure_row, useless = np.arange(16) == 0, np.arange(16) % 2

    def first_column(*x, criterion):
        return grow(examples_of(np.array(x), y, 2, [2, 2]), criterion=criterion).nodes["column"][0]

    assert first_column(informative, one_pure_row, criterion="entropy") == 0
    assert first_column(informative, one_pure_row, criterion="homogeneity") == 1
    assert first_column(useless, informative, criterion="homogeneity") == 1


def test_imputing_equals_filling_in_the_mean_and_the_commonest_category():
    rng = np.random.default_rng(3)
    x = with_gaps(rng, np.array([rng.choice(3, 400, p=[0.2, 0.5, 0.3]), rng.normal(size=400)]))
    y = outcome(rng, x[1] + (x[0] == 2), 2)
    filled = np.array([np.nan_to_num(x[0], nan=1), np.nan_to_num(x[1], nan=np.nanmean(x[1]))])
    imputed = grow(examples_of(x, y, 2, [3]), missing="impute", numeric_split="exact")
    plain = grow(examples_of(filled, y, 2, [3]), numeric_split="exact")
    np.testing.assert_array_equal(route(imputed, x)[0], route(plain, filled)[0])
