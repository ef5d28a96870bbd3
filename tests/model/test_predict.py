import numpy as np
import pytest

from secateur.engine.tree import BLEND, RATIO
from secateur.model.predict import Predictor
from secateur.tables.column import Column
from tests.runners import predict
from tests.trees import build, probe_rows, random_model, split


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_json_frames_and_arrays_agree_in_a_batch_and_row_by_row(seed, blend):
    model = random_model(seed, blend=blend)
    rows, predictor = probe_rows(model, seed, 100), Predictor(model)
    answers, values = predict(model, rows), predictor.reader.records(rows)
    assert [predict(model, [row])[0] for row in rows] == answers
    frame, arrays = predictor.frame(values), predictor.arrays(values)
    for name in ("prediction", "rule"):
        expected = [answer[name] for answer in answers]
        assert frame[name].to_list() == getattr(arrays, name).tolist() == expected
        assert type(frame[name][0]) is type(expected[0])
    if model.classes:
        shares = [list(answer["probabilities"].values()) for answer in answers]
        assert frame[:, 2:].to_numpy().tolist() == arrays.probabilities.tolist() == shares


def test_unseen_categories_are_flagged_on_their_own_rows_and_counted():
    plan = Column("plan", "category", ("basic", "pro"))
    model = build([plan], ("stay", "leave"), [split(0, [1], branches=[1]), [3, 0], [0, 2]])
    rows = [{"plan": plan} for plan in ("trial", "basic", None, "gold")]
    assert [answer.get("unseen") for answer in predict(model, rows)] == [
        ["plan"],
        None,
        None,
        ["plan"],
    ]
    predictor = Predictor(model)
    values = predictor.reader.records(rows)
    assert predictor.predict(values).unseen == predictor.unseen(values) == {"plan": 2}
    assert predictor.predict(values[:, :0]) == ([], {})
    assert predictor.frame(values[:, :0], explain=True).height == 0


def test_a_null_blends_the_leaves_by_their_rows():
    nodes = [split(0, [5], missing=BLEND), [6, 4], [0, 8]]
    (answer,) = predict(build([Column("x", "number")], ("no", "yes"), nodes), [{"x": None}])
    assert (answer["prediction"], answer["rule"]) == ("yes", 1)
    assert answer["probabilities"]["yes"] == pytest.approx(12 / 18)


def test_an_explanation_credits_each_step_to_its_columns():
    columns = [Column(name, "number") for name in ("age", "debt", "income")]
    nodes = [split(0, [30]), [10, 0], split(1, [0.35], op=RATIO, second=2), [4, 1], [1, 4]]
    model, row = build(columns, ("good", "bad"), nodes), {"age": 40, "debt": 1, "income": 2}
    (answer,) = predict(model, [row], explain=True)
    assert [c["text"] for c in answer["conditions"]] == ["age > 30", "debt / income > 0.35"]
    assert answer["baseline"] == 0.25
    assert answer["contributions"] == pytest.approx({"age": 0.25, "debt": 0.15, "income": 0.15})


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_contributions_add_up_to_the_prediction(seed, blend):
    model = random_model(seed, blend=blend)
    rows, predictor = probe_rows(model, seed), Predictor(model)
    answers = predict(model, rows, explain=True)
    predicted = [
        answer["probabilities"][answer["prediction"]] if model.classes else answer["prediction"]
        for answer in answers
    ]
    totals = [answer["baseline"] + sum(answer["contributions"].values()) for answer in answers]
    np.testing.assert_allclose(totals, predicted, atol=1e-12)
    frame = predictor.frame(predictor.reader.records(rows), explain=True)
    assert frame["conditions"][0] == " and ".join(c["text"] for c in answers[0]["conditions"])
    parts = frame[:, frame.columns.index("baseline") :]
    np.testing.assert_allclose(parts.sum_horizontal(), predicted, atol=1e-12)
