"""A model as an ONNX graph in doubles: a tensor for each column in, the answers out."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from secateur import __version__
from secateur.engine.tree import COLUMN, PAIR, RATIO, SUM, UNSEEN
from secateur.errors import Invalid
from secateur.exports.calendar import date_part
from secateur.exports.code import SPACES, Identifiers, refuse_blends, spellings
from secateur.exports.source import Origin, headline
from secateur.model.attributes import Attribute
from secateur.model.conditions import Branch
from secateur.model.predict import label_array
from secateur.model.rules import RuleList
from secateur.tables.column import Column

_OUTPUTS = ("prediction", "probabilities", "rule")
_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "floor": "Floor"}
_AT_MOST, _MEMBER = 0, 6  # TreeEnsemble's modes
_MOST_PATTERN_CHARACTERS = 20_000  # well within what RE2 compiles


def render(rules: RuleList, origin: Origin) -> bytes:
    refuse_blends(rules, "ONNX")
    try:
        import onnx
    except ImportError:
        detail = "The ONNX export needs the `onnx` extra: pip install 'secateur[onnx]'."
        raise Invalid("missing_extra", detail) from None

    model, helper = rules.model, onnx.helper
    # A lone root reads no column, but the graph must learn the number of rows from one.
    columns = model.columns or model.inputs[:1] or (Column("rows", "number"),)
    graph = _Graph(onnx, [column.name for column in columns])
    if rules.attributes:
        values = {column.name: graph.read(column) for column in columns}
        tested = [graph.construct(attribute, values) for attribute in rules.attributes]
        stacked = [graph.add("Unsqueeze", value, np.array([1])) for value in tested]
        found = graph.add(
            "TreeEnsemble", graph.add("Concat", *stacked, axis=1), **_tree(rules, onnx)
        )
        rule = graph.add("Squeeze", found, np.array([1]))
    else:
        rule = graph.add("Expand", 0.0, graph.add("Shape", graph.inputs[columns[0].name]))
    graph.add("Cast", rule, to=onnx.TensorProto.INT64, output="rule")

    answers = rules.tree.value[:, 0]
    outputs: dict[str, Any] = {"rule": (np.dtype(np.int64), ["rows"])}
    if rules.choice is not None:
        answers = label_array(model.classes)[rules.choice]
        graph.add("Gather", rules.tree.value, "rule", output="probabilities")
        outputs["probabilities"] = np.dtype(np.float64), ["rows", len(model.classes)]
    graph.add("Gather", answers, "rule", output="prediction")
    outputs["prediction"] = answers.dtype, ["rows"]

    def tensor(name: str, dtype: Any, shape: Sequence[Any]) -> Any:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)

    types = [np.dtype(np.float64 if c.type in ("number", "date") else object) for c in columns]
    body = helper.make_graph(
        graph.nodes,
        "secateur",
        [tensor(name, t, ["rows"]) for name, t in zip(graph.inputs.values(), types, strict=True)],
        [tensor(name, *outputs[name]) for name in _OUTPUTS if name in outputs],
        graph.constants,
    )
    proto = helper.make_model(
        body,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)],
        ir_version=10,
        producer_name="secateur",
        producer_version=__version__,
        model_version=origin.version or 0,
        doc_string=headline(rules, origin),
    )
    about = {"model": origin.id, "name": origin.name or "", "version": str(origin.version or "")}
    helper.set_model_props(proto, about | {"classes": json.dumps(model.classes)})
    return bytes(proto.SerializeToString())


class _Graph:
    """Gathers operators. A value is the name of a tensor with one element for each row."""

    def __init__(self, onnx: Any, column_names: list[str]) -> None:
        self._onnx = onnx
        self._names = Identifiers([*column_names, *_OUTPUTS])
        self.inputs = {
            n: self._names.new(f"{n} input") if n in _OUTPUTS else n for n in column_names
        }
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        """The result of one operator. An operand that is not a value is a constant."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        domain = "ai.onnx.ml" if op in ("TreeEnsemble", "LabelEncoder") else None
        output = output or self._names.new(op)
        outputs = [output, self._names.new("unused")] if op == "StringSplit" else [output]
        self.nodes.append(
            self._onnx.helper.make_node(op, names, outputs, domain=domain, **attributes)
        )
        return output

    def _constant(self, value: Any) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float64)
        self.constants.append(
            self._onnx.numpy_helper.from_array(array, self._names.new("constant"))
        )
        return str(self.constants[-1].name)

    def read(self, column: Column) -> str:
        """A column's tensor, as it stands in a value matrix."""
        cells = self.inputs[column.name]
        if column.type == "number":
            return self._finite(cells)
        if column.type == "date":
            step = 1 if column.has_time else 86400
            return self.add(
                "Mul", self.add("Floor", self.add("Div", self._finite(cells), step)), step
            )
        blank = self.add("RegexFullMatch", cells, pattern=f"[{SPACES}]*")
        texts = [spellings(column, code) for code in range(len(column.categories))]
        if sum(len(text) for group in texts for text in group) > _MOST_PATTERN_CHARACTERS:
            codes = self._by_table(column, cells, blank, texts)
        else:
            codes = self._by_patterns(column, cells, texts)
        return self.add("Where", blank, math.nan, codes)

    def _by_patterns(self, column: Column, cells: str, texts: list[list[str]]) -> str:
        # ONNX cannot trim text, nor lower it without a locale, but a pattern can overlook both.
        # Each pattern matches the categories that have one bit of (code + 1).
        bits = []
        for bit in range(len(texts).bit_length()):
            members = (t for code, group in enumerate(texts, 1) if code >> bit & 1 for t in group)
            choices = "|".join(
                re.sub(r"[^\w ]", lambda m: f"\\x{{{ord(m[0]):x}}}", t) for t in members
            )
            pattern = f"{'(?i)' * (not column.case_sensitive)}[{SPACES}]*(?:{choices})[{SPACES}]*"
            matches = self.add("RegexFullMatch", cells, pattern=pattern)
            bits.append(self.add("Where", matches, 2**bit, 0))
        return self.add("Sum", *bits, UNSEEN)

    def _by_table(self, column: Column, cells: str, blank: str, texts: list[list[str]]) -> str:
        # Too many for a pattern. These operators know only ASCII's space and letter case.
        filled = self.add("Where", blank, np.array(["."], object), cells)  # so each has one piece
        words = self.add("StringSplit", filled, maxsplit=0)
        cells = self.add("Reshape", words, np.array([-1]))
        codes = {text: code for code, group in enumerate(texts) for text in group}
        if not column.case_sensitive:
            cells = self.add("StringNormalizer", cells, case_change_action="LOWER", locale="C")
            codes = {text.encode().lower().decode(): code for text, code in codes.items()}
        table: dict[str, Any] = {"keys_strings": list(codes), "values_int64s": list(codes.values())}
        found = self.add("LabelEncoder", cells, **table, default_int64=int(UNSEEN))
        return self.add("Cast", found, to=self._onnx.TensorProto.DOUBLE)

    def construct(self, attribute: Attribute, values: dict[str, str]) -> str:
        a, b, op = values[attribute.a.name], values[attribute.b.name], attribute.op
        if op == COLUMN:
            return a
        if op == SUM:
            return self._finite(self.add("Add", a, self.add("Mul", b, attribute.scale)))
        if op == RATIO:
            return self._finite(self.add("Div", a, b))
        if op == PAIR:
            code = self.add("Add", self.add("Mul", a, attribute.scale), b)
            # An unseen first category makes the code negative already. NaN stays NaN.
            unseen = self.add("Sub", self.add("Mul", code, 0), 1)
            return self.add("Where", self.add("Less", b, 0), unseen, code)
        return date_part(op, a, lambda name, *operands: self.add(_ARITHMETIC[name], *operands))

    def _finite(self, value: str) -> str:
        return self.add("Where", self.add("IsInf", value), math.nan, value)


