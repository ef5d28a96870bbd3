"""Validation scores that neither flatter nor slight a tree, and the notes that warn of a leak."""

import pickle

import numpy as np
import pytest

from secateur.model.candidates import candidates
from secateur.model.describe import tree_nodes
from secateur.model.plan import plan_training
from secateur.model.prune import prune
from secateur.model.train import train
from tests.learning import learn, table_of


def notes(model, code):
    return [note for note in model.notes if note["code"] == code]


def numbered(columns):
    return {f"x{i}": column for i, column in enumerate(columns)}


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_the_auc_of_folds_ranks_rows_within_each_fold(tmp_path, algorithm):
    late = np.repeat([0.0, 1, np.nan], [900, 100, 10 * (algorithm == "c45")])
    y = np.isin(np.arange(len(late)), [*range(13), *range(900, 964)])
    model = learn(tmp_path, {"late": late, "y": y}, params={"algorithm": algorithm})
    metrics = model.metrics
    assert metrics["validation"]["auc"] == pytest.approx(metrics["train"]["auc"], abs=0.01)
    assert prune(model, 1).metrics["validation"]["auc"] == 0.5


@pytest.mark.parametrize("spelling", [int, "v{}".format])
def test_copies_over_codes_stay_on_one_side(tmp_path, spelling):
    rng, scores = np.random.default_rng(0), []
    for _ in range(6):  # one draw of 40 coins can be lucky
        codes = np.tile(rng.integers(10, size=(5, 40)), 5).tolist()
        columns = numbered([list(map(spelling, column)) for column in codes])
        model = learn(tmp_path, columns | {"y": np.tile(rng.random(40) < 0.5, 5)})
        assert notes(model, "repeated_rows")
        scores.append(model.metrics["validation"]["accuracy"])
    assert np.mean(scores) < 0.65


def test_codes_that_follow_each_other_repeat_by_nature(tmp_path):
    rng = np.random.default_rng(0)
    town = rng.integers(50, size=1000)
    columns = {
        "town": [f"t{i}" for i in town],
        "postcode": [f"p{i}" for i in town],
        "member": rng.random(1000) < 0.5,
        "y": (rng.random(50) < 0.5)[town],
    }
    model = learn(tmp_path, columns)
    assert (notes(model, "repeated_rows"), model.tree.n_leaves) == ([], 2)


@pytest.mark.parametrize("seed", range(3))
def test_whole_weights_and_copies_do_not_make_noise_significant(tmp_path, seed):
    rng = np.random.default_rng(seed)
    columns = numbered(rng.normal(size=(6, 400))) | {"y": rng.random(400) < 0.5}
    weighted = learn(tmp_path, columns | {"w": rng.integers(500, 5000, 400)}, weight="w")
    copied = learn(tmp_path, {name: np.tile(cells, 20) for name, cells in columns.items()})
    assert (weighted.tree.n_leaves, copied.tree.n_leaves) == (1, 1)


@pytest.mark.parametrize("scale", [1, 1001])
def test_a_table_of_counts_is_validated_on_its_cases(tmp_path, scale):
    counts = np.array([890, 10, 70, 30]) * scale
    table = table_of(tmp_path, {"late": [0, 0, 1, 1], "y": ["good", "bad"] * 2, "w": counts})
    request = {"target": "y", "weight": "w"}
    model = train(request, table)
    assert model.tree.value[1:, 0] == pytest.approx([0.01, 0.3], abs=0.015)
    assert model.metrics["validation"]["rows"] == counts.sum()
    (split,) = candidates(model, request, table, 0)["candidates"]
    assert [branch["rows"] for branch in split["branches"]] == [900 * scale, 100 * scale]
    examples, *_ = plan_training(request, table).split(own_mapping=True)
    assert pickle.loads(pickle.dumps(examples)).open_values()[0] @ examples.weight == 100 * scale


@pytest.mark.parametrize("n", [40, 2000])
def test_a_sum_of_skewed_columns_is_named_as_a_leak(tmp_path, n):
    fees, other, interest = np.random.default_rng(0).lognormal(3, 1.5, (3, n)).round(2)
    columns = {"fees": fees, "other": other, "interest": interest, "y": fees + interest}
    (note,) = notes(learn(tmp_path, columns), "possible_leak")
    assert "If 'fees' or 'interest' is known" in note["message"]


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_a_column_filled_for_a_rare_class_is_named_as_a_leak(tmp_path, algorithm):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.03
    code = ["AB"[i % 2] if one else None for i, one in enumerate(y | (rng.random(3000) < 0.01))]
    sparse = np.where(rng.random(3000) < 0.04, 1, np.nan)
    columns = {"sparse": sparse, "code": code, "y": y}
    model = learn(tmp_path, columns, params={"algorithm": algorithm})
    assert [note["column"] for note in notes(model, "possible_leak")] == ["code"]


