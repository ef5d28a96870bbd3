"""The rule for column names: letter case, outer spaces and Unicode composition do not count."""

import unicodedata
from collections.abc import Iterable, Sequence

from secateur.errors import Invalid, Note, note, suggestion

MAX_NAME_CHARACTERS = 1000


def tidy(text: str) -> str:
    """Without the differences that cannot be seen: outer spaces, no-break spaces, composition."""
    return unicodedata.normalize("NFC", text.strip().replace("\u00a0", " "))


def fold(text: str) -> str:
    return tidy(text.casefold())


def quoted(value: object) -> str:
    """A user's value for a message, cut short if it is long."""
    shown = repr(value)
    return shown if len(shown) <= 80 else shown[:76] + "..." + shown[-1]


def listed(values: Sequence[object], most: int = 10) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more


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
            raise repeated_column(name, [self.names[place] for place in places])
        return places[0]

    def index(self, name: str) -> int:
        place = self.find(name)
        if place is None:
            hint = suggestion(name, self.names) or f" The columns are {listed(self.names)}."
            raise Invalid("unknown_column", f"The table has no column {quoted(name)}.{hint}")
        return place

    def require(self, names: Sequence[str], where: str, may_lack: bool) -> list[int | None]:
        """The place of each column that a model reads; None for an absent one, if `may_lack`."""
        places = [self.find(name) for name in names]
        if None in places and not may_lack:
            absent = [name for name, place in zip(names, places, strict=True) if place is None]
            taken = set(places)
            others = [name for place, name in enumerate(self.names) if place not in taken]
            raise absent_columns(absent, others, where)
        return places


def repeated_column(name: str, candidates: list[str]) -> Invalid:
    return Invalid(
        "ambiguous_column",
        f"The column {name!r} is there more than once, as {listed(candidates)}. Send only one.",
        column=name,
    )


def absent_columns(absent: list[str], others: Iterable[str], where: str) -> Invalid:
    nearest = suggestion(absent[0], others).replace("Did you mean", "Is it misspelt as")
    return Invalid(
        "missing_column",
        f"{where} lacks {listed(absent, 20)}, which the model uses.{nearest} "
        "Send null or an empty cell for a missing value, or pass absent=missing.",
        columns=absent,
    )


def distinct_names(header: Sequence[str]) -> tuple[list[str], dict[int, Note]]:
    """A name for each cell of a header, no two alike; and a note for each that was made up."""
    names = [tidy(cell) for cell in header]
    written = {fold(name) for name in names}
    used: set[str] = set()
    last_suffix: dict[str, int] = {}
    notes = {}
    for place, given in enumerate(names):
        if len(given) > MAX_NAME_CHARACTERS:
            raise Invalid(
                "name_too_long",
                f"The name of column {place + 1}, {quoted(given)}, is over the limit of "
                f"{MAX_NAME_CHARACTERS:,} characters. Check the header and its separator.",
            )
        name = stem = given or f"column_{place + 1}"
        while fold(name) in used or (name != given and fold(name) in written):
            suffix = last_suffix[fold(stem)] = last_suffix.get(fold(stem), 1) + 1
            name = f"{stem}_{suffix}"
        if name != given:
            cause = f"repeats the name {given!r}" if given else "has no name"
            message = f"Column {place + 1} {cause}, so it is called {name!r}."
            notes[place] = note("renamed_column", message, name)
        used.add(fold(name))
        names[place] = name
    return names, notes
