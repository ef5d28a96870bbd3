"""The tree as an SVG drawing, laid out here from left to right, so that each rule is a line.

A card holds the condition that leads to a node, its rows and its classes; a band is as wide as
the rows that pass. The drawing has no script and no style sheet, so a page with a strict
Content-Security-Policy can inline it, and restyle it through its class names.
"""

import textwrap
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from html import escape

import numpy as np

from secateur.engine.tree import MEAN, VARIANCE
from secateur.exports.colours import HIGH, LOW, MIDDLE, class_colour, mix, node_colours
from secateur.exports.review import amount, answer_text, rows_text
from secateur.exports.source import Origin, headline
from secateur.model.attributes import printable, shown
from secateur.model.conditions import Condition, percent
from secateur.model.metrics import count
from secateur.model.rules import RuleList

INK, MUTED, LINE = "#1b2430", "#5b6673", "#c9d0d8"
MARGIN, PADDING, LINE_HEIGHT, ROW_GAP, COLUMN_GAP = 24, 10, 16, 10, 48
WIDEST_BAND, MOST_CHARACTERS, MOST_LINES, MOST_IN_LEGEND = 28, 29, 4, 40
# Midway between branches farther apart than this, a card would be alone on the screen.
FARTHEST_CENTRED = 720

FONTS = "Helvetica, Arial, 'DejaVu Sans Condensed', sans-serif"  # the third is for a bare Linux
# Widths of Helvetica's and Arial's characters, in ems: no font is at hand to measure.
_WIDTHS = {
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZ&w", 0.72),
    **dict.fromkeys(" !',./:;I[\\]fijlt|", 0.28),
    **dict.fromkeys('"()*-`r{}', 0.35),
    **dict.fromkeys("%@MWm", 0.92),
}
_ASCII_WIDTHS = [_WIDTHS.get(chr(code), 0.57) for code in range(128)]


def text_width(text: str, size: float, bold: bool = False) -> float:
    if text.isascii():
        ems = sum(map(_ASCII_WIDTHS.__getitem__, text.encode()))
    else:
        ems = sum(
            1 if unicodedata.east_asian_width(c) in "WF" else _WIDTHS.get(c, 0.64) for c in text
        )
    return ems * size * (1.1 if bold else 1.02)


@dataclass(slots=True)
class Card:
    node: int
    depth: int
    is_rule: bool
    rows: float
    lines: list[str]  # the condition
    also: str  # what else passes it
    tooltip: str
    otherwise: bool = False
    is_folded: bool = False  # a split whose branches are not drawn
    children: list["Card"] = field(default_factory=list)
    span: float = 0  # the height that it takes with all below it
    top: float = 0  # of that span
    y: float = 0  # of its middle
    left: float = MARGIN
    width: float = 0

    @property
    def height(self) -> int:
        return LINE_HEIGHT * len(self.lines) + (38 if self.rows else 12)

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def place(self) -> str:
        """The attributes that name the card and put it in its place."""
        shift = f"translate({self.left:.0f} {self.y - self.height / 2:.0f})"
        return f'{_identity(self)} transform="{shift}"'


def render(rules: RuleList, origin: Origin) -> bytes:
    drawing = Drawing(rules)
    title = headline(rules, origin)
    heading = f"What predicts {_cut(shown(rules.model.target.name), 60)}"
    width = max(
        drawing.width, 2 * MARGIN + max(text_width(title, 12), text_width(heading, 18, True)), 480
    )
    legend, top = _legend(rules, min(width, 1200))
    height = top + drawing.height + MARGIN
    size = f'width="{width:.0f}" height="{height:.0f}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="tree" {size}'
        f' viewBox="0 0 {width:.0f} {height:.0f}"'
        f' role="img" font-family="{FONTS}" font-size="11" fill="{MUTED}">',
        f"<title>{escape(title)}</title>",
        f'<rect class="paper" {size} fill="#fff"/>',
        _text(MARGIN, 38, heading, f' class="ink" font-size="18" font-weight="bold" fill="{INK}"'),
        _text(MARGIN, 57, title, ' font-size="12"'),
        *legend,
        f'<g transform="translate(0 {top})">',
        '<g class="bands" fill="none" stroke-opacity="0.4">',
        *(band for card in drawing.cards for band in drawing.bands(card)),
        "</g>",
        *(
            f'<g class="node{" rule" * card.is_rule}" {card.place}>{drawing.face(card)}</g>'
            for card in drawing.cards
        ),
        "</g></svg>\n",
    ]
    return "\n".join(parts).encode()


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(text, False)}</text>'


