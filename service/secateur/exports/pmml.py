"""A model as a PMML 4.4 TreeModel, in doubles."""

import re
import sys
from itertools import product
from xml.sax.saxutils import escape

from secateur import __version__
from secateur.engine.tree import COLUMN, PAIR, RATIO, SUM, UNSEEN
from secateur.errors import Invalid
from secateur.exports.calendar import date_part, days_since_1970
from secateur.exports.code import (
    Identifiers,
    largest_last,
    numbered_categories,
    refuse_blends,
    separator,
    spellings,
    subtree_sizes,
)
from secateur.exports.source import Origin, headline
from secateur.model.attributes import Attribute, label_key
from secateur.model.conditions import Condition
from secateur.model.metrics import counts
from secateur.model.predict import label_array
from secateur.model.rules import RuleList
from secateur.tables.column import Column

_MOST_LEVELS = 60  # readers recurse over nested nodes, so a deeper tree is written flatter
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
# These patterns have no square brackets, at which some readers cut a Constant short.
_SPACE = r"(?:\s|\p{Z}|\x85)"
_PADDED = rf"(?s)^{_SPACE}*(.*?){_SPACE}*\z"
_ISO = (
    r"^(\d{4})-(\d\d)-(\d\d)(?:.(\d\d):(\d\d)(?::(\d\d))?(?:\.\d+)?)?"
    r"\s?(?:Z|(-|\+)(\d\d):?(\d\d)?)?$"
)
_LABEL_TYPES = {"b": "boolean", "i": "integer", "f": "double", "O": "string"}


def render(rules: RuleList, origin: Origin) -> bytes:
    refuse_blends(rules, "PMML")
    model = rules.model
    names = Identifiers([model.target.name, *(column.name for column in model.columns)])
    fields = _Fields(rules, names)
    target = _xml(model.target.name)
    typed = 'optype="continuous" dataType="double"'
    if model.classes:
        typed = (
            f'optype="categorical" dataType="{_LABEL_TYPES[label_array(model.classes).dtype.kind]}"'
        )
    taken = {model.target.name, *(column.name for column in model.columns)}

    def output(name: str, rest: str) -> str:
        return f'<OutputField name="{_xml(names.new(name) if name in taken else name)}" {rest}/>'

    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        f'<Header description="{_xml(headline(rules, origin))}"'
        f' modelVersion="{origin.version or ""}">',
        f'<Application name="secateur" version="{__version__}"/></Header>',
        "<DataDictionary>",
        *map(_data_field, model.columns),
        f'<DataField name="{target}" {typed}>',
        *(f'<Value value="{_xml(key)}"/>' for key in rules.keys),
        "</DataField></DataDictionary>",
        f'<TreeModel modelName="{_xml(origin.name or origin.id)}" functionName="{model.task}"'
        ' missingValueStrategy="none" splitCharacteristic="multiSplit">',
        "<MiningSchema>",
        *(f'<MiningField name="{_xml(column.name)}"/>' for column in model.columns),
        f'<MiningField name="{target}" usageType="target"/></MiningSchema>',
        "<Output>",
        output("prediction", f'{typed} feature="predictedValue"'),
        output("rule", 'optype="categorical" dataType="string" feature="entityId"'),
        *(
            output(
                f"probability_{key}",
                f'optype="continuous" dataType="double" feature="probability" value="{_xml(key)}"',
            )
            for key in rules.keys
        ),
        "</Output>",
        *(
            ["<LocalTransformations>", *fields.derived, "</LocalTransformations>"]
            if fields.derived
            else []
        ),
        *_nodes(rules, fields),
        "</TreeModel></PMML>\n",
    ]
    return "\n".join(lines).encode()


def _xml(text: str) -> str:
    if _NOT_XML.search(text):
        detail = f"XML cannot hold the control character in {text!r}. Remove it and train again."
        raise Invalid("cannot_export", detail)
    return escape(text, _ENTITIES)


def _typed(is_text: bool) -> str:
    if is_text:
        return 'optype="categorical" dataType="string"'
    return 'optype="continuous" dataType="double"'


def _data_field(column: Column) -> str:
    opening = f'<DataField name="{_xml(column.name)}" {_typed(column.type != "number")}'
    if _as_numbers(column) and column.encode("NaN") == UNSEEN:
        return f'{opening}><Value value="NaN" property="missing"/></DataField>'
    return f"{opening}/>"


