"""Rules as plain text, for a person to read."""

import textwrap
from dataclasses import replace
from functools import cache

from secateur.exports.review import (
    amount,
    answer_text,
    count_text,
    long_lists,
    rows_text,
    select,
)
from secateur.exports.source import Origin, headline
from secateur.model.attributes import shown
from secateur.model.conditions import Condition, percent
from secateur.model.rules import Outcomes, Rule, RuleList


def render(
    rules: RuleList, origin: Origin, class_: str | None = None, sort: str | None = None
) -> bytes:
    chosen = select(rules, class_, sort)
    names = long_lists(chosen)

    @cache
    def worded(condition: Condition) -> str:
        name = names.get(condition)
        if rules.always_blends:  # the legend says so once
            condition = replace(condition, missing=0) if condition.op != "missing" else condition
        return condition.wording(list_name=name) if name else condition.text

    target = shown(rules.model.target.name)
    total = sum(rules.train.rows) or 1
    blocks = ["\n".join([headline(rules, origin), *_legend(rules, chosen, class_)])]
    for rule in chosen:
        lines = [_title(rules, rule, total)]
        if rule.conditions:
            lines.append("  if   " + "\n  and  ".join(map(worded, rule.conditions)))
        verb = "then" if rule.conditions else "always"
        lines.append(f"  {verb} {target} = {answer_text(rules, rule.id)}")
        if rules.train.rows[rule.id]:
            lines.append(f"       in training: {_record(rules.train, rule.id, rules.digits)}")
        if (seen := rules.held_out) is not None and seen.rows[rule.id]:
            record = _record(seen, rule.id, rules.digits) + _interval(seen, rule.id, rules.digits)
            lines.append(f"       held out:    {record}")
        blocks.append("\n".join(lines))
    for name, condition in {name: condition for condition, name in names.items()}.items():
        texts = condition.attribute.category_texts(condition.ordered)
        lines = [", ".join(texts[start : start + 8]) for start in range(0, len(texts), 8)]
        blocks.append(f"{name}, of {condition.attribute.text}:\n  " + ",\n  ".join(lines))
    return ("\n\n".join(blocks) + "\n").encode()


def _legend(rules: RuleList, chosen: list[Rule], class_: str | None) -> list[str]:
    """How to read the rules, as far as these ones need it."""
    sentences = []
    if class_ is not None:
        sentences.append(f"Only rules that predict {shown(class_)} are shown: {len(chosen):,}.")
    if rules.always_blends:
        sentences.append(
            "A row with a missing value goes down every branch of that split, in proportion to "
            "their rows, and gets the blend of the rules that it reaches."
        )
    elif rules.blends:
        sentences.append(
            "A row with a missing value is shared among rules as they say, and gets their blend."
        )
    elif rules.attributes:
        sentences.append("A missing value passes only a condition that says so.")
    if any(attribute.type == "category" for attribute in rules.attributes):
        sentences.append('An unseen category passes "!=", "not in" and "or unseen".')
    return textwrap.wrap(" ".join(sentences), 100)


def _title(rules: RuleList, rule: Rule, total: float) -> str:
    rows = rules.train.rows[rule.id]
    title = f"Rule {rule.id}{' (otherwise)' * rule.otherwise}"
    if not rows:
        return f"{title}: no training rows, so the answer of the split above"
    return f"{title}: {rows_text(rows)} ({percent(rows / total)})"


def _record(seen: Outcomes, node: int, digits: int) -> str:
    rows, rate = seen.rows[node], seen.rate(node) or 0
    if seen.choice is None:
        mean, deviation = amount(rate, digits), amount(seen.deviation(node), 3)
        return f"mean {mean}, sd {deviation} over {rows_text(rows)}"
    return f"{count_text(seen.hits(node))} of {count_text(rows)} ({percent(rate)})"


def _interval(seen: Outcomes, node: int, digits: int) -> str:
    ends = seen.interval(node)
    words = [amount(end, digits) if seen.choice is None else percent(end) for end in ends or ()]
    return f", 95% interval {' to '.join(words)}" if ends else ""