def _box(x: float, y: float, width: float, height: float, fill: str, more: str = "") -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height}" fill="{fill}"{more}/>'
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _legend(rules: RuleList, width: float) -> tuple[list[str], int]:
    """The key to the colours, and where it ends."""
    entries = [
        (class_colour(i), _cut(printable(key), 30))
        for i, key in enumerate(rules.keys[:MOST_IN_LEGEND])
    ]
    if len(rules.keys) > MOST_IN_LEGEND:
        entries.append(("", f"and {len(rules.keys) - MOST_IN_LEGEND:,} more classes"))
    if not rules.keys:
        values = rules.tree.value[:, 0]
        ends = (
            (LOW, "lowest", values.min()),
            (MIDDLE, "overall", values[0]),
            (HIGH, "highest", values.max()),
        )
        entries = [
            (colour, f"{word}, {amount(value, rules.digits)}") for colour, word, value in ends
        ]
        entries.append(("", "A bar spans the mean ± one standard deviation."))
    parts, x, y = [], float(MARGIN), 72
    for colour, label in entries:
        room = text_width(label, 12) + 16 * bool(colour)
        if x > MARGIN and x + room > width - MARGIN:
            x, y = MARGIN, y + 20
        parts.append(_box(x, y, 11, 11, colour, ' rx="2"') if colour else "")
        parts.append(_text(x + 16 * bool(colour), y + 10, label, ' font-size="12"'))
        x += room + 16
    return ['<g class="legend">', "".join(parts), "</g>"], y + 30


def _wording(condition: Condition) -> tuple[list[str], str]:
    """A condition in short lines, and what else passes it, which follows the last of them."""
    before, after, also = condition.phrase(8)
    subject = f"{before} {condition.attribute.text}".lstrip()
    if after.startswith("not in") and len(after) > MOST_CHARACTERS:
        # The list is that of the other branches, whose cards show it.
        after = "is anything else"
    lines = _wrapped(subject)
    if len(lines[-1]) + len(after) < MOST_CHARACTERS:
        lines[-1] += f" {after}"
    else:
        lines += _wrapped(after)
    if also and len(lines[-1]) + 0.7 * len(also) > MOST_CHARACTERS:  # its letters are smaller
        lines.append("")
    return lines, also


def _wrapped(text: str) -> list[str]:
    if len(text) <= MOST_CHARACTERS:
        return [text]
    return textwrap.wrap(
        text, MOST_CHARACTERS, max_lines=MOST_LINES, placeholder=" …", break_on_hyphens=False
    )


