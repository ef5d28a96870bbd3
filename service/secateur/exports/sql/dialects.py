"""How each engine spells what the query needs.

Users' text enters a query only through `Writer.name` and `Writer.string`, which sqlglot quotes.
The rest is filled into templates as text: a syntax tree for every condition of every rule would
take seconds to build and print.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from secateur.errors import Invalid, suggestion
from secateur.exports.code import SPACES
from secateur.model.model import Label


@dataclass(frozen=True)
class Dialect:
    """Templates, in which {x} is a value, {text} is its trimmed text and {message} is a string."""

    # How a step of the query sees the steps before it: `with` (a chain of CTEs, and `drop` to
    # take their columns out again), `json` or `row` (correlated subqueries), or a lateral join.
    steps: str
    text: str
    trim: str
    is_text: str
    timestamp: str  # ISO text as a moment in UTC
    drop: str = ""
    trim_end: str = "RTRIM({x}, {char})"
    char: str = "CHR({x})"
    concat: str = ""  # the function, where `||` is not the operator
    exact: str = "{x}"  # text that compares character by character
    number: str = "CAST({x} AS DOUBLE)"
    is_number: str = ""  # needed where a cast that fails is not an error
    is_timestamp: str = ""  # likewise
    fail: str = "{message}"  # cast to a number or a moment, it must be an error
    overflows: bool = True  # arithmetic gives infinity, and not an error
    iso_text: str = ""  # where `text` does not write a date as ISO
    day: str = "CAST({x} AS DATE)"
    second: str = "DATE_TRUNC('second', {x})"
    part: str = "EXTRACT({part} FROM {x})"
    weekday: str = "EXTRACT(ISODOW FROM {x})"
    greatest: str = "GREATEST"
    truths: tuple[str, str] = ("FALSE", "TRUE")


_CODES = [ord(char) for char in SPACES]
_SPACES_BY_CHR = " || ".join(f"CHR({code})" for code in _CODES)
_SPACES_ESCAPED = "".join(f"\\u{code:04x}" for code in _CODES)
_HAS_OFFSET = "':.*[-+Zz]'"

DIALECTS = {
    "sqlite": Dialect(
        steps="json",
        text="{x}",
        trim=f"TRIM({{x}}, CHAR({', '.join(map(str, _CODES))}))",
        char="CHAR({x})",
        is_text="TYPEOF({x}) = 'text'",
        number="CAST({x} AS REAL)",
        # The comparison converts text only if all of it is a number.
        is_number="CAST({x} AS NUMERIC) = {x}",
        timestamp="DATETIME({text})",
        is_timestamp="DATETIME({text}) IS NOT NULL",
        fail="JSON_EXTRACT('0', {message})",
        day="DATE({x})",
        second="{x}",
        part="CAST(STRFTIME('%{letter}', {x}) AS INTEGER)",
        weekday="(STRFTIME('%w', {x}) + 6) % 7 + 1",
        greatest="MAX",
        truths=("0", "1"),
    ),
    "postgres": Dialect(
        steps="row",
        text="CAST({x} AS TEXT)",
        trim=f"BTRIM({{x}}, E'{_SPACES_ESCAPED}')",
        is_text="PG_TYPEOF({x}) IN ('text', 'varchar', 'bpchar')",
        number="CAST({x} AS DOUBLE PRECISION)",
        overflows=False,
        timestamp=f"CASE WHEN {{text}} ~ {_HAS_OFFSET} THEN CAST({{text}} AS TIMESTAMPTZ) "
        "AT TIME ZONE 'UTC' ELSE CAST({text} AS TIMESTAMP) END",
    ),
    "mysql": Dialect(
        steps="CROSS JOIN LATERAL (SELECT\n{x})",
        text="CAST({x} AS CHAR CHARACTER SET utf8mb4)",
        trim="REGEXP_REPLACE({x}, '^[[:space:]]+|[[:space:]]+$', '')",
        trim_end="TRIM(TRAILING {char} FROM {x})",
        char="CHAR({x} USING utf8mb4)",
        concat="CONCAT",
        exact="{x} COLLATE utf8mb4_0900_bin",
        is_text="CHARSET({x}) <> 'binary'",
        is_number="{x} REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'",
        timestamp="CASE WHEN {text} REGEXP ':.*[-+]' THEN CONVERT_TZ(CAST({text} AS DATETIME(6)), "
        "@@time_zone, '+00:00') ELSE CAST({text} AS DATETIME(6)) END",
        is_timestamp="{text} REGEXP '^.{{10}}([ T][0-9:.]+(Z|[-+][0-9]+:[0-9]+)?)?$' "
        "AND CAST({text} AS DATETIME(6)) IS NOT NULL",
        fail="JSON_EXTRACT({message}, '$')",
        overflows=False,
        second="CAST(LEFT({x}, 19) AS DATETIME)",
        weekday="WEEKDAY({x}) + 1",
    ),
    "duckdb": Dialect(
        steps="with",
        drop="EXCLUDE",
        text="CAST({x} AS TEXT)",
        trim=r"REGEXP_REPLACE({x}, '^[\s\v\pZ\x85]+|[\s\v\pZ\x85]+$', '', 'g')",
        is_text="TYPEOF({x}) = 'VARCHAR'",
        timestamp=f"CASE WHEN REGEXP_MATCHES({{text}}, {_HAS_OFFSET}) THEN MAKE_TIMESTAMP("
        "EPOCH_US(CAST({text} AS TIMESTAMPTZ))) ELSE CAST({text} AS TIMESTAMP) END",
    ),
    "tsql": Dialect(
        steps="CROSS APPLY (SELECT\n{x})",
        text="CAST({x} AS NVARCHAR(MAX))",
        trim=f"TRIM({' + '.join(f'NCHAR({code})' for code in _CODES)} FROM {{x}})",
        char="NCHAR({x})",
        concat="+",
        exact="{x} COLLATE Latin1_General_100_BIN2",
        is_text="CAST(SQL_VARIANT_PROPERTY({x}, 'BaseType') AS VARCHAR(20)) LIKE '%char'",
        number="CAST({x} AS FLOAT)",
        overflows=False,
        iso_text="CONVERT(NVARCHAR(100), {x}, 126)",
        timestamp="CAST(SWITCHOFFSET(CAST({text} AS DATETIMEOFFSET), '+00:00') AS DATETIME2)",
        second="DATETRUNC(SECOND, {x})",
        part="DATEPART({part}, {x})",
        weekday="DATEDIFF(DAY, CAST('0001-01-01' AS DATE), {x}) % 7 + 1",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    ),
    "bigquery": Dialect(
        steps="with",
        drop="EXCEPT",
        text="CAST({x} AS STRING)",
        trim="TRIM({x})",
        is_text="TYPEOF({x}) = 'STRING'",
        number="CAST({x} AS FLOAT64)",
        overflows=False,
        timestamp="DATETIME(CAST({text} AS TIMESTAMP))",
        second="DATETIME_TRUNC({x}, SECOND)",
        weekday="MOD(EXTRACT(DAYOFWEEK FROM {x}) + 5, 7) + 1",
    ),
    "snowflake": Dialect(
        steps="with",
        drop="EXCLUDE",
        text="CAST({x} AS VARCHAR)",
        trim=f"TRIM({{x}}, {_SPACES_BY_CHR})",
        is_text="TYPEOF(TO_VARIANT({x})) = 'VARCHAR'",
        timestamp=f"CASE WHEN REGEXP_COUNT({{text}}, {_HAS_OFFSET}) > 0 THEN CAST(CONVERT_TIMEZONE("
        "'UTC', CAST({text} AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ) "
        "ELSE CAST({text} AS TIMESTAMP_NTZ) END",
        weekday="DAYOFWEEKISO({x})",
    ),
    "spark": Dialect(
        steps="with",
        drop="EXCEPT",
        text="CAST({x} AS STRING)",
        trim=f"BTRIM({{x}}, '{_SPACES_ESCAPED}')",
        trim_end="TRIM(TRAILING {char} FROM {x})",
        is_text="TYPEOF({x}) = 'string'",
        is_number="TRY_CAST({x} AS DOUBLE) IS NOT NULL",
        timestamp=f"CASE WHEN {{text}} RLIKE {_HAS_OFFSET} THEN CONVERT_TIMEZONE('UTC', CAST(CAST("
        "{text} AS TIMESTAMP) AS TIMESTAMP_NTZ)) ELSE CAST({text} AS TIMESTAMP_NTZ) END",
        is_timestamp="TRY_CAST({text} AS TIMESTAMP) IS NOT NULL",
        fail="CAST(RAISE_ERROR({message}) AS STRING)",
        second="CAST(LEFT(CAST({x} AS STRING), 19) AS TIMESTAMP_NTZ)",
        weekday="WEEKDAY({x}) + 1",
    ),
}
IDENTIFIER_CASES = ("preserve", "lower", "upper")

# Written as CHR(10) and so on: clients rewrite line ends, and expand `$(name)` and `${name}`.
_FRAGILE = re.compile(r"([\x00-\x1f]|\$(?=[({]))")
_SIMPLE_LITERAL = re.compile(r"N?'([^'\\]*)'")
_NOT_IN_BIGQUERY = re.compile(r'[!"$()*,./;?@\[\\\]^`{}~\x00-\x1f]')
_GROUP = 20  # terms in one chain or call, since engines limit depth and arguments


class Writer:
    """Names, literals and long chains of terms, in one dialect."""

    def __init__(self, dialect: str, identifier_case: str) -> None:
        for option, value, known in (
            ("dialect", dialect, DIALECTS),
            ("identifier_case", identifier_case, IDENTIFIER_CASES),
        ):
            if value not in known:
                hint = suggestion(value, known) or f" There are {', '.join(known)}."
                raise Invalid(f"unknown_{option}", f"There is no {option} {value!r}.{hint}")
        self.engine, self.dialect, self._case = dialect, DIALECTS[dialect], identifier_case
        self._generator = sqlglot.Dialect.get_or_raise(dialect).generator()

    def name(self, name: str) -> str:
        if "\0" in name or (self.engine == "bigquery" and re.search(r"[`\\\r\n]", name)):
            detail = f"{self.engine} cannot have a column or table called {name!r}. Rename it."
            raise Invalid("cannot_export", detail)
        name = {"lower": name.lower(), "upper": name.upper()}.get(self._case, name)
        return self._generator.sql(exp.Identifier(this=name, quoted=True))

    def new_name(self, name: str) -> str:
        """The name of a column that the query adds."""
        return self.name(_NOT_IN_BIGQUERY.sub("_", name) if self.engine == "bigquery" else name)

    def table(self, path: str) -> str:
        """`table`, `schema.table` or `database.schema.table`; double quotes protect a dot."""
        try:
            (parts,) = csv.reader([path], delimiter=".", strict=True)
        except (csv.Error, ValueError):
            parts = []
        if not 0 < len(parts) <= 3 or not all(part.strip() for part in parts):
            raise Invalid(
                "invalid_table",
                f"{path!r} is not a table's name. Give table, schema.table or "
                'database.schema.table, with "double quotes" around a part that holds a dot.',
            )
        return ".".join(map(self.name, parts))

    def string(self, text: str) -> str:
        pieces = _FRAGILE.split(text)
        national = "N" * (self.engine == "tsql")
        parts = [
            self.dialect.char.format(x=ord(piece))
            if i % 2
            else national + self._generator.sql(exp.Literal.string(piece))
            for i, piece in enumerate(pieces)
            if piece or len(pieces) == 1
        ]
        return self.concat(parts)

    def double(self, value: float) -> str:
        """A literal that every engine reads as a double, and as exactly this one."""
        # SQLite rounds twice as it reads, which only a literal of 17 digits is safe from.
        if self.engine == "sqlite" and not (value * 1024 % 1 == 0 and abs(value) < 1e9):
            return f"{value:.16e}"
        text = repr(value).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def number(self, value: float) -> str:
        """The same, to stand beside a double, where a small whole number needs no exponent."""
        return str(int(value)) if value % 1 == 0 and abs(value) < 2**31 else self.double(value)

    def label(self, label: Label) -> str:
        if isinstance(label, bool):
            return self.dialect.truths[label]
        if isinstance(label, str):
            return self.string(label)
        return str(label) if isinstance(label, int) else self.double(label)

    def concat(self, parts: Sequence[str]) -> str:
        if self.dialect.concat == "CONCAT":
            return self.call("CONCAT", parts)
        return self.chain(f" {self.dialect.concat or '||'} ", parts)

    def joined(self, parts: Sequence[str]) -> str:
        """`concat`, as one literal if the parts are all simple ones."""
        found = [_SIMPLE_LITERAL.fullmatch(part) for part in parts]
        texts = [match[1] for match in found if match]
        return self.string("".join(texts)) if all(found) else self.concat(parts)

    def chain(self, operator: str, terms: Sequence[str]) -> str:
        """The terms joined by an associative operator, in brackets if there are very many."""
        while len(terms) > _GROUP:
            terms = [f"({operator.join(group)})" for group in _groups(terms)]
        return operator.join(terms)

    def call(self, function: str, terms: Sequence[str]) -> str:
        """An associative function of any number of terms."""
        while len(terms) > 1:
            groups = _groups(terms)
            terms = [
                f"{function}({', '.join(group)})" if group[1:] else group[0] for group in groups
            ]
        return terms[0]


def _groups(terms: Sequence[str]) -> list[Sequence[str]]:
    return [terms[start : start + _GROUP] for start in range(0, len(terms), _GROUP)]
