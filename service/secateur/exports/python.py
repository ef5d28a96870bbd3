"""Rules as a Python module that needs only the standard library."""

import inspect
import keyword
import math
import re
from dataclasses import asdict
from functools import cache

from secateur.engine.tree import BLEND, COLUMN, PAIR, RATIO
from secateur.exports import python_runtime
from secateur.exports.code import Identifiers, largest_last, numbered_categories, subtree_sizes
from secateur.exports.review import answer_text, rows_text
from secateur.exports.source import Origin, headline
from secateur.model.attributes import DATE_PARTS, Attribute, label_key
from secateur.model.conditions import Condition
from secateur.model.rules import RuleList
from secateur.tables.cells import MISSING_WORDS
from secateur.tables.column import Column

_PLAIN = 12  # up to this many levels, and branches, are written as if, elif and else

_DOCSTRING = '''"""Call `predict(row)` with a dict of the columns; None is a missing value.

`rule(row)` gives the id of the rule that answered.{more}
"""'''

_SINGLE = """
def predict(row):
    return _ANSWERS[rule(row)]{pick}
"""
_SINGLE_PROBABILITIES = """
def probabilities(row):
    return dict(zip(CLASSES, _ANSWERS[rule(row)][1]))
"""
_BLENDED_NUMBER = """
def predict(row):
    return sum(share * _ANSWERS[rule] for rule, share in _shares(row))
"""
_BLENDED_CLASS = """
def predict(row):
    blend = list(probabilities(row).values())
    return CLASSES[_first_of_the_best(enumerate({scores}))]


def probabilities(row):
    blend = [0.0] * len(CLASSES)
    for rule, share in _shares(row):
        blend = [total + share * p for total, p in zip(blend, _ANSWERS[rule][1])]
    return dict(zip(CLASSES, blend))
"""
_LEAST_COST = "-sum(p * cost for p, cost in zip(blend, costs)) for costs in _COSTS"
_BLENDED_RULE = '''
def rule(row):
    return _first_of_the_best(_shares(row))


def _shares(row):
    """Each rule that the row reaches, with its share. A missing value goes down every branch."""
'''


def render(rules: RuleList, origin: Origin) -> bytes:
    model = rules.model
    constants = [f"MODEL = {asdict(origin)!r}", f"COLUMNS = {[c.name for c in model.columns]!r}"]
    constants += [f"CLASSES = {list(model.classes)!r}"] * bool(model.classes)
    body = _Body(rules)
    tables = []
    if not rules.blends:
        entry = _SINGLE.format(pick="[0]" if model.classes else "")
        entry += ("\n" + _SINGLE_PROBABILITIES) * bool(model.classes) + "\n\ndef rule(row):\n"
    elif not model.classes:
        entry = f"{_BLENDED_NUMBER}\n{_BLENDED_RULE}"
    else:
        scores = "blend" if model.costs is None else _LEAST_COST
        entry = f"{_BLENDED_CLASS.format(scores=scores)}\n{_BLENDED_RULE}"
        if model.costs is not None:
            tables.append(f"_COSTS = {model.costs.T.tolist()!r}  # [predicted][actual]")

    tables += [f"# Each rule's {'class and probabilities' if model.classes else 'number'}."]
    tables.append("_ANSWERS = {")
    for node in sorted(rules.ids):
        answer = model.answers[node]
        row = (answer, tuple(rules.tree.value[node].tolist())) if model.classes else answer
        tables.append(f"    {node}: {row!r},")
    tables.append("}")

    # Users' text is in `body.lines` alone, so it cannot call a function into the module.
    helpers = _helpers(entry + " ".join(body.calls))
    if "_MISSING_WORDS" in helpers:
        tables.append(f"_MISSING_WORDS = {sorted(MISSING_WORDS)!r}")
    imports = [f"import {name}" for name in ("math", "re", "unicodedata") if f" {name}." in helpers]
    imports += ["from datetime import datetime"] * ("datetime." in helpers)
    more = "\n`probabilities(row)` gives each class's probability." * bool(model.classes)
    sections = [
        # In the first two lines, a comment that holds a user's text could name an encoding.
        _DOCSTRING.format(more=more),
        f"# {headline(rules, origin)}",
        "\n".join(imports),
        "\n".join(constants),
        entry + "\n".join(body.lines),
        "\n" + "\n".join(tables),
        helpers and "\n" + helpers,
    ]
    return ("\n\n".join(filter(None, sections)) + "\n").encode()


@cache
def _sources() -> dict[str, str]:
    """The runtime's functions, without their annotations."""
    functions = {n: f for n, f in vars(python_runtime).items() if inspect.isfunction(f)}
    sources = {}
    for name, function in functions.items():
        parameters = inspect.signature(function).parameters.values()
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        sources[name] = f"def {name}{bare}:\n" + inspect.getsource(function).split("\n", 1)[1]
    return sources


def _helpers(code: str) -> str:
    """The runtime's functions that `code` calls, and that those call: each calls earlier ones."""
    needed: list[str] = []
    for name, source in reversed(_sources().items()):
        if re.search(rf"\b{name}\(", code):
            needed.insert(0, source)
            code += source
    return "\n\n".join(needed).rstrip()