def _as_numbers(column: Column) -> dict[int, list[str]]:
    """By code: what a reader makes of a category that it is given as a number, such as `2.0`."""
    return {
        int(column.encode(key)): [t for t in (n, f"{n}.0") if column.encode(t) == UNSEEN]
        for n, key in numbered_categories(column).items()
    }


def _apply(function: str, *operands: str) -> str:
    return f'<Apply function="{function}">{"".join(operands)}</Apply>'


def _field(name: str) -> str:
    return f'<FieldRef field="{name}"/>'


def _where_present(name: str, expression: str) -> str:
    # An `if` with no third operand gives a missing value when its test fails.
    return _apply("if", _apply("isNotMissing", _field(name)), expression)


def _constant(value: str | float) -> str:
    if isinstance(value, str):
        return f'<Constant dataType="string">{_xml(value)}</Constant>'
    return f'<Constant dataType="double">{float(value)!r}</Constant>'


class _Fields:
    """The derived fields that the tree tests, and predicates on them. Names are kept as XML."""

    def __init__(self, rules: RuleList, names: Identifiers) -> None:
        self._names = names
        self.derived: list[str] = []
        self._columns = {column.name: self._read(column) for column in rules.model.columns}
        self._numbers = {column.name: _as_numbers(column) for column in rules.model.columns}
        self._separators = {a: separator(a) for a in rules.attributes if a.op == PAIR}
        self._tested = {attribute: self._construct(attribute) for attribute in rules.attributes}

    def _derive(self, name: str, expression: str, is_text: bool = False) -> str:
        typed = _typed(is_text)
        self.derived.append(f'<DerivedField name="{name}" {typed}>{expression}</DerivedField>')
        return name

    def _step(self, function: str, *operands: str | float) -> str:
        parts = (_field(x) if isinstance(x, str) else _constant(x) for x in operands)
        result = _apply(function, *parts)
        if function == "floor":  # some readers floor a missing value to 0
            result = _where_present(str(operands[0]), result)
        return self._derive(self._names.new("step"), result)

    def _read(self, column: Column) -> str:
        name = _xml(column.name)
        if column.type == "number":
            return name
        text = _apply("replace", _field(name), _constant(_PADDED), _constant("$1"))
        if column.type == "category" and not column.case_sensitive:
            text = _apply("lowercase", text)
        filled = _apply("greaterThan", _apply("stringLength", text), _constant(0))
        cleaned = _where_present(name, _apply("if", filled, text))
        name = self._derive(self._names.new(f"{column.name} text"), cleaned, is_text=True)
        return self._seconds(name, column.has_time) if column.type == "date" else name

    def _seconds(self, text: str, has_time: bool) -> str:
        """ISO text as seconds since 1970. Not every reader has PMML's own dates."""

        def captured(groups: str) -> str:
            digits = _apply("replace", _field(text), _constant(_ISO), _constant(groups))
            return self._derive(self._names.new("step"), _where_present(text, digits))

        step = self._step
        total = days_since_1970(captured("$1"), captured("$2"), captured("$3"), step)
        for units, own, offset in ((24, "0$4", "$70$8"), (60, "0$5", "$70$9")):
            total = step("+", step("*", total, units), step("-", captured(own), captured(offset)))
        if has_time:
            return step("+", step("*", total, 60), captured("0$6"))
        return step("*", step("floor", step("/", total, 1440)), 86400)

    def _construct(self, attribute: Attribute) -> str:
        if attribute.op == COLUMN:
            return self._columns[attribute.a.name]
        name, op = self._names.of(attribute), attribute.op
        a, b = (_field(self._columns[column.name]) for column in (attribute.a, attribute.b))
        both = _apply("and", _apply("isNotMissing", a), _apply("isNotMissing", b))
        if op == PAIR:
            joined = _apply("concat", a, _constant(self._separators[attribute]), b)
            return self._derive(name, _apply("if", both, joined), is_text=True)
        if op in (SUM, RATIO):
            result = _apply("+", a, _apply("*", _constant(attribute.scale), b))
            result = _apply("/", a, b) if op == RATIO else result
            finite = _apply("lessOrEqual", _apply("abs", result), _constant(sys.float_info.max))
            result = _apply("if", finite, result)
            if op == RATIO:
                result = _apply("if", _apply("notEqual", b, _constant(0)), result)
            return self._derive(name, _apply("if", both, result))
        seconds = self._columns[attribute.a.name]
        return self._derive(name, _field(date_part(op, seconds, self._step)))

    def predicate(self, condition: Condition) -> str:
        field, op = self._tested[condition.attribute], condition.op

        def simple(operator: str, value: str | None = None) -> str:
            valued = "" if value is None else f' value="{value}"'
            return f'<SimplePredicate field="{field}" operator="{operator}"{valued}/>'

        if op in ("missing", "present"):
            tests = [simple("isNotMissing")] if op == "present" else []
        elif condition.codes is None:
            low = [simple("greaterThan", repr(condition.low))] if op != "<=" else []
            high = [simple("lessOrEqual", repr(condition.high))] if op != ">" else []
            tests = [_compound("and", low + high)]
        else:
            texts = self._texts(condition)
            # Readers disagree about escapes inside an Array, so such a text stands alone.
            alone = [text for text in texts if len(texts) == 1 or not _fits_array(text)]
            parts = [simple("notEqual" if condition.excluded else "equal", _xml(t)) for t in alone]
            if len(alone) < len(texts):
                items = " ".join(f'"{escape(text)}"' for text in texts if _fits_array(text))
                parts.append(
                    f'<SimpleSetPredicate field="{field}" booleanOperator='
                    f'"{"isNotIn" if condition.excluded else "isIn"}">'
                    f'<Array type="string">{items}</Array></SimpleSetPredicate>'
                )
            # Some readers take a missing value to be unequal to everything.
            guard = [simple("isNotMissing")] * (condition.excluded and not condition.missing)
            tests = [_compound("and" if condition.excluded else "or", guard + parts)]
        return _compound("or", [simple("isMissing")] * bool(condition.missing) + tests)

    def _texts(self, condition: Condition) -> list[str]:
        attribute = condition.attribute
        joint = self._separators.get(attribute, "")
        each = (
            product(*map(self._spelt, attribute.columns, attribute.parts(c)))
            for c in condition.ordered
        )
        return [joint.join(parts) for group in each for parts in group]

    def _spelt(self, column: Column, code: int) -> list[str]:
        texts = spellings(column, code) + self._numbers[column.name].get(code, [])
        return texts if column.case_sensitive else list(dict.fromkeys(map(str.lower, texts)))


