"""Small tables on which tree learners go wrong, and the defaults' promises, through HTTP."""

import numpy as np
import pytest

from tests.learning import UNPRUNED, csv_of, unpruned


def nodes(client, model):
    return client.get(f"/v1/models/{model['id']}/tree").json["nodes"]


def notes(model, code):
    return [note for note in model["notes"] if note["code"] == code]


def inputs(model):
    return [column["name"] for column in model["inputs"]]


def repeat(*runs):
    return [value for value, n in runs for _ in range(n)]


RISK = csv_of(
    late=repeat((0, 900), (1, 100)), y=repeat(("good", 890), ("bad", 10), ("good", 70), ("bad", 30))
)


@pytest.mark.parametrize("x", [(20000000, 20000001), (2e-9, 6e-9)])
def test_close_values_are_told_apart(client, x):
    model = client.train(csv_of(x=x, y=["a", "b"]), "y", **UNPRUNED)
    assert [p["prediction"] for p in client.predict(model, [{"x": v} for v in x])] == ["a", "b"]


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45", "auto"])
def test_the_earlier_of_two_identical_columns_wins(client, algorithm):
    x = np.random.default_rng(0).normal(size=200)
    model = client.train(
        csv_of(q=x, p=x, y=np.sin(3 * x) > 0), "y", params={"algorithm": algorithm}
    )
    assert {node["column"] for node in nodes(client, model)} == {"q", None}


def test_a_rare_class_trains_with_a_note(client):
    table = csv_of(x=[*range(6), *range(10, 15), 7], y=repeat(("a", 6), ("b", 5), ("c", 1)))
    model = client.train(table, "y", **UNPRUNED | {"validation": {"method": "folds", "folds": 3}})
    assert "c" in notes(model, "rare_class")[0]["message"]
    metrics = model["metrics"]["validation"]
    assert np.shape(metrics["confusion"]) == (3, 3)
    assert np.sum(metrics["confusion"]) == 12
    pruned = client.post(f"/v1/models/{model['id']}/prune", {"leaves": 1}).expect(201)
    assert pruned["metrics"]["validation"]["precision"]["c"] is None


@pytest.mark.parametrize(
    "ids", [[f"C-{i:04}" for i in range(200)], range(1, 201), range(5000, 5200)]
)
def test_an_identifier_is_left_out_unless_named(client, ids):
    rng = np.random.default_rng(0)
    size = np.sort(rng.choice(900, 200, replace=False))
    dataset = client.upload(csv_of(ref=ids, size=size, y=repeat(("a", 100), ("b", 100))))
    model = client.train(dataset, "y")
    assert inputs(model) == ["size"]
    assert notes(model, "identifier")[0]["column"] == "ref"
    assert inputs(client.train(dataset, "y", features=["ref", "size"])) == ["ref", "size"]


@pytest.mark.parametrize("codes", [["A", "B", "C"], list(range(100, 400))])
def test_a_column_filled_only_after_the_outcome_is_named_as_a_leak(client, codes):
    rng = np.random.default_rng(1)
    churned = rng.random(1500) < 0.25
    filled = rng.random(1500) < np.where(churned, 0.98, 0.004)
    code = [codes[rng.integers(len(codes))] if one else None for one in filled]
    table = csv_of(tenure=rng.normal(size=1500) - churned, closure_code=code, churned=churned)
    assert [n["column"] for n in notes(client.train(table, "churned"), "possible_leak")] == [
        "closure_code"
    ]


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_a_target_that_is_the_sum_of_two_columns_is_named_as_a_leak(client, algorithm):
    rng = np.random.default_rng(2)
    casual, members, temperature = rng.gamma(2, [[30], [50], [5]], (3, 1000)).round()
    table = csv_of(temperature=temperature, casual=casual, members=members, y=casual + members)
    (note,) = notes(client.train(table, "y", params={"algorithm": algorithm}), "possible_leak")
    assert "casual" in note["message"]
    assert "members" in note["message"]


def test_copies_of_a_row_stay_on_one_side(client):
    rng = np.random.default_rng(3)
    columns = {f"x{i}": np.tile(rng.random(40), 5) for i in range(5)}
    model = client.train(csv_of(**columns, y=np.tile(rng.random(40) < 0.5, 5)), "y")
    assert model["metrics"]["validation"]["accuracy"] < 0.75
    assert notes(model, "repeated_rows")


def test_a_rare_risk_keeps_its_own_leaf(client):
    model = client.train(RISK, "y")
    risks = [p["probabilities"]["bad"] for p in client.predict(model, [{"late": 0}, {"late": 1}])]
    assert (model["leaves"], notes(model, "repeated_rows")) == (2, [])
    assert risks == pytest.approx([0.01, 0.3], abs=0.015)
    assert nodes(client, model)[2]["counts"] == {"bad": 30, "good": 70}


