"""What a node tests, a column or an attribute built from columns, and how its values are shown."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from secateur.engine.tree import COLUMN, DAY, HOUR, MONTH, PAIR, RATIO, SUM, WEEKDAY, YEAR, Record
from secateur.model.model import Label
from secateur.tables.column import Column

DATE_PARTS = {YEAR: "year", MONTH: "month", DAY: "day", WEEKDAY: "weekday", HOUR: "hour"}
OP_NAMES = {COLUMN: "column", SUM: "sum", RATIO: "ratio", PAIR: "pair", **DATE_PARTS}

# Text that could be taken for a part of the rule around it is put in quotes.
_SYNTAX = re.compile(r'[",{}()\\]|(^| )([-+*/<>=!]+|and|in)( |$)|^(missing|unseen)$|^ | $|^$|  ')


def label_key(label: Label) -> str:
    """A class or a category as text, as it is spelt in the keys of a JSON object."""
    return label if isinstance(label, str) else json.dumps(label)


def printable(text: str) -> str:
    """`text` on one line, with an escape for each character that cannot be seen."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown(label: Label) -> str:
    """A name, category or class as a rule prints it: bare, unless that could be misread."""
    text = label_key(label)
    if text.isprintable() and not _SYNTAX.search(text):
        return text
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(value + 0.0).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Attribute:
    """An expression of `engine.tree`. `a` and `b` are one column unless the op takes two."""

    op: int
    a: Column
    b: Column
    scale: float = 0.0

    @classmethod
    def of(cls, node: Record, columns: Sequence[Column]) -> "Attribute":
        a, b = columns[node["column"]], columns[node["second"]]
        return cls(int(node["op"]), a, b, float(node["scale"]))

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.a, self.b) if self.op in (SUM, RATIO, PAIR) else (self.a,)

    @cached_property
    def type(self) -> str:
        """`number`, `category` or `date`."""
        return self.a.type if self.op in (COLUMN, PAIR) else "number"

    @property
    def name(self) -> str:
        """A column's own name, or the expression."""
        return self.a.name if self.op == COLUMN else self.text

    @cached_property
    def text(self) -> str:
        a, b = shown(self.a.name), shown(self.b.name)
        if self.op == COLUMN:
            return a
        if self.op == PAIR:
            return f"({a}, {b})"
        return f"{DATE_PARTS[self.op]}({a})" if self.op in DATE_PARTS else self.formula(a, b)

    def formula(self, a: str, b: str, scale: str | None = None) -> str:
        """A sum or a ratio of the operands `a` and `b`. `scale` spells the factor, unsigned."""
        if self.op == RATIO:
            return f"{a} / {b}"
        factor = "" if abs(self.scale) == 1 else f"{scale or number_text(abs(self.scale))} * "
        return f"{a} {'-' if self.scale < 0 else '+'} {factor}{b}"

    @property
    def n_categories(self) -> int:
        return len(self.a.categories) * (len(self.b.categories) if self.op == PAIR else 1)

    def parts(self, code: int) -> tuple[int, ...]:
        """A category's code in each of `columns`."""
        return divmod(code, int(self.scale)) if self.op == PAIR else (code,)

    def categories(self, codes: Iterable[int]) -> list[Any]:
        """The categories with these codes; for a pair of columns, a tuple of two each."""
        if self.op != PAIR:
            return [self.a.categories[code] for code in codes]
        return [(self.a.categories[a], self.b.categories[b]) for a, b in map(self.parts, codes)]

    def category_texts(self, codes: Iterable[int]) -> list[str]:
        if self.op != PAIR:
            return list(map(shown, self.categories(codes)))
        return [f"({shown(a)}, {shown(b)})" for a, b in self.categories(codes)]

    def bound(self, value: float) -> Any:
        """A threshold as JSON: a number or an ISO date."""
        if self.type == "date":
            return self.a.decode(value)
        return int(value) if value.is_integer() and abs(value) <= 2**53 else value

    def bound_text(self, value: float) -> str:
        return self.bound(value) if self.type == "date" else number_text(value)
