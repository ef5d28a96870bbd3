"""The tree in Graphviz's DOT language."""

import textwrap

from secateur.exports.colours import mix, node_colours
from secateur.exports.review import answer_text, rows_text
from secateur.exports.source import Origin, headline
from secateur.model.metrics import counts
from secateur.model.rules import RuleList


def render(rules: RuleList, origin: Origin) -> bytes:
    tree, colours = rules.tree, node_colours(rules)
    rows = counts(tree.nodes["rows"])
    lines = [
        "digraph tree {",
        f"  graph [label={_label(headline(rules, origin))}, labelloc=t, fontname=Helvetica];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, color="#9aa4af",'
        " fontname=Helvetica, fontsize=11];",
        '  edge [color="#9aa4af", arrowhead=none, fontname=Helvetica, fontsize=10];',
    ]

    def leaf(name: str, node: int) -> str:
        label = _label(
            answer_text(rules, node), f"rule {node}, {rows_text(rules.train.rows[node])}"
        )
        fill = mix(colours[node], "#ffffff", 0.75)
        return f'  {name} [label={label}, color="{colours[node]}", fillcolor="{fill}"];'

    for node in range(len(tree)):
        if not (ways := rules.branches[node]):
            lines.append(leaf(str(node), node))
            continue
        label = _label(ways[0].condition.attribute.text, rows_text(rows[node]))
        lines.append(f"  {node} [label={label}];")
        for to, condition in ways:
            if to == node:
                lines.append(leaf(f"otherwise_{node}", node))
                lines.append(f'  {node} -> otherwise_{node} [label="otherwise", style=dashed];')
                continue
            before, after, also = condition.phrase(12)
            test = f"> {before.removesuffix(' <')} and {after}" if before else after
            width = 1 + 7 * rows[to] / (rows[0] or 1)
            lines.append(
                f"  {node} -> {to} [label={_label(test, also, width=32)}, penwidth={width:.1f}];"
            )
    return "\n".join([*lines, "}\n"]).encode()


def _label(*texts: str, width: int = 120) -> str:
    """Printable texts as one label, a line or more each. Graphviz reads `&` and `\\` as escapes."""
    lines = (
        line
        for text in texts
        if text
        for line in (textwrap.wrap(text, width) if len(text) > width else [text])
    )
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'
