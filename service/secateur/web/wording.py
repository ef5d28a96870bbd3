"""Jinja filters that put values into words, the way the exported rules do."""

import re
from typing import Any

from markupsafe import Markup, escape

from secateur.exports.colours import class_colour
from secateur.exports.review import amount, answer_text, count_text, rows_text
from secateur.model.attributes import label_key, printable
from secateur.model.conditions import percent


def plural(n: float, noun: str) -> str:
    return f"{count_text(n)} {noun}" + ("" if n == 1 else "s")


def label(value: Any) -> str:
    """A name, class, category or cell."""
    return printable(label_key(value))


def prose(message: str) -> Markup:
    """A note or a problem's detail, with its `field_names` set as code."""
    return Markup(re.sub(r"`([\w.: ]+)`", r"<code>\1</code>", str(escape(message))))


def moment(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def _or_dash(words: Any) -> Any:
    return lambda value, *more: "\N{EN DASH}" if value is None else words(value, *more)


FILTERS = {
    "amount": _or_dash(amount),
    "percent": _or_dash(percent),
    "fixed": _or_dash(lambda value, places=3: f"{round(value, places) + 0.0:.{places}f}"),
    "label": _or_dash(label),
    "answer": answer_text,
    "figure": count_text,
    "rows": rows_text,
    "plural": plural,
    "prose": prose,
    "moment": moment,
    "colour": class_colour,
}
