"""The formats for people: JSON, text, CSV, DOT and SVG."""

import csv
import io
import json
import math
import subprocess
from dataclasses import replace
from datetime import datetime
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from secateur.engine.tree import BLEND, OTHERWISE, RATIO
from secateur.errors import Invalid
from secateur.exports import EXPORT_FORMATS, RULE_FORMATS, Origin, json_rules, render_rules
from secateur.tables.column import Column
from tests.learning import UNPRUNED, learn
from tests.runners import ORIGIN, body, needs, predict
from tests.trees import build, chain, probe_rows, random_model, split

SVG = "{http://www.w3.org/2000/svg}"


def loans(held_out=True):
    plan = Column("plan", "category", ("basic", "pro", "team"))
    nodes = [
        split(0, [30.5], missing=1),
        split(1, [0, 1], branches=[0, 1], other=OTHERWISE),
        split(0, [45.5]),
        [1, 9],
        [30, 10],
        split(2, [0.35], op=RATIO, second=3),
        [40, 0],
        [6, 1],
        [0, 3],
    ]
    columns = [Column("age", "number"), plan, Column("debt", "number"), Column("income", "number")]
    return build(columns, ("good", "bad"), nodes, held_out=held_out)


def listed(model, **options):
    return json.loads(body(model, "json", **options))["rules"]


def value_of(condition, row, columns):
    """The value that a JSON condition is about, by the meaning that the docs give it."""
    built = condition.get("constructed", {"op": "column", "columns": [condition["column"]]})
    cells = []
    for name in built["columns"]:
        cell, column = row[name], columns[name]
        if column.type == "category":
            code = column.encode(cell)
            cell = "(unseen)" if code == -1 else column.decode(code)
        cells.append(cell)
    if None in cells:
        return None
    if built["op"] in ("column", "pair"):
        return cells if cells[1:] else cells[0]
    if built["op"] == "sum":
        return cells[0] + built["scale"] * cells[1]
    if built["op"] == "ratio":
        return cells[0] / cells[1] if cells[1] and math.isfinite(cells[0] / cells[1]) else None
    moment = datetime.fromisoformat(cells[0])
    return moment.isoweekday() if built["op"] == "weekday" else getattr(moment, built["op"])


TESTS = {
    "<=": lambda x, value: x <= value,
    ">": lambda x, value: x > value,
    "range": lambda x, value: value["above"] < x <= value["at_most"],
    "in": lambda x, value: x in value,
    "not in": lambda x, value: x not in value,
    "present": lambda x, value: True,
    "missing": lambda x, value: False,
}


def share(rule, row, columns):
    passed = 1
    for condition in rule["conditions"]:
        x = value_of(condition, row, columns)
        if x is None:
            passed *= condition.get("missing_share", condition["missing"])
        else:
            passed *= TESTS[condition["op"]](x, condition["value"])
    return passed


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("seed", [0, 2, 3, 5])
def test_the_json_rules_say_what_predict_does(seed, blend):
    model = random_model(seed, blend=blend)
    rules, rows = listed(model), probe_rows(model, seed, 150)
    columns = {column.name: column for column in model.columns}
    assert sum(not rule["otherwise"] for rule in rules) == model.tree.n_leaves
    for rule in rules:
        assert len({c["column"] for c in rule["conditions"]}) == len(rule["conditions"])
    for row, answer in zip(rows, predict(model, rows), strict=True):
        shares = np.array([share(rule, row, columns) for rule in rules])
        assert shares.sum() == pytest.approx(1)
        heaviest = {
            rule["id"] for rule, s in zip(rules, shares, strict=True) if s > shares.max() - 1e-9
        }
        assert answer["rule"] == min(heaviest)
        blended = shares @ [list(rule["probabilities"].values()) for rule in rules]
        assert blended == pytest.approx(list(answer["probabilities"].values()))