def test_a_handful_of_rare_rows_is_not_mistaken_for_luck(client):
    x = np.random.default_rng(9).random((30, 1000))
    columns = {f"x{i}": column for i, column in enumerate(x)}
    model = client.train(csv_of(**columns, y=x[11] > np.sort(x[11])[-11]), "y")
    assert (model["leaves"], nodes(client, model)[0]["column"]) == (2, "x11")


def test_class_weights_change_the_answer_and_not_the_probability(client):
    (answer,) = client.predict(
        client.train(RISK, "y", params={"class_weights": "balanced"}), [{"late": 1}]
    )
    assert answer["prediction"] == "bad"
    assert answer["probabilities"]["bad"] == pytest.approx(0.3, abs=0.015)


def test_costs_decide_the_answer(client):
    table = csv_of(x=[1] * 100, y=repeat(("good", 90), ("bad", 10)))
    model = client.train(table, "y", **unpruned(costs={"bad": {"good": 20}, "good": {"bad": 1}}))
    assert client.predict(model, [{}])[0]["prediction"] == "bad"
    assert model["metrics"]["train"]["cost"] == pytest.approx(0.9)
    assert notes(model, "root_only")


def test_weighted_rows_give_the_tree_of_their_copies(client):
    request = unpruned(min_samples_leaf=5)
    weighted = client.train(
        csv_of(x=[0, 1], y=["no", "yes"], w=[40, 60]), "y", weight="w", **request
    )
    copied = csv_of(x=repeat((0, 40), (1, 60)), y=repeat(("no", 40), ("yes", 60)))
    assert weighted["leaves"] == 2
    assert nodes(client, weighted) == nodes(client, client.train(copied, "y", **request))


@pytest.mark.parametrize("scale", [1e-4, 1234.5])
def test_weights_that_are_not_counts_may_have_any_scale(client, scale):
    rng = np.random.default_rng(4)
    x = rng.normal(size=600)
    table = csv_of(x=x, y=x + rng.normal(size=600) / 3 > 0, w=rng.uniform(0.5, 1.5, 600) * scale)
    model = client.train(table, "y", weight="w")
    assert 2 <= model["leaves"] <= 6
    assert client.predict(model, [{"x": 2}])[0]["probabilities"]["true"] > 0.8


def test_a_fractional_null_blends_the_leaves(client):
    table = csv_of(x=repeat((5, 10), (6, 8)), y=repeat(("no", 6), ("yes", 12)))
    model = client.train(table, "y", **unpruned(missing="fractional"))
    assert client.predict(model, [{"x": None}])[0]["probabilities"]["yes"] == pytest.approx(12 / 18)


def test_a_split_on_a_date_recommends_time_validation(client):
    day = np.datetime64("2024-01-01") + np.arange(800)
    dataset = client.upload(csv_of(day=day, y=np.arange(800) > 700))
    assert "`time`" in notes(client.train(dataset, "y"), "date_split")[0]["message"]
    by_time = client.train(dataset, "y", validation={"method": "time", "column": "day"})
    assert by_time["metrics"]["validation"]["confusion"] == [[101, 0], [99, 0]]


def test_a_change_within_one_year_is_not_learnt_as_a_season(client):
    day = np.datetime64("2020-01-01") + 4 * np.arange(80)
    model = client.train(csv_of(day=day, y=np.arange(80) > 37), "y")
    assert client.predict(model, [{"day": "2021-01-15"}])[0]["prediction"] == "true"


def test_groups_stay_together(client):
    rng = np.random.default_rng(5)
    person = np.repeat(np.arange(60), 10)
    x = rng.normal(size=60)[person] + rng.normal(size=600) / 1000
    dataset = client.upload(csv_of(person=person, x=x, y=(rng.random(60) < 0.5)[person]))
    flattered = client.train(dataset, "y", ignore=["person"])
    honest = client.train(dataset, "y", validation={"group": "person"})
    assert inputs(honest) == ["x"]
    assert flattered["metrics"]["validation"]["accuracy"] > 0.9
    assert honest["metrics"]["validation"]["accuracy"] < 0.75


def test_rows_without_a_target_are_counted_and_left_out(client):
    model = client.train(csv_of(x=[1, 2, 3, 4, 5], y=["a", None, "b", None, "b"]), "y", **UNPRUNED)
    assert notes(model, "missing_target")[0]["message"].startswith("2 rows")
    assert model["metrics"]["train"]["rows"] == 3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["numbers", "bits", "words"])
def test_an_xor_among_twenty_noise_columns_takes_at_most_four_leaves(client, kind, seed):
    x = np.random.default_rng(seed).random((22, 2000))
    y = (x[7] > 0.5) ^ (x[15] > 0.5)
    x = {"numbers": x, "bits": x.round(), "words": np.where(x > 0.5, "on", "off")}[kind]
    model = client.train(csv_of(**{f"x{i}": column for i, column in enumerate(x)}, y=y), "y")
    assert model["leaves"] <= 4
    assert model["metrics"]["validation"]["accuracy"] > 0.99


