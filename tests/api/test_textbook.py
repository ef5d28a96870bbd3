"""The classroom tables' worked figures, through HTTP."""

from pathlib import Path

import pytest

TABLES = Path(__file__).parent.parent / "textbook"
TARGETS = {"tennis": "play", "feature-test": "output", "attractive": "attractive"}

# Entropy after, gain, gain ratio, Gini after and homogeneous rows; best first.
FIGURES = {
    ("tennis", None, 0.9403): {
        "outlook": (0.6935, 0.2467, 0.1564, 0.3429, 4),
        "humidity": (0.7885, 0.1518, 0.1518, 0.3673, 0),
        "wind": (0.8922, 0.0481, 0.0488, 0.4286, 0),
        "temperature": (0.9111, 0.0292, 0.0188, 0.4405, 0),
    },
    ("feature-test", None, 0.9544): {
        "feature1": (0.5000, 0.4544, 0.3233, 0.2500, 4),
        "feature2": (0.6068, 0.3476, 0.3642, 0.3000, 3),
        "feature3": (0.6887, 0.2657, 0.1702, 0.3333, 2),
        "feature4": (0.9387, 0.0157, 0.0101, 0.4583, 0),
    },
    ("feature-test", "?", 1.0): {
        "feature2": (0.0000, 1.0000, 1.0000, 0.0000, 4),
        "feature3": (0.5000, 0.5000, 0.3333, 0.2500, 2),
        "feature4": (1.0000, 0.0000, 0.0000, 0.5000, 0),
    },
    ("attractive", None, 0.9544): {
        "hair": (0.5000, 0.4544, 0.3233, 0.2500, 4),
        "eyes": (0.6068, 0.3476, 0.3642, 0.3000, 3),
        "height": (0.9512, 0.0032, 0.0034, 0.4667, 0),
    },
}


def id3(client, table, **params):
    model = client.train(
        TABLES / f"{table}.csv", TARGETS[table], params={"algorithm": "id3", **params}
    )
    return f"/v1/models/{model['id']}"


def candidates(client, model, branch):
    nodes = client.get(f"{model}/tree").json["nodes"]
    node = branch and next(n["id"] for n in nodes[1:] if n["condition"]["value"] == [branch])
    return client.get(f"{model}/nodes/{node or 0}/candidates").expect(200)


def rules(client, model):
    return {
        tuple((c["column"], *c["value"]) for c in rule["conditions"]): rule["prediction"]
        for rule in client.get(f"{model}/rules").json["rules"]
        if rule["rows"]
    }


@pytest.mark.parametrize(("table", "branch", "entropy"), FIGURES)
def test_candidates_match_the_worked_figures(client, table, branch, entropy):
    found = candidates(client, id3(client, table), branch)
    by_gini = candidates(client, id3(client, table, criterion="gini"), branch)["candidates"]
    gini = {one["column"]: one["impurity_after"] for one in by_gini}
    expected = FIGURES[table, branch, entropy]
    assert found["impurity"] == pytest.approx(entropy, abs=5e-5)
    assert [one["column"] for one in found["candidates"]] == list(expected)
    for one in found["candidates"]:
        figures = one["impurity_after"], one["gain"], one["gain_ratio"], gini[one["column"]]
        assert (*figures, one["homogeneous_rows"]) == pytest.approx(
            expected[one["column"]], abs=5e-5
        )


def test_tennis_has_five_rules(client):
    model = id3(client, "tennis")
    assert rules(client, model) == {
        (("outlook", "overcast"),): "yes",
        (("outlook", "sunny"), ("humidity", "normal")): "yes",
        (("outlook", "sunny"), ("humidity", "high")): "no",
        (("outlook", "rain"), ("wind", "weak")): "yes",
        (("outlook", "rain"), ("wind", "strong")): "no",
    }
    day = {"outlook": "sunny", "temperature": "mild", "humidity": "high", "wind": "strong"}
    assert (
        client.post(f"{model}/predict", {"rows": [day]}).json["predictions"][0]["prediction"]
        == "no"
    )
    outlook = candidates(client, model, None)["candidates"][0]
    assert [(b["counts"]["yes"], b["counts"]["no"]) for b in outlook["branches"]] == [
        (4, 0),
        (3, 2),
        (2, 3),
    ]


def test_the_feature_test_has_four_rules_by_entropy_and_by_homogeneity(client):
    found = rules(client, id3(client, "feature-test"))
    assert sorted([column for column, _ in rule] for rule in found) == [
        *[["feature1"]] * 2,
        *[["feature1", "feature2"]] * 2,
    ]
    assert rules(client, id3(client, "feature-test", criterion="homogeneity")) == found


def test_gain_ratio_prefers_the_column_with_fewer_values(client):
    model = id3(client, "feature-test", criterion="gain_ratio")
    assert client.get(f"{model}/tree").json["nodes"][0]["column"] == "feature2"


def test_first_split_is_obeyed_and_marked_among_the_candidates(client):
    model = id3(client, "tennis", first_split="wind")
    found = candidates(client, model, None)["candidates"]
    assert [(one["column"], one["chosen"]) for one in found][::2] == [
        ("outlook", False),
        ("wind", True),
    ]
