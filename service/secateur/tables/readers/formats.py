"""Tells formats apart by their content, and unpacks compressed files."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from secateur.errors import Invalid
from secateur.tables.names import listed
from secateur.tables.options import Limits, ReadOptions
from secateur.tables.readers.database import read_sqlite_file
from secateur.tables.readers.delimited import DelimitedSheet
from secateur.tables.readers.parquet import ParquetSheet
from secateur.tables.readers.records import is_json, read_json
from secateur.tables.readers.sheet import Sheet
from secateur.tables.readers.text import STRIPPED, Scratch, open_text, unknown_format
from secateur.tables.readers.workbook import WORKBOOK_PART, read_workbook

_ZIP = b"PK\x03\x04"
_PACKED: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "is an old .xls workbook, or one with a password",
    rb"(?i)\s*<(?:\?xml|!doctype|html|table)": "is HTML or XML",
    rb"%PDF-": "is a PDF document",
    rb"\x28\xb5\x2f\xfd": "is compressed with Zstandard, where gzip would work",
    rb"ARROW1\0": "is in Arrow's format",
    rb"(?s).{257}ustar[\0 ]": "is a tar archive",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, BadZipFile, NotImplementedError)
_MAX_LAYERS = 2  # a .csv.gz file that was compressed again for transport


@contextmanager
def open_sheet(source: Path, options: ReadOptions, limits: Limits) -> Iterator[Sheet]:
    """The table in a file of any format. Scratch files lie beside `source` until the end."""
    limits.check_bytes(source.stat().st_size)
    with ExitStack() as stack:

        def scratch() -> IO[bytes]:
            return stack.enter_context(NamedTemporaryFile(dir=source.parent, suffix=".unpacked"))

        file = stack.enter_context(source.open("rb"))
        try:
            sheet = _open(file, options, limits, scratch)
        except _DAMAGE:
            raise _damaged() from None
        yield sheet


def _damaged() -> Invalid:
    return Invalid("damaged_file", f"The compressed file is damaged or cut off. {STRIPPED}")


def _open(file: IO[bytes], options: ReadOptions, limits: Limits, scratch: Scratch) -> Sheet:
    for _ in range(_MAX_LAYERS + 1):
        file.seek(0)
        start = file.read(512)
        file.seek(0)
        opener = next((_PACKED[mark] for mark in _PACKED if re.match(mark, start)), None)
        if start.startswith(_ZIP):
            with ZipFile(file) as archive:
                if any(part.flag_bits & 1 for part in archive.infolist()):
                    raise unknown_format("is a zip archive with a password")
                if WORKBOOK_PART in archive.namelist():
                    return read_workbook(file, archive, options, limits)
                file = _unpack(archive.open(_only_member(archive)), scratch(), limits)
        elif opener:
            file = _unpack(opener(file), scratch(), limits)
        else:
            break
    else:
        raise unknown_format("is compressed over and over")
    if start.startswith(b"PAR1") and not re.match(rb"PAR1[ -~\t\r\n]{8}", start):
        return ParquetSheet(file, limits)
    if start.startswith(b"SQLite format 3"):
        return read_sqlite_file(Path(file.name), options.table, limits)
    for mark, cause in _NOT_READ.items():
        if re.match(mark, start):
            raise unknown_format(cause)
    text = open_text(file, options.encoding, limits, scratch)
    if is_json(text) and options.separator is None:
        return read_json(text, options)
    return DelimitedSheet(text, options)


def _only_member(archive: ZipFile) -> str:
    names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]
    if len(names) != 1:
        raise unknown_format(f"is a zip archive of {listed(names, 5)}, not one table or an xlsx")
    return names[0]


def _unpack(packed: IO[bytes] | io.BufferedIOBase, out: IO[bytes], limits: Limits) -> IO[bytes]:
    with packed:
        while True:
            try:
                chunk = packed.read(2**20)
            except OSError:  # bz2 has no error of its own; a full disk shows in `write`
                raise _damaged() from None
            if not chunk:
                out.flush()
                return out
            limits.check_bytes(out.tell() + len(chunk), "The decompressed file")
            out.write(chunk)
