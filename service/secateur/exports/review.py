"""The rules that a reviewer asked for, and their figures in words."""

from secateur.errors import Invalid, suggestion
from secateur.model.attributes import shown
from secateur.model.conditions import Condition, percent
from secateur.model.rules import Rule, RuleList

SORTS = ("rows", "rate")


def select(rules: RuleList, class_: str | None, sort: str | None) -> list[Rule]:
    """The rules that predict `class_`, largest first by `sort`; by default all, in tree order."""
    ids = rules.ids
    if class_ is not None:
        wanted = _class_index(rules, class_)
        ids = [node for node in ids if rules.choice and rules.choice[node] == wanted]
    if sort is not None:
        seen = rules.train
        if sort not in SORTS:
            raise Invalid("unknown_sort", f"Rules sort by 'rows' or 'rate', not by {sort!r}.")
        ids = sorted(ids, key=lambda node: -seen.rows[node])
        if sort == "rate":
            ids.sort(key=lambda node: (not seen.rows[node], -(seen.rate(node) or 0)))
    return list(map(rules.rule, ids))


def _class_index(rules: RuleList, name: str) -> int:
    model = rules.model
    if not model.classes:
        raise Invalid("unknown_class", "This model predicts a number, so it has no classes.")
    if name in rules.keys:
        return rules.keys.index(name)
    try:
        return [model.target.encode(label) for label in model.classes].index(
            model.target.encode(name)
        )
    except (Invalid, ValueError):
        hint = suggestion(name, rules.keys) or f" It has {', '.join(map(repr, rules.keys[:20]))}."
        raise Invalid("unknown_class", f"The model has no class {name!r}.{hint}") from None


def long_lists(chosen: list[Rule]) -> dict[Condition, str]:
    """A name for each long list of categories, under which it is stated once."""
    names: dict[object, str] = {}
    found = dict.fromkeys(c for rule in chosen for c in rule.conditions)
    return {
        condition: names.setdefault(
            (condition.attribute, condition.codes), f"list {len(names) + 1}"
        )
        for condition in found
        if condition.is_long
    }


def amount(value: float, digits: int = 4) -> str:
    """A measured number, rounded for reading: all of its whole digits, and `digits` at least."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def rows_text(rows: float) -> str:
    return f"{count_text(rows)} row{'s' * (rows != 1)}"


def count_text(rows: float) -> str:
    return f"{rows:.2g}" if rows < 1 else f"{rows:,.1f}".removesuffix(".0")


def answer_text(rules: RuleList, node: int) -> str:
    """A node's class with its probability, or its number."""
    if rules.choice is None:
        return amount(rules.tree.value.item(node, 0), rules.digits)
    probability = rules.tree.value.item(node, rules.choice[node])
    return f"{shown(rules.model.answers[node])} ({percent(probability)})"
