"""Rules as JSON."""

from dataclasses import asdict
from functools import cache
from typing import Any

import orjson

from secateur.exports.review import long_lists, select
from secateur.exports.source import Origin
from secateur.model.conditions import Condition
from secateur.model.metrics import counts
from secateur.model.rules import Outcomes, RuleList

MOST_INLINE_CATEGORIES = 1_000_000  # in all the rules' long lists together


def render(
    rules: RuleList, origin: Origin, class_: str | None = None, sort: str | None = None
) -> bytes:
    chosen = select(rules, class_, sort)
    names = long_lists(chosen)
    inline = sum(len(c.ordered) for rule in chosen for c in rule.conditions if c in names)
    if inline <= MOST_INLINE_CATEGORIES:
        names = {}

    @cache
    def written(condition: Condition) -> orjson.Fragment:
        shared = {"list": names[condition]} if condition in names else {}
        return orjson.Fragment(orjson.dumps(condition.to_json(not shared) | shared))

    keys, values = rules.keys, rules.tree.value
    items = []
    for rule in chosen:
        item: dict[str, Any] = {
            "id": rule.id,
            "conditions": list(map(written, rule.conditions)),
            "otherwise": rule.otherwise,
            "prediction": rule.prediction,
            "probabilities": dict(zip(keys, values[rule.id].tolist(), strict=True))
            if keys
            else None,
            **_observed(rules.train, rule.id, keys),
            "held_out": None,
        }
        if (seen := rules.held_out) is not None:
            item["held_out"] = {
                **_observed(seen, rule.id, keys),
                "interval": seen.interval(rule.id),
            }
        items.append(item)
    source = asdict(origin)
    lists = {name: c.attribute.categories(c.ordered) for c, name in names.items()}
    return orjson.dumps(
        {
            "model": source.pop("id"),
            **source,
            "target": rules.model.target.name,
            "rules": items,
            **({"lists": lists} if lists else {}),
        }
    )


def _observed(seen: Outcomes, node: int, keys: list[str]) -> dict[str, Any]:
    rows, rate = seen.rows[node], seen.rate(node)
    if not keys:
        spread = seen.deviation(node) if rows else None
        return {"rows": rows, "mean": rate, "standard_deviation": spread}
    observed = dict(zip(keys, counts(seen.stats[node]), strict=True))
    return {"rows": rows, "counts": observed, "rate": rate}
