"""What a caller may say about a file, and how large a table may be."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

from secateur.errors import Invalid, TooLarge, suggestion

TYPES = ("number", "category", "date", "text")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
# Names for characters that are awkward in a URL or in `curl -F`.
_CHARACTERS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "point": ".",
}


@dataclass(frozen=True)
class ReadOptions:
    """An upload's options. Whatever is left at None is worked out from the file."""

    types: dict[str, str] = field(default_factory=dict)  # column -> one of TYPES
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    header: bool | None = None
    columns: list[str] | None = None  # names for a file without a header, or in place of its own
    sheet: str | None = None
    table: str | None = None

    def __post_init__(self) -> None:
        for name in ("separator", "decimal"):
            given = getattr(self, name)
            object.__setattr__(self, name, _CHARACTERS.get(given, given))
        for name, kind in self.types.items():
            _choose(f"The type of {name!r}", kind, TYPES)
        if self.decimal is not None:
            _choose("decimal", self.decimal, DECIMAL_MARKS)
        if self.date_order is not None:
            object.__setattr__(self, "date_order", self.date_order.lower())
            _choose("date_order", self.date_order, DATE_ORDERS)
        mark = self.separator
        if mark is not None and (
            len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0'
        ):
            raise Invalid(
                "invalid_option",
                f"separator is {mark!r}. It must be one ASCII sign other than a quote, or one of "
                "the words comma, semicolon, tab, pipe and space.",
            )
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding).read()
            except (LookupError, ValueError):
                raise Invalid(
                    "invalid_option",
                    f"encoding {self.encoding!r} is unknown. Use a name such as utf-8 or cp1252.",
                ) from None


def _choose(what: str, given: object, choices: Sequence[str]) -> None:
    if given not in choices:
        raise Invalid(
            "invalid_option",
            f"{what} is {given!r}, and must be one of {', '.join(map(repr, choices))}."
            + suggestion(str(given), choices),
        )


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 16 * 2**30  # of a file, also after decompression
    max_rows: int = 200_000_000
    max_columns: int = 20_000
    max_cells: int = 4_000_000_000  # rows times columns; each takes 8 bytes on disk
    max_scored_cells: int = 1_000_000_000  # of the columns that a model reads: held in memory
    max_cell_characters: int = 1_000_000
    max_line_bytes: int = 64 * 2**20
    max_document_bytes: int = 2**30  # of a JSON document or an unpacked workbook: parsed whole

    def check_bytes(self, n_bytes: int, what: str = "The file") -> None:
        if n_bytes > self.max_bytes:
            raise TooLarge(
                "file_too_large", f"{what} is over the limit of {self.max_bytes:,} bytes."
            )

    def check_document(self, n_bytes: int, what: str) -> None:
        self.check_bytes(n_bytes, what)
        if n_bytes > self.max_document_bytes:
            raise TooLarge(
                "file_too_large",
                f"{what} is over the limit of {self.max_document_bytes:,} bytes. Larger tables "
                "can be sent as CSV, JSON Lines or Parquet.",
            )

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        for what, count, most in (
            ("columns", n_columns, self.max_columns),
            ("rows", n_rows, self.max_rows),
            ("cells", n_rows * n_columns, self.max_cells),
        ):
            if count > most:
                raise TooLarge(
                    f"too_many_{what}", f"The table is over the limit of {most:,} {what}."
                )
