"""Growing the trees that a job needs, one for each fold and candidate, and routing rows to them."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import joblib

from secateur.engine.estimates import estimate, with_stats
from secateur.engine.grower import bytes_a_row, grow
from secateur.engine.raising import raise_subtrees
from secateur.engine.recipe import Examples, Recipe
from secateur.engine.runner import Runner, Threads
from secateur.engine.source import Source
from secateur.engine.tally import Tally, sum_rows, tally_of
from secateur.engine.tree import Floats, Ints, Records, Tree
from secateur.errors import Invalid

# Beyond this, trees that grow side by side would each hold too many row lists.
_MOST_ROWS_SIDE_BY_SIDE = 1_000_000


@dataclass(frozen=True)
class Outside:
    """Validation rows from another table."""

    values: Callable[[Ints], Floats]  # its value matrix, for some columns of the training one
    rows: Records


class Rows:
    """The examples, binned once for each way that recipes need, and any outside table."""

    def __init__(self, examples: Examples, runner: Runner, outside: Outside | None = None) -> None:
        self.examples, self.runner, self.outside = examples, runner, outside
        self._sources: dict[tuple[bool, bool], Source] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """On another machine, a task bins the table for itself."""
        return _local_rows, (self.examples,)

    def source(self, recipe: Recipe) -> Source:
        key = recipe.numeric_split == "histogram", recipe.missing == "impute"
        with self._lock:
            if key not in self._sources:
                self._sources[key] = Source(self.examples, self.runner, *key)
            return self._sources[key]

    def total(
        self, task: Callable[..., Any], recipe: Recipe, tree: Tree, fold: int, held_out: bool
    ) -> Any:
        """The sum of task(tree, regression, values, rows) inside or outside a fold."""
        if held_out and self.outside:
            used = tree.used_columns()
            values = self.outside.values(used)
            return task(tree.reading(used), recipe.is_regression, values, self.outside.rows)
        return self.source(recipe).total(task, fold, held_out, tree, recipe.is_regression)

    def tally(self, recipe: Recipe, tree: Tree, fold: int, held_out: bool) -> Tally:
        return tally_of(
            tree, recipe.is_regression, self.total(sum_rows, recipe, tree, fold, held_out)
        )


def _local_rows(examples: Examples) -> Rows:
    return Rows(examples, Threads(1))


def _grow_one(
    rows: Rows, recipe: Recipe, fold: int, alone: bool, progress: Callable[[float], None] | None
) -> Tree:
    """A tree grown outside a fold, with its training statistics and observed values."""
    tree = grow(rows.source(recipe), recipe, fold, alone, progress or (lambda fraction: None))
    stats = tree.stats
    if recipe.is_regression:
        stats = rows.tally(recipe, tree, fold, False).through[:, : stats.shape[1]]
    tree = estimate(with_stats(tree, stats, recipe), recipe, 0)
    if recipe.pruning == "pessimistic" and recipe.subtree_raising:
        tree = raise_subtrees(tree, recipe, lambda trial: rows.tally(recipe, trial, fold, False))
    return tree


def _side_by_side(rows: Rows, recipes: list[Recipe]) -> bool:
    runner, examples = rows.runner, rows.examples
    n_rows = len(examples.target)
    if runner.task_bytes is None:
        return n_rows <= _MOST_ROWS_SIDE_BY_SIDE and len(recipes) >= runner.n_threads > 1
    whole = [recipe.numeric_split for recipe in recipes if recipe.numeric_split != "histogram"]
    if n_rows * bytes_a_row(len(examples.variables)) <= runner.task_bytes:
        return len(recipes) > 1 or bool(whole)
    if whole:
        raise Invalid(
            "needs_whole_column",
            f"The table is too large for one task on the cluster, so it trains as shards, and "
            f"`numeric_split: {whole[0]}` needs each whole column in one place. Use `histogram`.",
        )
    return False


def grow_all(
    rows: Rows, wanted: list[tuple[Recipe, int]], progress: Callable[[float], None]
) -> Iterator[Tree]:
    """A tree for each (recipe, fold): side by side where they fit, else each on all the shards."""
    if not _side_by_side(rows, [recipe for recipe, _ in wanted]):
        for done, (recipe, fold) in enumerate(wanted):
            share = lambda fraction, done=done: progress((done + fraction) / len(wanted))  # noqa: E731
            yield _grow_one(rows, recipe, fold, True, share)
        return
    with rows.runner.for_joblib():
        calls = (
            joblib.delayed(_grow_one)(rows, recipe, fold, False, None) for recipe, fold in wanted
        )
        parallel = joblib.Parallel(return_as="generator", batch_size=1, pre_dispatch="all")
        for done, tree in enumerate(parallel(calls), 1):
            progress(done / len(wanted))
            yield tree