def _tree(rules: RuleList, onnx: Any) -> dict[str, Any]:
    """TreeEnsemble's attributes for a tree whose leaf for each rule gives the rule's id.

    Its tests are binary, so a node's branches are halved until one is left.
    """
    features = {attribute: i for i, attribute in enumerate(rules.attributes)}
    leaves = {rule: i for i, rule in enumerate(rules.ids)}
    tests, members = [], []
    queue = [(0, rules.branches[0])]

    def target(node: int, ways: list[Branch]) -> tuple[int, int]:
        if len(ways) == 1:
            if ways[0].to == node or not rules.branches[ways[0].to]:
                return 1, leaves[ways[0].to]
            node, ways = ways[0].to, rules.branches[ways[0].to]
        queue.append((node, ways))
        return 0, len(queue) - 1

    for node, ways in queue:
        attribute, empty = (
            ways[0].condition.attribute,
            [w for w in ways if w.condition.op == "missing"],
        )
        if empty and len(empty) < len(ways):
            mode, threshold = _AT_MOST, math.inf
            yes, no = [way for way in ways if way.condition.op != "missing"], empty
        else:
            # The branch that takes whatever is not listed must stay on the `no` side.
            ways = sorted(ways, key=lambda way: way.condition.excluded)
            yes, no = ways[: len(ways) // 2], ways[len(ways) // 2 :]
            mode, threshold = _AT_MOST, yes[-1].condition.high
            if attribute.type == "category" and not empty:
                mode, threshold = _MEMBER, 0
                members += [code for way in yes for code in way.condition.ordered] + [math.nan]
        takes_missing = int(any(way.condition.missing for way in yes))
        ends = (*target(node, yes), *target(node, no))
        tests.append((features[attribute], mode, threshold, takes_missing, *ends))

    feature, modes, thresholds, missing, *links = map(list, zip(*tests, strict=True))
    names = ("nodes_trueleafs", "nodes_truenodeids", "nodes_falseleafs", "nodes_falsenodeids")
    tensor = onnx.numpy_helper.from_array
    return {
        "n_targets": 1,
        "tree_roots": [0],
        "nodes_featureids": feature,
        "nodes_modes": tensor(np.array(modes, np.uint8)),
        "nodes_splits": tensor(np.array(thresholds, np.float64)),
        "nodes_missing_value_tracks_true": missing,
        **dict(zip(names, links, strict=True)),
        **({"membership_values": tensor(np.array(members, np.float64))} if members else {}),
        "leaf_targetids": [0] * len(leaves),
        "leaf_weights": tensor(np.array(rules.ids, np.float64)),
    }
