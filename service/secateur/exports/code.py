"""What the formats that are run, not just read, have in common."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

import numpy as np

from secateur.engine.tree import COLUMN, PAIR, RATIO, SUM, Tree
from secateur.errors import Invalid
from secateur.model.attributes import DATE_PARTS, Attribute
from secateur.model.conditions import Branch
from secateur.model.rules import RuleList
from secateur.tables import cells
from secateur.tables.column import Column
from secateur.tables.names import tidy
from secateur.tables.numerals import read_number

# What is trimmed from a cell: Unicode's white space. Python adds four control characters to it.
SPACES = cells.SPACES.replace("\x1c\x1d\x1e\x1f", "")


def refuse_blends(rules: RuleList, format: str) -> None:
    if rules.blends:
        raise Invalid(
            "cannot_export",
            f"This model blends several leaves for a missing value (`missing: fractional`), and a "
            f"tree in {format} ends at one. Use the format python, sql or joblib, which blend, or "
            "train with `missing: learned`.",
        )


class Identifiers:
    """Gives out distinct names of lower-case ASCII, which are safe in any language."""

    def __init__(self, taken: Iterable[str] = (), suffix: str = "") -> None:
        self._taken, self._suffix = set(taken), suffix
        self._last: dict[str, int] = {}

    def new(self, words: str) -> str:
        plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
        stem = "_".join(re.findall("[a-z0-9]+", plain))[:48].rstrip("_")
        stem = stem if stem[:1].isalpha() else f"x{stem}"
        name = stem + self._suffix
        while name in self._taken:
            self._last[stem] = self._last.get(stem, 1) + 1
            name = f"{stem}_{self._last[stem]}{self._suffix}"
        self._taken.add(name)
        return name

    def of(self, attribute: Attribute) -> str:
        a, b = attribute.a.name, attribute.b.name
        if attribute.op in DATE_PARTS:
            return self.new(f"{DATE_PARTS[attribute.op]} of {a}")
        joint = {SUM: "minus" if attribute.scale < 0 else "plus", RATIO: "over", PAIR: "with"}
        return self.new(a if attribute.op == COLUMN else f"{a} {joint[attribute.op]} {b}")


def spellings(column: Column, code: int) -> list[str]:
    """The texts by which an engine that folds less than predict does can know a category.

    They are those that training saw and, outside ASCII, their other cases and compositions.
    """
    seen = column.spellings(code)
    found = list(seen)
    for text in seen:
        if not text.isascii():
            cases = (text, text.lower(), text.upper(), text.title(), text.capitalize(), tidy(text))
            forms = (unicodedata.normalize(f, case) for case in cases for f in ("NFC", "NFD"))
            found += [form for form in dict.fromkeys(forms) if column.encode(form) == code]
    return list(dict.fromkeys(found))


def numbered_categories(column: Column) -> dict[str, str]:
    """Each category that a typed number stands for, by that number's text: 1067 for `01067`."""
    found = {}
    for code, shown in enumerate(column.categories):
        if isinstance(shown, str) and shown[-1:].isdigit():
            number = read_number(shown, column.decimal, "")
            if column.encode(number) == code:
                found[cells.spell(number)] = column.key(shown)
    return found


def separator(pair: Attribute) -> str:
    """A character to join a pair's two categories with, which none of them holds."""
    used = {char for column in pair.columns for shown in column.categories for char in str(shown)}
    return next(char for char in chain("|/~", map(chr, count(0x2500))) if char not in used)


def subtree_sizes(tree: Tree) -> list[int]:
    sizes = np.ones(len(tree), np.int64)
    for level in tree.levels[:0:-1]:
        np.add.at(sizes, tree.parent[level], sizes[level])
    return list(sizes.tolist())


def largest_last(branches: list[Branch], node: int, sizes: list[int]) -> list[Branch]:
    """A node's branches, with the largest subtree moved to the end.

    Code that nests every branch but the last is then at most log2(nodes) deep.
    """
    largest = max(reversed(branches), key=lambda way: 1 if way.to == node else sizes[way.to])
    return [way for way in branches if way is not largest] + [largest]
