"""What a caller may say about a file, and how large a table may be."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    """An upload's options. Whatever is left at None is worked out from the file."""

    types: dict[str, str] = field(default_factory=dict)  # number, category, date or text
    separator: str | None = None  # one character, or `tab`
    decimal: str | None = None  # `.` or `,`
    date_order: str | None = None  # `dmy`, `mdy` or `ymd`
    encoding: str | None = None
    header: bool | None = None
    columns: list[str] | None = None  # names for a file without a header, or in place of its own
    sheet: str | None = None
    table: str | None = None


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 16 * 2**30  # of a file, also after decompression
    max_rows: int = 200_000_000
    max_columns: int = 20_000
    max_cells: int = 4_000_000_000  # rows times columns; each takes 8 bytes on disk
    max_cell_characters: int = 1_000_000
