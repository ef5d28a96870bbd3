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
from secateur.model.attributes import shown
from secateur.model.rules import Rule, RuleList

_MOST_COLUMNS = 900  # in one SELECT; MySQL allows the fewest


class Plan(NamedTuple):
    steps: list[Step]
    carried: list[str]  # the names, from those steps, that the outputs need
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

    def outputs(references: list[str]) -> str:
        return _listed(zip(map(writer.name, titles), plan.outputs(*references), strict=True))

    if writer.dialect.steps == "with":
        query = _chained(steps, outputs(plan.carried), source, writer.dialect.drop)
    elif writer.dialect.steps == "nested":
        join, references = _nested(steps, plan.carried, writer)
        query = f"SELECT t.*,\n{outputs(references)}\nFROM {source}\n{join}"
    else:
        query = _lateral(steps, outputs(plan.carried), source, writer.dialect.steps)
    return f"-- {_comment(headline(rules, origin))}\n{query}\n".encode()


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
    return Plan([step], [found], partial(_looked_up, rules, writer))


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
    model = rules.model
    if not model.classes:
        return Plan([*steps, find_rule], [*sums, found], lambda *both: list(both))

    scores = sums
    if model.costs is not None:
        scores = {names.new("score"): f"-({weighted(list(sums), c)})" for c in model.costs.T}
        steps.append(scores)
    best, choice = names.new("best"), names.new("choice")
    steps.append({best: writer.call(greatest, list(scores))})
    steps.append({**find_rule, choice: first_of_the_best(scores, best, range(len(scores)))})
    labels = [f"WHEN {i} THEN {writer.label(label)}" for i, label in enumerate(model.classes)]
    return Plan(steps, [choice, found, *sums], lambda i, *rest: [_case(i, labels), *rest])


def _listed(columns: Iterable[tuple[str, str]]) -> str:
    return ",\n".join(f"  {expression} AS {name}" for name, expression in columns)


def _blocks(step: Step) -> list[str]:
    columns = list(step.items())
    starts = range(0, len(columns), _MOST_COLUMNS)
    return [_listed(columns[start : start + _MOST_COLUMNS]) for start in starts]


def _lateral(steps: list[Step], outputs: str, source: str, join: str) -> str:
    blocks = [block for step in steps for block in _blocks(step)]
    joins = [f"{join.format(x=block)} AS step_{i}" for i, block in enumerate(blocks, 1)]
    return "\n".join([f"SELECT t.*,\n{outputs}\nFROM {source}", *joins])


def _chained(steps: list[Step], outputs: str, source: str, drop: str) -> str:
    parts = []
    for i, step in enumerate(steps, 1):
        parts.append(f"step_{i}__ AS (SELECT\n{_listed(step.items())},\n  t.* FROM {source})")
        source = f"step_{i}__ AS t"
    working = ", ".join(name for step in steps for name in step)
    chain = ",\n".join(parts)
    return f"WITH {chain}\nSELECT t.* {drop} ({working}),\n{outputs}\nFROM {source}"


def _nested(steps: list[Step], carried: list[str], writer: Writer) -> tuple[str, list[str]]:
    """A join that gives each row its carried values, and how to refer to them.

    SQLite has no lateral join, but the argument of a table function sees the row before it.
    """
    if len(carried) == 1:
        steps, inner, references = steps[:-1], steps[-1][carried[0]], ["found.value"]
    else:
        # QUOTE writes a number so that it reads back the same, which JSON_ARRAY does not.
        items = writer.chain(" || ',' || ", [f"QUOTE({name})" for name in carried])
        inner = f"'[[' || {items} || ']]'"
        references = [f"JSON_EXTRACT(found.value, '$[{i}]')" for i in range(len(carried))]
    for step in reversed(steps):
        sources = ", ".join(f"(SELECT\n{block})" for block in _blocks(step))
        inner = f"(SELECT {inner}\nFROM {sources})"
    return f"CROSS JOIN JSON_EACH({inner}) AS found", references
