"""Compiling the kernels before the first job needs them."""

import os
import sys
import zlib

import llvmlite.binding as llvm
import numpy as np

from secateur.engine.choice import choose
from secateur.engine.fitting import Rows, grow_all
from secateur.engine.grower import alternatives
from secateur.engine.jit import CACHE_FOLDER
from secateur.engine.recipe import ALL_ROWS, ALWAYS_TRAINS, Examples, Recipe, Variable
from secateur.engine.routing import tested_values
from secateur.engine.runner import Threads
from secateur.model import predict

# Numba keeps code apart for each install, Python and processor.
_BUILD = __file__, sys.version, llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_NAME")
_DONE = CACHE_FOLDER / f"complete-{zlib.crc32(repr(_BUILD).encode()):08x}"


def kernels_cached() -> bool:
    return _DONE.exists()


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, by learning from a small made-up table."""
    n_rows = 300
    values = np.random.default_rng(0).random((1, n_rows))
    target, folds = np.round(4 * values[0]) % 2, np.full(n_rows, ALWAYS_TRAINS, np.int8)
    rows = Rows(
        Examples(lambda: values, (Variable(0),), 2, target, np.ones(n_rows), folds), Threads(1)
    )
    intervals = Recipe(numeric_split="kmeans", discretize="static")
    for recipe in (Recipe(pruning="pessimistic", subtree_raising=True), intervals):
        (tree,) = grow_all(rows, [(recipe, ALL_ROWS)], lambda fraction: None)
        choose(rows, recipe, {ALL_ROWS: tree}, [])
        rows.tally(recipe, tree, ALL_ROWS, False)
        alternatives(rows.source(recipe), recipe, ALL_ROWS, [])
    tested_values(tree.nodes[0], values)
    predict.warm_up()
    CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
    _DONE.touch()
