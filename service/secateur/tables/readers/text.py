"""A text file in any encoding, as UTF-8 that can be read from any line's start."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

import chardet
import numpy as np

from secateur.errors import Invalid, Note, TooLarge, note
from secateur.tables.options import Limits

Scratch = Callable[[], IO[bytes]]  # opens a file that vanishes when the reading ends

_CHUNK = 2**18
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BOM = b"\xef\xbb\xbf"
STRIPPED = "curl's -d strips a file of its line ends: send it with --data-binary or -F."


def count(data: bytes, byte: bytes) -> int:
    """`data.count(byte)`, but faster, and letting other threads run."""
    codes = np.frombuffer(data, np.uint8)
    starts = range(0, len(codes), _CHUNK)
    return sum(int(np.count_nonzero(codes[i : i + _CHUNK] == byte[0])) for i in starts)


def count_lone_returns(data: bytes) -> int:
    if b"\r" not in data:
        return 0
    codes = np.frombuffer(data, np.uint8)
    return int(np.count_nonzero((codes[:-1] == 13) & (codes[1:] != 10))) + data.endswith(b"\r")


@dataclass(frozen=True)
class Text:
    file: IO[bytes]
    start: int  # the offset of the first character
    size: int
    n_line_ends: int
    has_lone_returns: bool
    notes: list[Note]
    limits: Limits

    def read(self, offset: int, n_bytes: int) -> bytes:
        """At least `n_bytes` from `offset`, up to the end of a line or of the file."""
        self.file.seek(offset + n_bytes)
        rest = self.file.readline(self.limits.max_line_bytes)
        if len(rest) == self.limits.max_line_bytes:
            raise TooLarge(
                "line_too_long", f"A line is over the limit of {len(rest):,} bytes. {STRIPPED}"
            )
        self.file.seek(offset)
        return self.file.read(n_bytes + len(rest))

    def whole(self) -> str:
        try:
            return self.read(self.start, self.size).decode()
        except UnicodeDecodeError:
            raise _undecodable("The file", "UTF-8") from None

    def lines(self, offset: int, number: int) -> "Lines":
        return Lines(self, offset, number)


class Lines:
    """Lines with their ends. `offset` and `number` are those of the next one."""

    def __init__(self, text: Text, offset: int, number: int) -> None:
        self.offset, self.number, self.last = offset, number, ""
        self._text = text

    def __iter__(self) -> Iterator[str]:
        while chunk := self._text.read(self.offset, 2**15):
            for line in chunk.splitlines(keepends=True):
                try:
                    self.last = line.decode()
                except UnicodeDecodeError:
                    raise _undecodable(f"Line {self.number}", "UTF-8") from None
                self.offset += len(line)
                self.number += 1
                yield self.last


def open_text(file: IO[bytes], encoding: str | None, limits: Limits, scratch: Scratch) -> Text:
    feeds, returns, telling = _survey(file)
    notes = []
    if encoding is None and telling:
        encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise unknown_format("is not a table in a known format or encoding")
        if encoding == "Windows-1252":
            message = "The text was read as Windows-1252. If letters look wrong, pass `encoding`."
            notes.append(note("encoding", message))
    encoding = encoding or "utf-8"
    if encoding.lower() not in ("utf-8", "utf-8-sig") or (returns and returns >= feeds):
        file = _rewrite(file, encoding, scratch(), limits, keep_ends=returns < feeds)
        feeds, returns, _ = _survey(file)
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = len(_BOM) if file.read(len(_BOM)) == _BOM else 0
    return Text(file, start, size, feeds + returns, returns > 0, notes, limits)


def _survey(file: IO[bytes]) -> tuple[int, int, bytes]:
    """Counts of line feeds and lone returns, and the first stretch that is not ASCII text."""
    feeds = returns = 0
    telling = b""
    file.seek(0)
    while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
        feeds += count(chunk, b"\n")
        returns += count_lone_returns(chunk)
        if not telling and (not chunk.isascii() or b"\0" in chunk):
            first = int(np.argmax(np.frombuffer(chunk, np.int8) <= 0))
            telling = chunk[max(first - 2**8, 0) & ~1 : first + 2**14]
    return feeds, returns, telling


def _rewrite(
    file: IO[bytes], encoding: str, out: IO[bytes], limits: Limits, keep_ends: bool
) -> IO[bytes]:
    file.seek(0)
    reader = io.TextIOWrapper(file, encoding, newline="" if keep_ends else None)
    try:
        while text := reader.read(_CHUNK):
            out.write(text.encode())
            limits.check_bytes(out.tell(), "The decoded file")
    except UnicodeError:
        raise _undecodable("The file", encoding) from None
    finally:
        reader.detach()
    return out


def _undecodable(what: str, encoding: str) -> Invalid:
    return Invalid(
        "invalid_encoding",
        f"{what} is not valid {encoding} text. Name the file's encoding with the option "
        "`encoding`, or save it as UTF-8.",
    )


def unknown_format(cause: str) -> Invalid:
    return Invalid(
        "unknown_format",
        f"The file {cause}. Send CSV or TSV (with `encoding` if it is unusual), JSON, JSON Lines, "
        "Parquet, xlsx or SQLite.",
    )