class _Body:
    """The lines of the function that walks the tree.

    Python limits how deep code nests, so below the first levels, and wherever it blends, a node's
    largest branch comes last and is not indented.
    """

    def __init__(self, rules: RuleList) -> None:
        self._rules, self._sizes = rules, subtree_sizes(rules.tree)
        names = Identifiers([*keyword.kwlist, "row"])
        self.calls: list[str] = []
        self._columns = {column.name: names.new(column.name) for column in rules.model.columns}
        self._values = {
            a: self._columns[a.a.name] if a.op == COLUMN else names.of(a) for a in rules.attributes
        }
        lines = [f"{self._columns[c.name]} = {self._read(c)}" for c in rules.model.columns]
        lines += [f"{x} = {self._construct(a)}" for a, x in self._values.items() if a.op != COLUMN]
        self.lines = [f"    {line}" for line in lines] + [""] * bool(lines)
        if rules.blends:
            self.lines.append("    _share_0 = 1.0")
        self._walk(0, 0)

    def _call(self, function: str, *arguments: str) -> str:
        self.calls.append(f"{function}(")
        return f"{function}({', '.join(arguments)})"

    def _read(self, column: Column) -> str:
        options = {
            "decimal": column.type == "number" and column.decimal == "," and column.decimal,
            "unit": column.type == "number" and column.unit,
            "case_sensitive": column.type == "category" and column.case_sensitive,
            "numbered": {n: key for n, key in numbered_categories(column).items() if n != key},
            "has_time": column.type == "date" and column.has_time,
            "order": column.type == "date" and column.date_order != "ymd" and column.date_order,
        }
        given = [f"{name}={value!r}" for name, value in options.items() if value]
        return self._call(f"_{column.type}", "row", repr(column.name), *given)

    def _construct(self, attribute: Attribute) -> str:
        a, b = self._columns[attribute.a.name], self._columns[attribute.b.name]
        if attribute.op in DATE_PARTS:
            return self._call("_part", a, repr(DATE_PARTS[attribute.op]))
        missing = f"{a} is None or {f'not {b}' if attribute.op == RATIO else f'{b} is None'}"
        if attribute.op == PAIR:
            return f"None if {missing} else ({a}, {b})"
        return f"None if {missing} else {self._call('_finite', attribute.formula(a, b))}"

    def _walk(self, node: int, level: int) -> None:
        rules, indent = self._rules, "    " * (level + 1)
        add, share, inner = self.lines.append, f"_share_{level}", f"_share_{level + 1}"
        while ways := rules.branches[node]:
            blends = rules.tree.nodes["missing"][node] == BLEND
            if not rules.blends and level < _PLAIN and len(ways) <= _PLAIN:
                return self._choose(node, level)
            *nested, last = largest_last(ways, node, self._sizes)
            for to, condition in nested:
                if rules.blends:
                    add(f"{indent}if {inner} := {share} * ({self._test(condition, blends)}):")
                else:
                    add(f"{indent}if {self._test(condition)}:")
                (self._end if to == node else self._walk)(to, level + 1)
            if rules.blends:
                add(f"{indent}{share} *= {self._test(last.condition, blends)}")
            else:
                add(f"{indent}# else {last.condition.wording(8)}")
            if last.to == node:
                break
            node = last.to
        self._end(node, level)

    def _choose(self, node: int, level: int) -> None:
        ways = self._rules.branches[node]
        for i, (to, condition) in enumerate(ways):
            opening = f"{'elif' if i else 'if'} {self._test(condition)}:"
            if i == len(ways) - 1:
                opening = f"else:  # {condition.wording(8)}"
            self.lines.append("    " * (level + 1) + opening)
            (self._end if to == node else self._walk)(to, level + 1)

    def _end(self, node: int, level: int) -> None:
        rules, indent, share = self._rules, "    " * (level + 1), f"_share_{level}"
        note = f"# {answer_text(rules, node)}, {rows_text(rules.train.rows[node])}"
        if not rules.blends:
            self.lines.append(f"{indent}return {node}  {note}")
        elif self.lines[-1].startswith(f"{indent}{share} *="):
            self.lines += [f"{indent}if {share}:", f"{indent}    yield {node}, {share}  {note}"]
        else:
            self.lines.append(f"{indent}yield {node}, {share}  {note}")

    def _test(self, condition: Condition, blends: bool = False) -> str:
        """An expression for the share of a row that passes: a truth value, except in a blend."""
        attribute, op, x = condition.attribute, condition.op, self._values[condition.attribute]
        if op in ("missing", "present"):
            test = str(op == "present")
        elif condition.codes is None:
            low, high = (
                attribute.bound(at) if abs(at) < math.inf else 0
                for at in (condition.low, condition.high)
            )
            test = (
                f"{x} > {low!r}"
                if op == ">"
                else f"{f'{low!r} < ' * (op == 'range')}{x} <= {high!r}"
            )
        else:
            keys = [_key(attribute, code) for code in condition.ordered]
            if len(keys) == 1:
                test = f"{x} {'!=' if condition.excluded else '=='} {keys[0]}"
            else:
                test = f"{x} {op} {{{', '.join(keys)}}}"
        if blends:
            return f"{condition.missing!r} if {x} is None else {test}"
        if condition.missing:
            return f"{x} is None" if op == "missing" else f"{x} is None or {test}"
        if op == "present":
            return f"{x} is not None"
        return test if op in ("in", "missing") else f"{x} is not None and {test}"


def _key(attribute: Attribute, code: int) -> str:
    """A category as the runtime's `_category` gives it."""
    parts = zip(attribute.columns, attribute.parts(code), strict=True)
    keys = [column.key(label_key(column.categories[part])) for column, part in parts]
    return repr(tuple(keys) if attribute.op == PAIR else keys[0])
