"""Rules as CSV: one a line, for a reviewer's spreadsheet."""

import csv
import io
from typing import Any

from secateur.exports.review import select
from secateur.exports.source import Origin
from secateur.model.attributes import label_key
from secateur.model.metrics import counts
from secateur.model.rules import RuleList
from secateur.tables.spreadsheet import guard


def render(
    rules: RuleList, origin: Origin, class_: str | None = None, sort: str | None = None
) -> bytes:
    keys, train, held_out = rules.keys, rules.train, rules.held_out
    rate = "rate" if keys else "mean"
    header = ["rule", "conditions", "prediction", "rows", "share", rate]
    header += [f"{kind}_{key}" for kind in ("probability", "count") for key in keys]
    header += [] if keys else ["standard_deviation"]
    header += [f"held_out_{name}" for name in ("rows", rate, "low", "high") if held_out]
    source = [guard(origin.id), guard(origin.name or ""), origin.version]

    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow([*header, "model", "name", "version"])
    total = sum(train.rows) or 1
    for node, conditions, _, prediction in select(rules, class_, sort):
        rows = train.rows[node]
        text = " and ".join(condition.text for condition in conditions) or "always"
        line: list[Any] = [node, guard(text), guard(label_key(prediction))]
        line += [rows, rows / total, train.rate(node)]
        if keys:
            line += rules.tree.value[node].tolist() + counts(train.stats[node])
        else:
            line.append(train.deviation(node) if rows else None)
        if held_out:
            line += [
                held_out.rows[node],
                held_out.rate(node),
                *(held_out.interval(node) or ("", "")),
            ]
        writer.writerow(line + source)
    body = file.getvalue()
    # Without a byte order mark, Excel reads UTF-8 as the system's code page.
    return body.encode("ascii" if body.isascii() else "utf-8-sig")