def test_text_merges_conditions_and_says_where_missing_goes():
    text = body(loans(), "text").decode()
    assert text.startswith("churn version 3 (model m_4f2a): 5 rules for outcome")
    assert (
        "Rule 8: 3 rows (3%)\n"
        "  if   30.5 < age <= 45.5 (or missing)\n"
        "  and  debt / income > 0.35\n"
        "  then outcome = bad (100%)\n"
        "       in training: 3 of 3 (100%)\n"
        "       held out:    3 of 3 (100%), 95% interval 43.9% to 100%\n"
    ) in text
    assert "Rule 1 (otherwise)" in text
    assert "  and  plan = team (or unseen)\n" in text
    assert "held out" not in body(loans(held_out=False), "text").decode()


def test_text_says_how_missing_values_are_shared():
    x = [Column("x", "number")]
    every = build(x, ("no", "yes"), [split(0, [5], missing=BLEND), [6, 4], [0, 8]])
    assert b"goes down every branch" in body(every, "text")
    assert b"if   x <= 5\n" in body(every, "text")
    some = build(
        x, ("no", "yes"), [split(0, [5], missing=BLEND), [6, 4], split(0, [7]), [0, 4], [1, 3]]
    )
    assert b"if   5 < x <= 7 (or 44.4% of missing)\n" in body(some, "text")


def test_class_keeps_one_classes_rules_and_sort_orders_them():
    assert [rule["id"] for rule in listed(loans())] == [3, 4, 1, 7, 8, 6]
    assert [rule["id"] for rule in listed(loans(), class_=" BAD")] == [3, 8]
    assert [rule["rows"] for rule in listed(loans(), sort="rows")] == [40, 40, 10, 7, 3, 0]
    assert [rule["id"] for rule in listed(loans(), class_="good", sort="rate")] == [6, 7, 4, 1]
    means = [rule["mean"] for rule in listed(random_model(1), sort="rate") if rule["rows"]]
    assert means == sorted(means, reverse=True)
    with pytest.raises(Invalid, match="Did you mean 'good'"):
        listed(loans(), class_="goood")
    with pytest.raises(Invalid, match="predicts a number"):
        listed(random_model(1), class_="good")


def test_held_out_intervals_are_wilsons_and_students():
    for rule in listed(loans())[:2]:
        seen = rule["held_out"]
        test = stats.binomtest(seen["counts"][rule["prediction"]], seen["rows"])
        assert seen["interval"] == pytest.approx(test.proportion_ci(method="wilson"))
    for size in (2, 5, 6, 12, 200):
        sample = np.random.default_rng(size).normal(size=size)
        model = build([], (), [[size, sample.mean(), sample.var(), 0]], held_out=True)
        expected = stats.t.interval(0.95, size - 1, sample.mean(), stats.sem(sample))
        assert listed(model)[0]["held_out"]["interval"] == pytest.approx(expected, abs=2e-3)


def test_an_otherwise_rule_shows_the_held_out_rows_that_no_branch_took():
    a, b, others = [1.0, 2.0], [10.0, 14.0], [4.0, 5.0, 9.0]

    def moments(sample):
        return [len(sample), np.mean(sample), np.var(sample), 0]

    node = split(0, [0, 1], branches=[0, 1], other=OTHERWISE)
    model = build([Column("c", "category", ("a", "b"))], (), [node, moments(a), moments(b)])
    held_out = np.array([moments(a + b + others), moments(a), moments(b)])
    rule = listed(replace(model, grown=replace(model.grown, held_out=held_out)))[-1]
    assert (rule["id"], rule["rows"], rule["held_out"]["rows"]) == (0, 0, 3)
    assert rule["held_out"]["mean"] == pytest.approx(6)
    assert rule["held_out"]["standard_deviation"] == pytest.approx(np.std(others))


def test_a_long_list_is_stated_once(monkeypatch):
    city = Column("city", "category", tuple(f"c{i:03}" for i in range(400)))
    first = split(0, range(200), branches=[1] * 200)
    nodes = [first, split(0, [399], branches=[1]), split(1, [0]), *[[1, 2]] * 4]
    model = build([city, Column("x", "number")], ("a", "b"), nodes)
    text = body(model, "text").decode()
    assert text.count("c150") == 1
    assert "city not in list 1 (or missing)\n  and  city != c399" in text
    assert len(listed(model)[-1]["conditions"][0]["value"]) == 200
    monkeypatch.setattr(json_rules, "MOST_INLINE_CATEGORIES", 500)
    shared = json.loads(body(model, "json"))
    assert len(shared["lists"][shared["rules"][-1]["conditions"][0]["list"]]) == 200


