"""The parts of a model's page that take more than a template: rules, mistakes, a command."""

import json
import shlex
from typing import Any

import numpy as np

from secateur.engine.tree import COLUMN
from secateur.model.rules import Rule, RuleList
from secateur.tables.column import Column

MOST_RULES, MOST_CLASSES_IN_MATRIX, LISTED_MISTAKES = 1000, 30, 20


def largest_rules(rules: RuleList) -> list[Rule]:
    """Most rows first. A list that is cut short holds leaves alone, which takes no walk."""
    is_cut = rules.tree.n_leaves > MOST_RULES
    ids = np.flatnonzero(rules.tree.is_leaf).tolist() if is_cut else rules.ids
    ids = sorted(ids, key=lambda node: -rules.train.rows[node])
    return list(map(rules.rule, ids[:MOST_RULES] if is_cut else ids))


def commonest_mistakes(confusion: list[list[float]]) -> list[tuple[int, int]]:
    """The (actual, predicted) places of the largest cells off the diagonal."""
    cells = np.array(confusion, np.float64)
    np.fill_diagonal(cells, 0)
    largest = np.argsort(-cells, axis=None, kind="stable")[:LISTED_MISTAKES].tolist()
    return [divmod(at, len(cells)) for at in largest if cells.flat[at]]


def curl_command(url: str, rules: RuleList, needs_key: bool) -> str:
    """A prediction to paste into a shell. Its row is made of the tree's own values."""
    row: dict[str, Any] = {column.name: _category(column) for column in rules.model.columns}
    for node in np.flatnonzero(~rules.tree.is_leaf)[:1000][::-1].tolist():
        condition = rules.branches[node][0].condition
        if condition.attribute.op == COLUMN and condition.op == "<=":
            row[condition.attribute.name] = condition.attribute.bound(condition.high)
    lines = [f"curl {shlex.quote(url)}"]
    if needs_key:
        lines.append('-H "Authorization: Bearer $SECATEUR_KEY"')
    lines.append(f"--json {shlex.quote(json.dumps({'rows': [row]}))}")
    return " \\\n  ".join(lines)


def _category(column: Column) -> Any:
    return column.categories[0] if column.categories else None