class Drawing:
    """The cards in breadth-first order. Only the splits in `opened` show their branches."""

    def __init__(self, rules: RuleList, opened: Container[int] | None = None) -> None:
        self._rules = rules
        self._palette = list(map(class_colour, range(len(rules.keys))))
        rows = rules.tree.nodes["rows"].item
        self._total = rows(0) or 1
        self.cards = [
            Card(0, 0, not rules.branches[0], count(rows(0)), ["All rows"], "", "All rows")
        ]
        for card in self.cards:
            card.is_folded = not (card.is_rule or opened is None or card.node in opened)
            for to, condition in (
                () if card.is_rule or card.is_folded else rules.branches[card.node]
            ):
                if to == card.node:
                    also = "" if rules.train.rows[to] else "no rows"
                    words = ["otherwise"], also, condition.text
                    child = Card(
                        to, card.depth + 1, True, rules.train.rows[to], *words, otherwise=True
                    )
                else:
                    lines, also = _wording(condition)
                    child = Card(
                        to,
                        card.depth + 1,
                        not rules.branches[to],
                        count(rows(to)),
                        lines,
                        also,
                        condition.text,
                    )
                card.children.append(child)
            self.cards += card.children
        self._stack()
        self._columns()

    @cached_property
    def colours(self) -> list[str]:
        return node_colours(self._rules)

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """Where the bars of a regression start, and the range that they cover."""
        stats = self._rules.tree.stats
        means, spreads = stats[:, MEAN], np.sqrt(stats[:, VARIANCE])
        low = float((means - spreads).min())
        return low, float((means + spreads).max()) - low or 1

    def _stack(self) -> None:
        """Give each subtree a strip of its own, and centre each card on its children."""
        for card in reversed(self.cards):
            card.span = max(card.height + ROW_GAP, sum(child.span for child in card.children))
        for card in self.cards:
            top = card.top + (card.span - sum(child.span for child in card.children)) / 2
            for child in card.children:
                child.top, top = top, top + child.span
        for card in reversed(self.cards):
            ends = card.children[:1] + card.children[-1:]
            card.y = sum(end.y for end in ends) / 2 if ends else card.top + card.span / 2
            if ends and ends[1].y - ends[0].y > FARTHEST_CENTRED:
                card.y = ends[0].y
        self.height = self.cards[0].span - ROW_GAP / 2

    def _columns(self) -> None:
        """Siblings share a width, and stand just right of their parent."""
        self.cards[0].width = self._needed_width(self.cards[0])
        for card in self.cards:
            width = max(map(self._needed_width, card.children), default=0)
            for child in card.children:
                child.left, child.width = card.right + COLUMN_GAP, width
        rights = (c.right + 20 + self._answer_width(c) for c in self.cards if not c.children)
        self.width = max(rights) + MARGIN

    def _needed_width(self, card: Card) -> float:
        lines = [text_width(line, 13) for line in card.lines]
        lines[-1] += text_width(card.also, 11) + 6 * bool(card.also)
        return max(72, *lines, text_width(self.figures(card), 11)) // 1 + 1 + 2 * PADDING

    def figures(self, card: Card) -> str:
        if not card.rows:
            return "no training rows"
        figures = rows_text(card.rows)
        if card.is_rule:
            return f"{figures} ({percent(card.rows / self._total)})"
        label, detail = self._answer(card)
        return f"{figures} · {detail} {_cut(label, 16)}" if detail else f"{figures} · about {label}"

    def _answer(self, card: Card) -> tuple[str, str]:
        """A node's class and its probability, or its number."""
        rules, node = self._rules, card.node
        if rules.choice is None:
            return answer_text(rules, node), ""
        probability = rules.tree.value.item(node, rules.choice[node])
        return _cut(printable(rules.keys[rules.choice[node]]), 30), percent(probability)

    def _aside(self, card: Card) -> str:
        """In one quiet line, the answer of a rule that no training row reached."""
        return " · ".join([*filter(None, self._answer(card)), f"rule {card.node}"])

    def _answer_width(self, card: Card) -> float:
        if not card.rows:
            return text_width(self._aside(card), 11)
        label, detail = self._answer(card)
        return max(text_width(label, 14, True), text_width(f"{detail} · rule {card.node}", 11))

    def bands(self, card: Card) -> list[str]:
        """From a card to its children. They leave side by side, so their widths add up."""
        widths = [max(1.2, WIDEST_BAND * child.rows / self._total) for child in card.children]
        squeeze = min(1, WIDEST_BAND / (sum(widths) or 1))
        x, y = card.right, card.y - sum(widths) * squeeze / 2
        bands = []
        for child, width in zip(card.children, widths, strict=True):
            start, middle = y + width * squeeze / 2, x + COLUMN_GAP / 2
            curve = f"M{x:.0f} {start:.1f}C{middle:.0f} {start:.1f} {middle:.0f} {child.y:.0f}"
            dashes = ' stroke-dasharray="4 3"' * (not child.rows)
            bands.append(
                f'<path {_identity(child)} d="{curve} {x + COLUMN_GAP:.0f} {child.y:.0f}"'
                f' stroke="{self.colours[child.node]}" stroke-width="{width:.1f}"{dashes}/>'
            )
            y += width * squeeze
        return bands

    def face(self, card: Card) -> str:
        """What a card shows, about its top left corner."""
        width, height, colour = card.width, card.height, self.colours[card.node]
        fill, stroke = (mix(colour, "#ffffff", 0.9), colour) if card.is_rule else ("#fff", LINE)
        dashes = ' stroke-dasharray="4 3"' * (not card.rows)
        parts = [
            f"<title>{escape(card.tooltip, False)}</title>",
            f'<rect class="card" width="{width:.0f}" height="{height}" rx="6" fill="{fill}"'
            f' stroke="{stroke}"{dashes}/>',
        ]
        for i, line in enumerate(card.lines, 1):
            parts.append(
                f'<text x="{PADDING}" y="{3 + LINE_HEIGHT * i}">'
                f'<tspan class="ink" font-size="13" fill="{INK}">{escape(line, False)}</tspan>'
            )
            if card.also and i == len(card.lines):
                parts.append(f'<tspan dx="{6 * bool(line)}">{escape(card.also, False)}</tspan>')
            parts.append("</text>")
        if card.rows:
            parts.append(_text(PADDING, height - 19, self.figures(card)))
            parts += self._bar(card, height - 13, width - 2 * PADDING)
        if card.is_rule and not card.rows:
            parts.append(_text(width + 8, height / 2 + 4, self._aside(card)))
        elif card.is_rule:
            label, detail = self._answer(card)
            style = f' class="ink" font-size="14" font-weight="bold" fill="{INK}"'
            parts += [
                f'<path d="M{width:.0f} {height / 2 - 7:.0f}l9 7l-9 7z" fill="{colour}"/>',
                _text(width + 16, height / 2 - 2, label, style),
                _text(width + 16, height / 2 + 13, f"{detail} · rule {card.node}".lstrip(" ·")),
            ]
        return "".join(parts)

    def _bar(self, card: Card, y: float, width: float) -> list[str]:
        """The classes of a node's rows, or where their numbers lie."""
        rules = self._rules
        stats = (rules.train.stats if card.is_rule else rules.tree.stats)[card.node]
        parts = [_box(PADDING, y, width, 6, "#e3e7ec", ' class="track"')]
        if not rules.keys:
            low, extent = self._scale
            at = PADDING + width * (stats[MEAN] - low) / extent
            reach = width * stats[VARIANCE] ** 0.5 / extent
            parts.append(_box(at - reach, y, 2 * reach, 6, self.colours[card.node]))
            return [*parts, _box(at - 1, y - 2, 2, 10, INK, ' class="ink"')]
        lengths, x = stats * (width / (stats.sum() or 1)), float(PADDING)
        for label in np.flatnonzero(lengths >= 0.5).tolist():
            parts.append(_box(x, y, lengths.item(label), 6, self._palette[label]))
            x += lengths.item(label)
        return parts


def _identity(card: Card) -> str:
    return f'data-{"otherwise" if card.otherwise else "node"}="{card.node}"'
