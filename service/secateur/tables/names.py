"""The rule for column names: letter case, outer spaces and Unicode composition do not count."""

import unicodedata
from collections.abc import Iterable

from secateur.errors import Invalid, suggestion


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


class Names:
    """Finds a name among known ones: as it is spelt, or else by the rule."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self._exact.setdefault(name, []).append(place)
            self._folded.setdefault(fold(name), []).append(place)

    def find(self, name: str) -> int | None:
        places = self._exact.get(name) or self._folded.get(fold(name))
        if not places:
            return None
        if len(places) > 1:
            both = " and ".join(repr(self.names[place]) for place in places[:2])
            raise Invalid(
                "ambiguous_column", f"Both {both} could be the column {name!r}. Rename one of them."
            )
        return places[0]

    def index(self, name: str) -> int:
        place = self.find(name)
        if place is None:
            shown = ", ".join(map(repr, self.names[:10])) + (", ..." if self.names[10:] else ".")
            hint = suggestion(name, self.names) or f" The columns are {shown}"
            raise Invalid("unknown_column", f"The table has no column {name!r}.{hint}")
        return place


def absent_columns(absent: list[str], sent: Iterable[str], where: str) -> Invalid:
    """The refusal of rows that lack columns which a model reads."""
    nearest = suggestion(absent[0], sent).replace("Did you mean", "Is it misspelt as")
    return Invalid(
        "missing_column",
        f"{where} lacks {', '.join(map(repr, absent[:20]))}, which the model uses.{nearest} "
        "Send null for a missing value, or pass absent=missing.",
        columns=absent,
    )
