import pytest

from secateur.engine.tree import MONTH, OTHERWISE, PAIR, RATIO, SUM
from secateur.model.attributes import Attribute
from secateur.model.conditions import percent
from secateur.model.describe import pruning_steps, summary, tree_nodes
from secateur.tables.column import Column
from tests.trees import build, split

COLUMNS = (
    Column("a", "number"),
    Column("b - c", "number"),
    Column("plan", "category", ("basic", "missing", "pro, plus", "team")),
    Column("region", "category", ("east", "west")),
    Column("signup", "date"),
)
DAY = COLUMNS[4].encode("2024-03-01")


@pytest.mark.parametrize(
    ("node", "left", "right"),
    [
        (split(0, [0.002]), "a <= 0.002 (or missing)", "a > 0.002"),
        (split(0, missing=1), "a is present", "a is missing"),
        (split(0, [3], op=SUM, second=1, scale=-2.5), None, 'a - 2.5 * "b - c" > 3'),
        (split(0, [1e-9], op=RATIO, second=1), None, 'a / "b - c" > 1e-09'),
        (split(4, [DAY + 43200]), "signup <= 2024-03-01 (or missing)", "signup > 2024-03-01"),
        (split(4, [3.5], op=MONTH, missing=1), "month(signup) <= 3", None),
        (split(2, [1], branches=[1]), 'plan != "missing" (or missing)', 'plan = "missing"'),
        (split(2, [0, 2], branches=[1, 1], missing=1), 'plan not in {basic, "pro, plus"}', None),
        (
            split(2, [1, 6], op=PAIR, second=3, scale=2, branches=[1, 1]),
            None,
            "(plan, region) in {(basic, west), (team, east)}",
        ),
    ],
)
def test_how_each_kind_of_split_reads(node, left, right):
    model = build(COLUMNS, ("no", "yes"), [node, [3, 0], [0, 2]])
    root, *children = tree_nodes(model)
    for child, expected in zip(children, (left, right), strict=True):
        assert expected in (None, child["condition"]["text"])
        assert child["condition"]["column"] == root["column"]
    assert root["column"] == Attribute.of(model.grown.nodes[0], COLUMNS).name


def test_the_tree_the_summary_and_the_steps():
    multiway = split(3, [0, 1], branches=[0, 1], other=OTHERWISE)
    nodes = [multiway, [5, 0], split(0, [1], op=RATIO, second=1), [1, 2], [0, 2]]
    model = build(COLUMNS, ("no", "yes"), nodes)
    listed = tree_nodes(model)
    assert [node["parent"] for node in listed] == [None, 0, 0, 2, 2]
    assert [node["children"] for node in listed] == [[1, 2], [], [3, 4], [], []]
    assert (listed[2]["rows"], listed[2]["counts"]) == (5, {"no": 1, "yes": 4})
    assert listed[0]["otherwise"]["text"] == "region not in {east, west}"
    assert (listed[1]["column"], listed[1]["prediction"]) == (None, "no")

    report = summary(model)
    assert (report["leaves"], report["depth"]) == (3, 2)
    assert [c["name"] for c in report["inputs"] if c["required"]] == ["a", "b - c", "region"]
    shares = {"region": 10 / 15, "a": 2.5 / 15, "b - c": 2.5 / 15, "plan": 0, "signup": 0}
    assert report["importance"] == pytest.approx(shares)
    assert list(report["importance"]) == list(shares)
    assert [(s["leaves"], s["chosen"]) for s in pruning_steps(model)] == [(3, True), (1, False)]


def test_rounding_never_claims_none_or_all():
    shares = (0, 0.0001, 0.1234, 0.9999, 1)
    assert list(map(percent, shares)) == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]
