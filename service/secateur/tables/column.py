"""A column's spec, which owns the conversion of its cells to the numbers that a tree reads."""

import math
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from secateur.engine.tree import UNSEEN, Floats
from secateur.errors import Invalid

ColumnType = Literal["number", "category", "date", "text"]
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    categories: tuple[str | bool, ...] = ()
    has_time: bool = False
    decimal: str = "."
    date_order: str | None = None
    case_sensitive: bool = False
    variants: tuple[tuple[int, str], ...] = ()  # (code, spelling) for the spellings not shown

    def _key(self, value: Any) -> str:
        text = str(value).strip()
        return text if self.case_sensitive else text.casefold()

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {self._key(shown): float(code) for code, shown in enumerate(self.categories)}

    def encode(self, value: Any) -> float:
        if value is None or (isinstance(value, str) and not value.strip()):
            return math.nan
        try:
            if self.type == "number":
                return float(value)
            if self.type == "date":
                moment = datetime.fromisoformat(value)
                seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() // 1
                return seconds if self.has_time else seconds - seconds % 86400
        except (TypeError, ValueError):
            raise Invalid(
                f"not_a_{self.type}", f"Column {self.name!r}: {value!r} is not a {self.type}."
            ) from None
        return self._codes.get(self._key(value), UNSEEN)

    def encode_series(self, cells: pl.Series) -> Floats:
        return np.array([self.encode(cell) for cell in cells], dtype=np.float64)

    def decode(self, value: float) -> Any:
        value = float(value)
        if math.isnan(value):
            return None
        if self.type == "number":
            return int(value) if value.is_integer() and abs(value) <= 2**53 else value
        if self.type == "date":
            moment = _EPOCH + timedelta(seconds=value)
            return moment.isoformat() if self.has_time else moment.date().isoformat()
        return self.categories[int(value)] if value >= 0 else None

    def spellings(self, code: int) -> tuple[str, ...]:
        shown = self.categories[code]
        first = str(shown).lower() if isinstance(shown, bool) else shown
        return (first, *(text for of, text in self.variants if of == code))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Any) -> "Column":
        variants = tuple(map(tuple, stored["variants"]))
        return cls(**{**stored, "categories": tuple(stored["categories"]), "variants": variants})
