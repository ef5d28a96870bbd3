"""The query: steps that read the cells and find the rule, then the answers looked up by rule."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from secateur.engine.routing import TIE
from secateur.engine.tree import Floats
from secateur.exports.code import Identifiers
from secateur.exports.source import Origin, headline
from secateur.exports.sql.conditions import Conditions, Step
from secateur.exports.sql.dialects import Writer
from secateur.exports.sql.layouts import Parts, assemble, listed
from secateur.model.attributes import shown
from secateur.model.rules import Rule, RuleList

_SINGLE = "Cells are read as the service reads them, then one CASE finds the rule that answers."
_BLENDED = "Cells are read as the service reads them, then each rule adds its share of the answer."


class Plan(NamedTuple):
    steps: list[Step]
    carried: dict[str, bool]  # the steps' names that the outputs need, and which are integers
    # Given a way to refer to each of those: prediction, rule, then each class's probability.
    outputs: Callable[..., list[str]]


def render(
    rules: RuleList,
    origin: Origin,
    dialect: str = "sqlite",
    table: str = "data",
    identifier_case: str = "preserve",
) -> bytes:
    writer = Writer(dialect, identifier_case)
    source = f"{writer.table(table)} AS t"
    # The suffix keeps the steps' names apart from SQL's words and from the table's own columns.
    names = Identifiers((column.name.lower() for column in rules.model.inputs), "__")
    conditions = Conditions(rules, writer, names)
    plan = (_blended if rules.blends else _single)(rules, writer, conditions, names)
    steps = [step for step in conditions.steps + plan.steps if step]
    titles = ["prediction", "rule", *(f"probability_{key}" for key in rules.keys)]

    def outputs(references: Iterable[str]) -> str:
        return listed(zip(map(writer.new_name, titles), plan.outputs(*references), strict=True))

    query = assemble(Parts(source, steps, plan.carried, outputs), writer)
    legend = _BLENDED if rules.blends else _SINGLE
    return f"-- {_comment(headline(rules, origin))}\n-- {legend}\n{query}\n".encode()


def _comment(line: str) -> str:
    # Spark continues a comment after a backslash, and clients expand `$(name)` even in one.
    return line.replace("$(", "$ (").replace("${", "$ {") + "." * line.endswith("\\")


def _passed(rule: Rule, writer: Writer, conditions: Conditions) -> str:
    return writer.chain(" AND ", list(map(conditions.passes, rule.conditions)))


def _case(subject: str, cases: list[str], default: str = "") -> str:
    if not cases:
        return default
    lines = [f"CASE {subject}".strip(), *cases, *[f"ELSE {default}"] * bool(default)]
    return "\n    ".join(lines) + "\n  END"


def _single(rules: RuleList, writer: Writer, conditions: Conditions, names: Identifiers) -> Plan:
    """One flat CASE finds the rule. Engines allow few levels of CASE inside CASE."""
    found = names.new("rule")
    cases = [
        f"WHEN {_passed(rule, writer, conditions)} THEN {rule.id}"
        + (f"  -- {_comment(shown(rule.prediction))}" if rules.keys else "")
        for rule in rules
        if rule.conditions
    ]
    step = {found: _case("", cases) or "0"}
    return Plan([step], {found: True}, partial(_looked_up, rules, writer))


def _looked_up(rules: RuleList, writer: Writer, found: str) -> list[str]:
    ids = np.sort(rules.ids)
    numbers = []
    for column in rules.tree.value[ids].T:
        filled = np.flatnonzero(column)
        pairs = zip(ids[filled].tolist(), column[filled].tolist(), strict=True)
        lookups = [f"WHEN {node} THEN {writer.double(value)}" for node, value in pairs]
        numbers.append(_case(found, lookups, "0e0"))
    if rules.choice is None:
        return [numbers[0], found]
    by_class: dict[int, list[str]] = {}
    for node in ids.tolist():
        by_class.setdefault(rules.choice[node], []).append(str(node))
    lookups = [
        f"WHEN {found} IN ({', '.join(nodes)}) THEN {writer.label(rules.model.classes[choice])}"
        for choice, nodes in sorted(by_class.items())
    ]
    return [_case("", lookups), found, *numbers]


def _blended(rules: RuleList, writer: Writer, conditions: Conditions, names: Identifiers) -> Plan:
    """Each rule takes a share of the row, and the answer is a sum over the rules."""
    ids, greatest = sorted(rules.ids), writer.dialect.greatest
    shares = {}
    for rule in map(rules.rule, ids):
        factors = [
            f"CASE WHEN {conditions.value(c.attribute)} IS NULL THEN {writer.double(c.missing)} "
            "ELSE 1 END"
            for c in rule.conditions
            if c.is_blended
        ]
        passed, share = _passed(rule, writer, conditions), writer.chain(" * ", factors) or "1e0"
        shares[names.new(f"share {rule.id}")] = f"CASE WHEN {passed}\n    THEN {share} ELSE 0 END"

    def weighted(terms: list[str], weights: Floats) -> str:
        filled = np.flatnonzero(weights).tolist()
        products = [f"{terms[i]} * {writer.double(weights.item(i))}" for i in filled]
        return writer.chain("\n    + ", products) or "0e0"

    def first_of_the_best(scores: Iterable[str], best: str, results: Iterable[int]) -> str:
        pairs = zip(scores, results, strict=True)
        return _case("", [f"WHEN {score} >= {best} - {TIE} THEN {i}" for score, i in pairs])

    terms = list(shares)
    sums = {names.new("blend"): weighted(terms, column) for column in rules.tree.value[ids].T}
    heaviest, found = names.new("heaviest"), names.new("rule")
    steps = [shares, {**sums, heaviest: writer.call(greatest, terms)}]
    find_rule = {found: first_of_the_best(terms, heaviest, ids)}
    model, numbers = rules.model, dict.fromkeys(sums, False)
    if not model.classes:
        return Plan([*steps, find_rule], {**numbers, found: True}, lambda *both: list(both))

    scores = sums
    if model.costs is not None:
        scores = {names.new("score"): f"-({weighted(list(sums), c)})" for c in model.costs.T}
        steps.append(scores)
    best, choice = names.new("best"), names.new("choice")
    steps.append({best: writer.call(greatest, list(scores))})
    steps.append({**find_rule, choice: first_of_the_best(scores, best, range(len(scores)))})
    labels = [f"WHEN {i} THEN {writer.label(label)}" for i, label in enumerate(model.classes)]
    return Plan(
        steps, {choice: True, found: True, **numbers}, lambda i, *rest: [_case(i, labels), *rest]
    )