@pytest.mark.parametrize("seed", range(12))
def test_pure_noise_leaves_the_root_alone(client, seed):
    rng, n = np.random.default_rng(seed), (100, 500, 2000)[seed % 3]
    columns = {f"x{i}": rng.normal(size=n) for i in range(8)}
    columns |= {f"c{k}": [f"v{i}" for i in rng.integers(k, size=n)] for k in (3, 30)}
    model = client.train(
        csv_of(**columns, y=rng.normal(size=n) if seed % 2 else rng.random(n) < 0.5), "y"
    )
    assert model["leaves"] == 1
    assert notes(model, "root_only")


def test_a_column_of_many_values_gets_no_head_start(client):
    rng = np.random.default_rng(6)
    flag = rng.random(600) < 0.5
    table = csv_of(
        shop=[f"s{i}" for i in rng.integers(120, size=600)],
        flag=flag,
        y=flag ^ (rng.random(600) < 0.4),
    )
    assert nodes(client, client.train(table, "y"))[0]["column"] == "flag"
    assert nodes(client, client.train(table, "y", **UNPRUNED))[0]["column"] == "shop"


def test_constructed_attributes_read_well(client):
    rng = np.random.default_rng(7)
    debt, income, a, b = rng.uniform(10, 100, (4, 3000)).round(1)
    day = np.datetime64("2020-01-06") + rng.integers(1500, size=3000)
    columns = {"debt": debt, "income": income, "a": a, "b": b, "day": day}
    for expected, y in {
        "debt / income": debt / income > 0.8,
        "a - b": a - b > 10,
        "weekday(day)": ~np.is_busday(day),
    }.items():
        model = client.train(csv_of(**columns, y=y), "y")
        same = {expected, " ".join(reversed(expected.split()))}
        assert (nodes(client, model)[0]["column"] in same, model["leaves"]) == (True, 2)


def test_a_search_reports_every_candidate_and_keeps_the_best(client):
    x = np.random.default_rng(8).random((2, 500))
    dataset = client.upload(csv_of(a=x[0], b=x[1], y=(x[0] > 0.3) & (x[1] > 0.4)))
    search = {"max_depth": [1, 2], "numeric_split": ["exact", "kmeans"], "bins": [2, 3]}
    model = client.train(dataset, "y", params={"algorithm": "cart"}, search=search)
    assert len(model["search"]) == 6  # `bins` means nothing to exact cuts
    (best,) = [one for one in model["search"] if one["chosen"]]
    assert best["params"] == {"max_depth": 2, "numeric_split": "exact", "bins": None}
    assert best["score"] == max(one["score"] for one in model["search"])
    alone = client.train(dataset, "y", params={"algorithm": "cart", "max_depth": 1})
    first = model["search"][0]
    assert (first["score"], first["leaves"]) == (
        alone["metrics"]["validation"]["accuracy"],
        alone["leaves"],
    )


def test_the_params_in_force_can_be_sent_again(client):
    for algorithm in ("auto", "id3", "c45", "cart"):
        model = client.train(RISK, "y", params={"algorithm": algorithm})
        assert client.train(RISK, "y", params=model["params"])["metrics"] == model["metrics"]


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"params": {"criterion": "squared_error"}}, "regression"),
        ({"target": "n", "params": {"algorithm": "c45"}}, "needs classes"),
        ({"target": "n", "params": {"class_weights": "balanced"}}, "needs classes"),
        ({"params": {"bins": 3}}, "numeric_split"),
        ({"params": {"confidence": 0.1}}, "pessimistic"),
        ({"params": {"ccp_alpha": 0.1, "standard_errors": 1}}, "only one"),
        ({"params": {"costs": {"bda": {"good": 2}}}}, "Did you mean 'bad'"),
        ({"params": {"monotonic": {"plan": 1}}}, "categories"),
        ({"params": {"first_split": "plan"}, "ignore": ["plan"]}, "not among"),
        ({"params": {"first_split": "plan", "max_depth": 0}}, "forbids"),
        ({"validation": {"method": "none"}}, "validation rows"),
        ({"validation": {"method": "holdout", "folds": 3}}, "does not apply"),
        ({"validation": {"method": "time", "column": "plan"}}, "dates or numbers"),
        ({"validation": {"folds": 3, "group": "plan"}}, "3 groups"),
        ({"search": {"max_dpeth": [1]}}, "max_depth"),
        ({"search": {"max_depth": [-1]}}, "not valid"),
        ({"features": ["y"]}, "target"),
        ({"weight": "plan"}, "numbers"),
        ({"task": "regression"}, "categories"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused_at_once(client, request_, words):
    dataset = client.upload(
        csv_of(plan=["a", "b"] * 20, n=np.arange(40) / 3, y=["good", "bad"] * 20)
    )
    assert words in client.submit(dataset, **{"target": "y"} | request_).expect(422)["detail"]