def test_csv_has_a_rule_a_line_and_no_formula():
    columns = [Column("=HYPERLINK(1)", "number"), Column("x", "number")]
    model = random_model(7, columns=columns)
    text = body(model, "csv").decode("utf-8-sig")
    lines = list(csv.DictReader(io.StringIO(text)))
    assert [int(line["rule"]) for line in lines] == [rule["id"] for rule in listed(model)]
    assert sum(float(line["share"]) for line in lines) == pytest.approx(1)
    assert {"held_out_rate", "held_out_low", "model", "version"} <= lines[0].keys()
    cells = [cell for line in lines for cell in line.values()]
    assert "'=cmd|' /C calc'!A0" in cells
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


def test_graphviz_reads_users_text_as_text():
    needs("dot")
    texts = ('a"]; x -> y [label="', "\\N \\", "&lt;b&gt;")
    node = split(0, range(3), branches=[0, 1, 2], n_children=3, other=OTHERWISE)
    model = build([Column("<b>", "category", texts)], ("\\G", "&"), [node, [1, 0], [0, 1], [1, 0]])
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=body(model, "dot"), capture_output=True, check=True
    )
    root = ElementTree.fromstring(drawn.stdout)
    assert len(root.findall(f".//{SVG}g[@class='node']")) == 5
    words = " ".join(text.text for text in root.iter(f"{SVG}text"))
    assert all(part in words for part in ("<b>", "&lt;b&gt;", r'"\\N \\"', "x -> y", "& (100%)"))


@pytest.mark.parametrize("seed", range(3))
def test_the_svg_draws_each_node_apart_and_holds_no_markup_of_users(seed):
    model = random_model(seed)
    root = ElementTree.fromstring(body(model, "svg"))
    drawn = {"svg", "title", "g", "rect", "path", "text", "tspan"}
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= drawn
    assert not any("style" in element.attrib for element in root.iter())
    cards = [g for g in root.iter(f"{SVG}g") if g.get("class", "").startswith("node")]
    ids = [int(card.get("data-node")) for card in cards if "data-node" in card.attrib]
    assert ids == list(range(len(model.tree)))
    boxes = []
    for card in cards:
        x, y = map(float, card.get("transform")[len("translate(") : -1].split())
        frame = card.find(f"{SVG}rect")
        boxes.append((x, y, x + float(frame.get("width")), y + float(frame.get("height"))))
    assert max(box[2] for box in boxes) < float(root.get("width"))
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.mark.parametrize("format", ["json", "text", "csv", "dot", "svg"])
def test_a_deep_tree_and_a_lone_root(format):
    assert b"1498.5" in body(chain(1500), format)
    assert b"12.5" in body(build([], (), [[4, 12.5, 1, 1]]), format)


@pytest.mark.parametrize("format", [*RULE_FORMATS, *EXPORT_FORMATS])
def test_every_format_says_which_model_it_came_from(format):
    assert ORIGIN.id.encode() in body(loans(), format)
    assert ORIGIN.name.encode() in body(loans(), format)


@pytest.mark.parametrize("format", ["text", "sql", "python", "dot"])
def test_a_name_cannot_leave_its_line(format):
    model = build([], ("a\nb\u2028escaped", "c"), [[2, 1]], target="y\r\nescaped")
    lines = render_rules(model, Origin("m", "n\nescaped", 1), format).body.decode().split("\n")
    assert not any(line.startswith("escaped") for line in lines)


def test_an_unknown_format_is_refused():
    with pytest.raises(Invalid, match="Did you mean 'text'"):
        render_rules(loans(), ORIGIN, "txt")


@pytest.mark.parametrize("format", ["text", "dot", "svg"])
def test_answers_that_vary_little_for_their_size_read_apart(tmp_path, format):
    model = learn(tmp_path, {"x": [1, 2], "y": [1013.21, 1013.38]}, **UNPRUNED)
    text = body(model, format).decode()
    assert "1013.21" in text
    assert "1013.38" in text
