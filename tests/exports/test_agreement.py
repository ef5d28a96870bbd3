"""Every export that runs gives predict's answer on every row."""

import numpy as np
import pytest

from secateur.engine.tree import BLEND, DAY, HOUR, MONTH, PAIR, RATIO, SUM, WEEKDAY, YEAR
from secateur.errors import Invalid
from secateur.tables.column import Column
from tests.runners import (
    BLEND_TOLERANCE,
    BLENDING,
    DATABASES,
    ENGINES,
    body,
    disagreements,
    predict,
)
from tests.trees import build, chain, probe_rows, random_model, split

NO, YES = [3, 0], [0, 2]


def stump(column, node, *more_columns):
    return build([column, *more_columns], ("no", "yes"), [node, NO, YES])


def agree(run, engine, model, rows, **options):
    expected = predict(model, rows)
    assert disagreements(expected, run(engine, model, rows, **options)) == []
    return [answer["prediction"] for answer in expected]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("engine", ENGINES)
def test_random_trees(run, engine, seed):
    model = random_model(seed, leaves=40)
    agree(run, engine, model, probe_rows(model, seed))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("engine", BLENDING)
def test_random_trees_that_blend(run, engine, seed):
    model = random_model(seed, blend=True)
    rows = probe_rows(model, seed, 200)
    assert disagreements(predict(model, rows), run(engine, model, rows), BLEND_TOLERANCE) == []


@pytest.mark.parametrize("format", ["pmml", "onnx"])
def test_a_format_that_cannot_blend_is_refused(format):
    with pytest.raises(Invalid, match=r"missing: fractional.*python, sql or joblib"):
        body(stump(Column("x", "number"), split(0, [5], missing=BLEND)), format)


@pytest.mark.parametrize("engine", DATABASES)
def test_a_table_of_text_with_blanks_for_nulls(run, engine):
    model = random_model(10, leaves=60)
    agree(run, engine, model, probe_rows(model, 0), as_text=True)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_lone_root(run, engine):
    model = build([Column("x", "number")], ("no", "yes"), [[1, 3]])
    assert agree(run, engine, model, [{}, {}]) == ["yes", "yes"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_depth_of_1500(run, engine):
    rows = [{"x": x} for x in range(0, 1500, 7)]
    assert agree(run, engine, chain(1500), rows) == [row["x"] % 2 for row in rows]


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_blend_of_more_rules_than_a_select_has_columns(run, engine):
    model = random_model(1, leaves=2100, blend=True, columns=[Column("x", "number")])
    rows = [{"x": None}, {"x": 0.5}]
    assert disagreements(predict(model, rows), run(engine, model, rows), BLEND_TOLERANCE) == []


@pytest.mark.parametrize("n_categories", [300, 3000])
@pytest.mark.parametrize("engine", ENGINES)
def test_long_lists_of_categories(run, engine, n_categories):
    city = Column("city", "category", tuple(f"São {i:04} b" for i in range(n_categories)))
    half, few = range(0, n_categories, 2), range(1, 60, 3)
    splits = [split(0, keys, branches=[1] * len(keys)) for keys in (half, few, few)]
    model = build([city], ("no", "yes"), [*splits, NO, YES, YES, NO])
    rows = [{"city": text} for i in range(40) for text in (f" sãO {i:04} B ", f"SÃO {i:04} B")]
    assert len(set(agree(run, engine, model, [*rows, {"city": "Lima"}, {"city": " "}]))) == 2


@pytest.mark.parametrize("engine", ENGINES)
def test_every_spelling_that_training_saw(run, engine):
    shown = ("Izmir", "İzmir", "Straße", "école", "οδός", "St\xa0Ives")
    seen = ((2, "STRASSE"), (3, "E\u0301COLE"), (4, "ΟΔΌΣ"))
    town = Column("town", "category", shown, variants=seen)
    model = stump(town, split(0, range(1, 6), branches=[1] * 5))
    known = [
        *shown[1:],
        *(text for _, text in seen),
        "\xa0École\t",
        "İZMIR",
        "\u2003strasse",
        "st ives",
    ]
    rows = [{"town": text} for text in [*known, "IZMIR", "ecole"]]
    assert agree(run, engine, model, rows) == ["yes"] * len(known) + ["no", "no"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pair_is_not_fooled_by_the_character_that_joins_it(run, engine):
    a, b = Column("a", "category", ("x", "x|y")), Column("b", "category", ("y|z", "z"))
    model = stump(a, split(0, [0], op=PAIR, second=1, scale=2, branches=[1]), b)
    pairs = [("x", "y|z"), ("x|y", "z"), ("x/y|z", ""), ("x", "/y|z"), (None, "y|z")]
    rows = [{"a": first, "b": second} for first, second in pairs]
    assert agree(run, engine, model, rows) == ["yes", "no", "no", "no", "no"]


@pytest.mark.parametrize("engine", ENGINES)
def test_zero_divisors_and_results_beyond_a_double(run, engine):
    a, b = Column("a", "number"), Column("b", "number")
    ratio = split(0, [0], op=RATIO, second=1, missing=2, n_children=3)
    tiny = split(0, [0], op=SUM, second=1, scale=-0.25)
    model = build([a, b], ("no", "yes"), [ratio, tiny, YES, [1, 1], NO, YES])
    pairs = [(1, 0), (0, 0), (1, 5e-324), (5e-324, 9), (0, -5e-324), (5e-324, 1), (-1, 2)]
    rows = [{"a": first, "b": second} for first, second in pairs]
    agree(run, engine, model, rows)
    assert [answer["rule"] for answer in predict(model, rows)] == [3, 3, 3, 4, 4, 2, 4]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_part_of_a_date_across_centuries(run, engine):
    moment = Column("at", "date", has_time=True)
    edges = np.array(["1900-03-01", "1970-01-01", "2000-03-01", "2025-01-01"], "datetime64[s]")
    seconds = np.random.default_rng(0).integers(-3e9, 5e9, 60).tolist()
    seconds += [edge + step for edge in edges.astype(int).tolist() for step in (-1, 0)]
    rows = [{"at": moment.decode(value)} for value in seconds]
    for op in (YEAR, MONTH, DAY, WEEKDAY, HOUR):
        keys = range(1880, 2130) if op == YEAR else range(31)
        model = build([moment], ("no", "yes"), [split(0, keys, op=op)] + [NO] * (len(keys) + 1))
        agree(run, engine, model, rows)


@pytest.mark.parametrize("has_time", [False, True])
@pytest.mark.parametrize("engine", ENGINES)
def test_times_with_offsets_and_fractions(run, engine, has_time):
    at = Column("at", "date", has_time=has_time)
    model = stump(at, split(0, [at.encode("2024-03-01T23:59:59")]))
    before = ["2024-03-01 23:59:59.75", "2024-03-02T01:00:00+05:30", "2024-03-01T23:59:59Z"]
    after = ["2024-03-01T21:00:00-03:00", "2024-03-02"]
    options = {"as_text": True} if engine in DATABASES else {}
    rows = [{"at": text} for text in before + after]
    assert agree(run, engine, model, rows, **options) == ["no"] * 3 + ["yes"] * 2


@pytest.mark.parametrize("engine", ENGINES)
def test_columns_named_like_the_outputs_and_the_working_values(run, engine):
    names = ("rule", "prediction", "t", "value", "found", "original", "rule__", "if", "row", "数")
    model = random_model(0, leaves=80, columns=[Column(name, "number") for name in names])
    assert len(model.columns) == len(names)
    agree(run, engine, model, probe_rows(model, 0, 50))