@pytest.mark.parametrize(
    ("name", "cells", "left_out"),
    [
        ("ref", range(1001, 1041), True),
        ("id", range(1, 13), True),
        ("case_id", [None, *range(39)], True),
        ("year", range(1900, 2020), False),
        ("vintage", range(2000, 2025), False),
        ("age", range(90), False),
        ("time_id", range(90), True),
        ("day_no", range(1, 90), True),
    ],
)
def test_a_counter_is_told_from_a_measurement(tmp_path, name, cells, left_out):
    place = np.arange(len(cells))
    model = learn(tmp_path, {name: list(cells), "x": place % 3, "y": place < len(place) / 2})
    assert [note["column"] for note in notes(model, "identifier")] == [name] * left_out


def test_a_search_keeps_a_rare_risk_that_changes_no_answer(tmp_path):
    late, y = np.repeat([0, 0, 1, 1], [890, 10, 70, 30]), np.repeat([0, 1] * 2, [890, 10, 70, 30])
    model = learn(tmp_path, {"late": late, "y": y}, search={"max_depth": [0, 1]})
    assert model.tree.n_leaves == 2


@pytest.mark.parametrize(
    ("slope", "params", "words"),
    [
        (0, {}, "the same 'y'"),
        (1, {"max_depth": 0}, "size limits"),
        (1, {"max_leaves": 2, "numeric_split": "equal_width"}, "`max_leaves`"),
        (1, {"ccp_alpha": 100, "max_leaves": 8}, "training rows"),
        (1, {"standard_errors": 100, "max_leaves": 8}, "more than chance"),
    ],
)
def test_a_lone_root_is_given_its_true_reason(tmp_path, slope, params, words):
    x, noise = np.random.default_rng(0).random((2, 100))
    model = learn(tmp_path, {"x": x, "y": 0.5 + slope * (x + noise)}, params=params)
    assert words in notes(model, "root_only")[0]["message"]


def test_the_date_note_follows_the_step_that_is_taken(tmp_path):
    place = np.arange(400)
    columns = {"day": np.datetime64("2024-01-01") + place, "x": place % 2}
    model = learn(tmp_path, columns | {"y": 10.5 * (place % 2) + (place > 250)})
    smaller = prune(model, 2)
    assert [len(notes(one, "date_split")) for one in (model, smaller, prune(smaller, 4))] == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize(("n", "usual", "risky"), [(1000, 0.011, 0.3), (5000, 0.005, 0.05)])
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_risk_is_found_among_noise_columns(tmp_path, n, usual, risky, seed):
    rng = np.random.default_rng(seed)
    late = rng.random(n) < 0.1
    y = rng.random(n) < np.where(late, risky, usual)
    model = learn(tmp_path, numbered(rng.normal(size=(10, n))) | {"late": late, "y": y})
    assert tree_nodes(model)[0]["column"] == "late"
    assert model.tree.n_leaves <= 4


def test_one_wild_target_does_not_hide_a_trend(tmp_path):
    x, noise = np.random.default_rng(1).normal(size=(2, 1000))
    model = learn(tmp_path, {"x": x, "y": np.append(500, (3 * x + noise)[1:])})
    assert model.tree.n_leaves > 1
    assert (model.params["standard_errors"], model.params["pruning_loss"]) == (0, "impurity")


def faint_trend(seed):
    x, noise, other = np.random.default_rng(seed).normal(size=(3, 200))
    return {"x": x, "z": other, "y": x / 4 + noise}


@pytest.mark.parametrize("seed", [51, 85])
def test_a_second_look_keeps_no_large_tree_for_a_faint_trend(tmp_path, seed):
    assert learn(tmp_path, faint_trend(seed)).tree.n_leaves <= 3


@pytest.mark.parametrize("seed", [16, 44])
def test_the_params_of_a_second_look_give_the_same_tree_again(tmp_path, seed):
    columns = faint_trend(seed)
    columns["y"] = columns["y"] > 0
    model = learn(tmp_path, columns)
    assert model.params["pruning_loss"] == "impurity"
    assert tree_nodes(learn(tmp_path, columns, params=model.params)) == tree_nodes(model)
