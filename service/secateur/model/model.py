"""A trained model: everything that predicting, reporting and pruning again need, without data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict

from secateur.engine.evidence import Evidence
from secateur.engine.routing import decide
from secateur.engine.tree import Floats, Ints, Tree
from secateur.errors import Note
from secateur.tables.column import Column

Label = str | bool | int | float


class Step(TypedDict):
    """One tree of the pruning sequence. The losses are means over rows, by `pruning_loss`."""

    leaves: int
    alpha: float
    train: float
    validation: float | None
    standard_error: float | None


@dataclass(frozen=True, eq=False)
class Model:
    target: Column
    classes: tuple[Label, ...]  # empty in regression
    inputs: tuple[Column, ...]  # every column that training could use
    params: dict[str, Any]  # every value in force
    validation: dict[str, Any]  # the method that was used, with its values in force
    weight: str | None  # the column of row weights
    costs: Floats | None  # for `decide`: the costs and the class weights together
    grown: Tree  # step 0 of the sequence, over a value matrix of `inputs`
    collapse: Ints  # the first step at which each node of `grown` is a leaf
    steps: list[Step]  # from the largest tree to the root alone
    chosen: int
    evidence: Evidence | None  # of the validation rows, from trees that did not see them
    metrics: dict[str, Any]  # train, validation (None without it) and baseline
    notes: list[Note]
    search: list[dict[str, Any]] | None  # each candidate's params, score, leaves and `chosen`

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @cached_property
    def _served(self) -> tuple[Tree, tuple[Column, ...]]:
        tree, _ = self.grown.select(self.collapse <= self.chosen)
        used = tree.used_columns()
        return tree.reading(used), tuple(self.inputs[i] for i in used)

    @property
    def tree(self) -> Tree:
        """The chosen tree, over a value matrix of `columns`. Its node ids are the public ones."""
        return self._served[0]

    @property
    def columns(self) -> tuple[Column, ...]:
        """The inputs that the chosen tree reads."""
        return self._served[1]

    @cached_property
    def answers(self) -> list[Label]:
        """What each node of `tree` predicts."""
        if not self.classes:
            return list(self.tree.value[:, 0].tolist())
        return [self.classes[i] for i in decide(self.tree.value, self.costs).tolist()]
