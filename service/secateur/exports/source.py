"""What every format is written from."""

from dataclasses import dataclass

from secateur.model.attributes import printable, shown
from secateur.model.rules import RuleList


@dataclass(frozen=True)
class Origin:
    """Which model an export came from."""

    id: str
    name: str | None
    version: int | None

    def __str__(self) -> str:
        if self.name is None:
            return printable(f"model {self.id}")
        return printable(f"{self.name} version {self.version} (model {self.id})")


def headline(rules: RuleList, origin: Origin) -> str:
    """One line of printable characters that says what an export is."""
    n_rules = rules.tree.n_leaves
    target = shown(rules.model.target.name)
    return f"{origin}: {n_rules:,} rule{'s' * (n_rules != 1)} for {target}, by secateur"
