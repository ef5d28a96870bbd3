"""Steps, each of which names values for the next, as one SELECT.

The result must have the table's columns and rows, in their order, and none of the steps' values.
No one way to write that runs everywhere.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from secateur.exports.sql.conditions import Step
from secateur.exports.sql.dialects import Writer

_MOST_COLUMNS = 900  # in one SELECT; MySQL allows the fewest


class Parts(NamedTuple):
    source: str  # the table, as `t`
    steps: list[Step]
    carried: dict[str, bool]  # the steps' names that the outputs need, and which are integers
    outputs: Callable[[Iterable[str]], str]  # the added columns, given how to refer to those


def assemble(parts: Parts, writer: Writer) -> str:
    layouts = {"with": _chained, "json": _through_json, "row": _beside_the_row}
    return layouts.get(writer.dialect.steps, _lateral)(parts, writer)


def listed(columns: Iterable[tuple[str, str]]) -> str:
    return ",\n".join(f"  {expression} AS {name}" for name, expression in columns)


def _blocks(step: Step) -> list[str]:
    columns = list(step.items())
    starts = range(0, len(columns), _MOST_COLUMNS)
    return [listed(columns[start : start + _MOST_COLUMNS]) for start in starts]


def _lateral(parts: Parts, writer: Writer) -> str:
    blocks = (
        writer.dialect.steps.format(x=block) for step in parts.steps for block in _blocks(step)
    )
    joins = [f"{block} AS step_{i}" for i, block in enumerate(blocks, 1)]
    return "\n".join([f"SELECT t.*,\n{parts.outputs(parts.carried)}\nFROM {parts.source}", *joins])


def _chained(parts: Parts, writer: Writer) -> str:
    source, tables = parts.source, []
    for i, step in enumerate(parts.steps, 1):
        # A step's values come first, so that they keep their names if the table has the same.
        tables.append(f"step_{i}__ AS (SELECT\n{listed(step.items())},\n  t.* FROM {source})")
        source = f"step_{i}__ AS t"
    working = ", ".join(name for step in parts.steps for name in step)
    final = f"SELECT t.* {writer.dialect.drop} ({working}),\n{parts.outputs(parts.carried)}"
    return "WITH " + ",\n".join(tables) + f"\n{final}\nFROM {source}"


def _subquery(parts: Parts, packed: str, fence: str = "") -> str:
    """The one carried value, or all of them as `packed`. Each step encloses the later ones."""
    steps, inner = parts.steps, packed
    if len(parts.carried) == 1:
        steps, (inner,) = steps[:-1], steps[-1].values()
    for step in reversed(steps):
        tables = (f"(SELECT\n{block}{fence}) AS s{i}" for i, block in enumerate(_blocks(step), 1))
        inner = f"(SELECT {inner}\nFROM {', '.join(tables)})"
    return inner


def _through_json(parts: Parts, writer: Writer) -> str:
    """SQLite has no lateral join, but the argument of a table function sees the row before it."""
    # QUOTE writes a number so that it reads back the same, which JSON_ARRAY does not.
    items = writer.chain(" || ',' || ", [f"QUOTE({name})" for name in parts.carried])
    references = [f"JSON_EXTRACT(found.value, '$[{i}]')" for i in range(len(parts.carried))]
    outputs = parts.outputs(references if references[1:] else ["found.value"])
    found = _subquery(parts, f"'[[' || {items} || ']]'")
    return f"SELECT t.*,\n{outputs}\nFROM {parts.source}\nCROSS JOIN JSON_EACH({found}) AS found"


def _beside_the_row(parts: Parts, writer: Writer) -> str:
    """PostgreSQL keeps the table's row whole, as one value.

    It would cache a lateral join by every mention of an earlier value, and fail past 1,664 of
    them. OFFSET 0 makes it work a value out once, not at each mention.
    """
    references = [
        f"CAST(found[{i}] AS INTEGER)" if is_integer else f"found[{i}]"
        for i, is_integer in enumerate(parts.carried.values(), 1)
    ]
    outputs = parts.outputs(references if references[1:] else ["found"])
    found = _subquery(parts, f"ARRAY[{', '.join(parts.carried)}]", "\n  OFFSET 0")
    inner = f"SELECT COALESCE(t.*) AS original, {found} AS found\nFROM {parts.source} OFFSET 0"
    return f"SELECT (original).*,\n{outputs}\nFROM ({inner}) AS scored"