def _fits_array(text: str) -> bool:
    return text.isprintable() and '"' not in text and "\\" not in text


def _compound(operator: str, parts: list[str]) -> str:
    if len(parts) < 2:
        return parts[0] if parts else "<False/>"
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'


def _nodes(rules: RuleList, fields: _Fields) -> list[str]:
    """The nested Nodes. A row takes the first child that it passes; a leaf's id is its rule's."""
    tree, keys = rules.tree, list(map(_xml, rules.keys))
    sizes = subtree_sizes(tree) if tree.depth > _MOST_LEVELS else None
    rows = counts(tree.nodes["rows"])
    lines: list[str] = []
    # A node to write with its predicate and whether it answers, or an end tag.
    stack: list[tuple[int, str, bool] | str] = [(0, "<True/>", not rules.branches[0])]
    while stack:
        if isinstance(item := stack.pop(), str):
            lines.append(item)
            continue
        node, predicate, answers = item
        score = _xml(label_key(rules.model.answers[node]))
        if answers:
            shares = zip(
                keys, counts(rules.train.stats[node]), tree.value[node].tolist(), strict=False
            )
            distribution = "".join(
                f'<ScoreDistribution value="{key}" recordCount="{n}" probability="{share!r}"/>'
                for key, n, share in shares
            )
            opening = f'<Node id="{node}" score="{score}" recordCount="{rules.train.rows[node]}">'
            lines.append(f"{opening}{predicate}{distribution}</Node>")
            continue
        lines.append(
            f'<Node id="split-{node}" score="{score}" recordCount="{rows[node]}">{predicate}'
        )
        children: list[tuple[int, str, bool] | str] = []
        while True:
            ways = rules.branches[node]
            ways = largest_last(ways, node, sizes) if sizes else ways
            ends = [to == node or not rules.branches[to] for to, _ in ways]
            # Rows that pass none of its siblings belong to the last branch, so its children can
            # stand in its place.
            flatten = bool(sizes) and not ends[-1]
            for way, end in zip(ways[: len(ways) - flatten], ends, strict=False):
                children.append((way.to, fields.predicate(way.condition), end))
            if not flatten:
                break
            node = ways[-1].to
        stack += ["</Node>", *reversed(children)]
    return lines
