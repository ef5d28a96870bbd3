"""A table's cells as the values that predict would read, and conditions on those values."""

import math
import sys
from itertools import product

from secateur.engine.tree import COLUMN, PAIR, RATIO, UNSEEN, WEEKDAY
from secateur.exports.code import Identifiers, numbered_categories, separator, spellings
from secateur.exports.sql.dialects import Writer
from secateur.model.attributes import DATE_PARTS, Attribute, printable
from secateur.model.conditions import Condition
from secateur.model.rules import RuleList
from secateur.tables.cells import spell
from secateur.tables.column import Column

Step = dict[str, str]  # names, and the expressions that they stand for

# The commonest words for a missing number or date, and all that an engine would take for a number.
_BLANKS = "'', '-', '?', 'n/a', 'na', 'nan', '-nan', 'null'"
_STRFTIME = {"year": "Y", "month": "m", "day": "d", "hour": "H"}


class Conditions:
    """Writes conditions, and gathers the `steps` whose values they refer to."""

    def __init__(self, rules: RuleList, writer: Writer, names: Identifiers) -> None:
        self._writer, self._dialect, self._names = writer, writer.dialect, names
        columns = rules.model.columns
        self._column_names = {column.name: names.new(column.name) for column in columns}
        self._value_names = {
            a: self._column_names[a.a.name] if a.op == COLUMN else names.of(a)
            for a in rules.attributes
        }
        self._inputs = {self._column_names[column.name]: self._read(column) for column in columns}
        self._built = {
            name: self._construct(attribute)
            for attribute, name in self._value_names.items()
            if attribute.op != COLUMN
        }
        self._flags: Step = {}
        self._flag_names: dict[object, str] = {}
        self._literals: dict[tuple[str, int], list[str]] = {}
        self._separators = {
            a: writer.string(separator(a)) for a in rules.attributes if a.op == PAIR
        }
        self._written: dict[Condition, str] = {}

    @property
    def steps(self) -> list[Step]:
        return [self._inputs, self._built, self._flags]

    def value(self, attribute: Attribute) -> str:
        return self._value_names[attribute]

    def passes(self, condition: Condition) -> str:
        """True if any of a row passes; else false or NULL."""
        if condition not in self._written:
            x, op = self.value(condition.attribute), condition.op
            if op in ("missing", "present"):
                sure = "1 = 0" if op == "missing" else f"{x} IS NOT NULL"
                text = (
                    ("1 = 1" if op == "present" else f"{x} IS NULL") if condition.missing else sure
                )
            else:
                text = (
                    self._between(condition) if condition.codes is None else self._among(condition)
                )
                text = f"({text} OR {x} IS NULL)" if condition.missing else text
            self._written[condition] = text
        return self._written[condition]

    def _between(self, condition: Condition) -> str:
        attribute = condition.attribute

        def literal(bound: float) -> str:
            if attribute.type == "date":
                return f"'{attribute.bound(bound).replace('T', ' ')}'"
            return self._writer.number(bound)

        sides = ((">", condition.low), ("<=", condition.high))
        x = self.value(attribute)
        return " AND ".join(f"{x} {op} {literal(at)}" for op, at in sides if math.isfinite(at))

    def _among(self, condition: Condition) -> str:
        attribute, x = condition.attribute, self.value(condition.attribute)
        if not condition.is_long:
            texts = self._texts(condition)
            if len(texts) == 1:
                return f"{x} {'<>' if condition.excluded else '='} {texts[0]}"
            return f"{x} {'NOT ' * condition.excluded}IN ({', '.join(texts)})"
        key = attribute, condition.codes
        if key not in self._flag_names:
            name = self._flag_names[key] = self._names.new(f"list {len(self._flags) + 1}")
            listed = f"{x} IN ({', '.join(self._texts(condition))})"
            self._flags[name] = f"CASE WHEN {listed} THEN 1 WHEN {x} IS NOT NULL THEN 0 END"
        return f"{self._flag_names[key]} = {int(not condition.excluded)}"

    def _texts(self, condition: Condition) -> list[str]:
        attribute = condition.attribute
        if attribute.op != PAIR:
            return [text for code in condition.ordered for text in self._spelt(attribute.a, code)]
        joint = self._separators[attribute]
        return [
            self._writer.joined([a, joint, b])
            for code in condition.ordered
            for a, b in product(*map(self._spelt, attribute.columns, attribute.parts(code)))
        ]

    def _spelt(self, column: Column, code: int) -> list[str]:
        """What the spellings of a category are once `_category` has read them."""
        if (column.name, code) not in self._literals:
            texts, string = spellings(column, code), self._writer.string
            if column.case_sensitive:
                literals = list(map(string, texts))
            else:
                # Engines differ on the lower case of other letters, so each is left to its own.
                folded = (text.replace("İ", "i\u0307").encode().lower().decode() for text in texts)
                literals = [string(t) if t == t.lower() else f"LOWER({string(t)})" for t in folded]
            self._literals[column.name, code] = list(dict.fromkeys(literals))
        return self._literals[column.name, code]

    def _read(self, column: Column) -> str:
        dialect, x = self._dialect, f"t.{self._writer.name(column.name)}"
        to_text = (column.type == "date" and dialect.iso_text) or dialect.text
        text = to_text.format(x=x)
        if column.type == "category":
            return self._category(column, x, text)
        text = f"TRIM({text})"
        kind = "an ISO date" if column.type == "date" else "a plain number"
        words = self._writer.string(f"Column {printable(column.name)} is not {kind}: ")
        fail = dialect.fail.format(message=self._writer.concat([words, text]))
        cases = (
            self._date(column, text, fail)
            if column.type == "date"
            else self._number(column, x, text, fail)
        )
        blank = f"{x} IS NULL OR LOWER({text}) IN ({_BLANKS})"
        return "\n    ".join([f"CASE WHEN {blank} THEN NULL", *cases]) + " END"

    def _category(self, column: Column, x: str, raw: str) -> str:
        dialect, string = self._dialect, self._writer.string
        text = dialect.trim.format(x=raw)
        numbered = numbered_categories(column)
        for truth in (False, True):  # which several engines store as 0 and 1
            if column.encode(truth) != UNSEEN and column.encode(int(truth)) == UNSEEN:
                numbered[str(int(truth))] = spell(truth)
        if numbered:
            bare = dialect.trim_end.format(x=dialect.trim_end.format(x=raw, char="'0'"), char="'.'")
            typed = f"CASE WHEN {raw} LIKE '%.%0' THEN {bare} ELSE TRIM({raw}) END"
            cases = [f"WHEN '{n}' THEN {string(key)}" for n, key in numbered.items() if n != key]
            typed = f"CASE {typed}\n    {' '.join(cases)} ELSE {typed} END" if cases else typed
            text = f"CASE WHEN {dialect.is_text.format(x=x)} THEN {text}\n    ELSE {typed} END"
        if not column.case_sensitive:
            # Most engines lower the dotted capital I to a plain i, which predict keeps apart.
            if any("İ" in s or "\u0307" in s for s in map(spell, column.categories)):
                dotted, lowered = map(string, ("İ", "i\u0307"))
                text = f"REPLACE({text}, {dotted}, {lowered})"
            text = f"LOWER({text})"
        return f"NULLIF({dialect.exact.format(x=text)}, '')"

    def _number(self, column: Column, x: str, text: str, fail: str) -> list[str]:
        dialect, cases = self._dialect, []

        def cast(value: str, *only_if: str) -> str:
            tests = " AND ".join(filter(None, [*only_if, dialect.is_number.format(x=value)]))
            return f"{f'WHEN {tests} THEN' if tests else 'ELSE'} {dialect.number.format(x=value)}"

        failure = dialect.number.format(x=fail)
        if column.unit or column.decimal == ",":
            is_text = dialect.is_text.format(x=x)
            tests = [is_text]
            if column.unit:
                text = f"TRIM(REPLACE({text}, {self._writer.string(column.unit)}, ''))"
            if column.decimal == ",":
                # A point is then a thousands mark, which a cast would take for a decimal one.
                tests.append(f"{text} NOT LIKE '%.%'")
                text = f"REPLACE({text}, ',', '.')"
            cases += [cast(text, *tests), f"WHEN {is_text} THEN {failure}"]
        return [*cases, cast(x), *[f"ELSE {failure}"] * bool(dialect.is_number)]

    def _date(self, column: Column, text: str, fail: str) -> list[str]:
        # Engines read other spellings by a date order of their own, so those are errors.
        dialect = self._dialect
        tests = filter(None, [f"{text} LIKE '____-__-__%'", dialect.is_timestamp.format(text=text)])
        floor = dialect.second if column.has_time else dialect.day
        moment = floor.format(x=dialect.timestamp.format(text=text))
        return [
            f"WHEN {' AND '.join(tests)}",
            f"THEN {moment}",
            f"ELSE {dialect.day.format(x=fail)}",
        ]

    def _construct(self, attribute: Attribute) -> str:
        dialect, writer = self._dialect, self._writer
        a, b = self._column_names[attribute.a.name], self._column_names[attribute.b.name]
        if attribute.op == PAIR:
            return writer.concat([a, writer.string(separator(attribute)), b])
        if attribute.op == WEEKDAY:
            return dialect.weekday.format(x=a)
        if part := DATE_PARTS.get(attribute.op):
            if part == "hour" and not attribute.a.has_time:
                return f"CASE WHEN {a} IS NOT NULL THEN 0 END"
            return dialect.part.format(x=a, part=part.upper(), letter=_STRFTIME[part])
        return self._arithmetic(attribute, a, b)

    def _arithmetic(self, attribute: Attribute, a: str, b: str) -> str:
        """A sum or a ratio, which is NULL where it is not finite."""
        scale = abs(attribute.scale)
        operand = f"NULLIF({b}, 0)" if attribute.op == RATIO else b
        result = attribute.formula(a, operand, self._writer.number(scale))
        if self._dialect.overflows:
            return f"CASE WHEN ABS({result}) <= {sys.float_info.max!r} THEN {result} END"
        # Here a result too large or too small for a double would be an error.
        if attribute.op == RATIO:
            digits = f"LOG10(NULLIF(ABS({a}), 0)) - LOG10(NULLIF(ABS({b}), 0))"
            guards = f"WHEN {digits} > 308.25471 THEN NULL\n    WHEN {digits} < -323.60724 THEN 0"
            return f"CASE {guards}\n    ELSE {result} END"
        if self._writer.engine == "postgres" and 0 < scale <= 0.5:
            vanishing = 0.5 / scale // 1 * math.ulp(0)
            return f"CASE WHEN ABS({b}) <= {vanishing!r} THEN {a} ELSE {result} END"
        return result
