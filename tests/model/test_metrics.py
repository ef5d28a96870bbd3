import numpy as np
import pytest
from sklearn import metrics as reference

from secateur.model.metrics import add_cost, score


@pytest.mark.parametrize("n_classes", [2, 4])
def test_classification_matches_scikit_learn(n_classes):
    rng = np.random.default_rng(n_classes)
    value = rng.dirichlet([2] * n_classes, 8)[rng.integers(8, size=25)]  # with ties among groups
    group, actual = rng.integers(24, size=500), rng.integers(n_classes, size=500)
    weight = rng.random(500)
    stats = np.zeros(value.shape)
    np.add.at(stats, (group, actual), weight)
    found = score(value, stats, tuple(range(n_classes)), None)

    shares, weighted = value[group], {"sample_weight": weight}
    labels = actual, shares.argmax(axis=1)
    ranked = shares[:, 1] if n_classes == 2 else shares
    auc = reference.roc_auc_score(actual, ranked, multi_class="ovr", **weighted)
    assert found["auc"] == pytest.approx(auc)
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(*labels, **weighted))
    assert found["log_loss"] == pytest.approx(reference.log_loss(actual, shares, **weighted))
    np.testing.assert_allclose(found["confusion"], reference.confusion_matrix(*labels, **weighted))
    for name in ("precision", "recall"):
        measure = getattr(reference, f"{name}_score")
        expected = measure(*labels, average=None, zero_division=np.nan, **weighted)
        np.testing.assert_allclose(np.array(list(found[name].values()), float), expected)


def test_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    actual = 1e9 + rng.normal(size=(6, 20)) + np.arange(6)[:, None]
    value = actual.mean(axis=1, keepdims=True) + 0.3
    errors = np.abs(actual - value).mean(axis=1)
    stats = np.column_stack([np.full(6, 20), actual.mean(axis=1), actual.var(axis=1), errors])
    pair = actual.ravel(), value.repeat(20)
    assert score(value, stats, (), None) == pytest.approx(
        {
            "rows": 120,
            "r2": reference.r2_score(*pair),
            "rmse": reference.root_mean_squared_error(*pair),
            "mae": reference.mean_absolute_error(*pair),
        }
    )


def test_what_is_undefined_is_none():
    found = score(np.array([[1.0, 0, 0]]), np.array([[4.0, 0, 0]]), ("a", "b", "c"), None)
    assert (found["auc"], found["precision"]["b"], found["recall"]["c"]) == (None, None, None)
    assert found["confusion"] == [[4, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert score(np.ones((1, 2)) / 2, np.zeros((1, 2)), ("a", "b"), None)["accuracy"] is None
    assert score(np.zeros((1, 1)), np.zeros((1, 4)), (), None)["rmse"] is None
    assert score(np.full((3, 1), 0.1), np.array([[1, 0.1, 0, 0]] * 3), (), None)["r2"] is None


def test_a_sure_mistake_has_a_finite_log_loss():
    found = score(np.array([[1.0, 0]]), np.array([[0, 1.0]]), (False, True), None)
    assert found["log_loss"] == pytest.approx(-np.log(1e-6))
    assert found["recall"] == {"false": None, "true": 0}


def test_costs_decide_the_answer_and_price_it():
    classes, costs = ("good", "bad"), np.array([[0, 1], [20, 0]]) / 20
    found = score(np.array([[0.9, 0.1]]), np.array([[90.0, 10]]), classes, costs)
    assert found["confusion"] == [[0, 90], [0, 10]]
    assert add_cost(found, {"bad": {"good": 20}}, classes)["cost"] == pytest.approx(0.9)
    assert "cost" not in add_cost(found, None, classes)
