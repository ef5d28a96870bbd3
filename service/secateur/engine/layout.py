"""The records and scratch space that the growing kernels share.

Every sum of weights or targets is exact: both are rounded to a grid on which float64 addition
loses nothing. So histograms subtract exactly, and the order in which threads or shards add up
cannot change a tree.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from secateur.engine.tree import NODE, Floats, Ints, Records

MAX_BINS = 255  # and one more for missing values
MISSING = np.inf  # the value of missing entries, which sort last
NO_GAIN = -np.inf
SAMPLE_ROWS = 8192  # the most rows of a node on which constructed attributes are judged
SCREEN_ROWS = 2048  # the most on which pairs are screened
MAX_SCREEN_BITS = 256
MAX_CANDIDATES = 128  # constructed attributes at one node
MAX_CUT_PLACES = 2048  # the most places that k-means considers for a cut
SORT_BUCKETS = 4096


class Criterion(IntEnum):
    SQUARED_ERROR = 0
    GINI = 1
    ENTROPY = 2
    HOMOGENEITY = 3


class Grouping(IntEnum):
    SUBSET = 0
    ONE_VS_REST = 1
    MULTIWAY = 2


class Cutting(IntEnum):
    BEST_CUT = 0
    EQUAL_WIDTH = 1
    EQUAL_FREQUENCY = 2
    KMEANS = 3


def record(ints: str = "", floats: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in ints.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


SETTINGS = record(
    ints="""criterion grouping cutting bins static fractional by_ratio average_gain_filter
        numeric_penalty unbiased construct lookahead max_depth first_split
        max_exhaustive max_scanned_rows skip_losers""",
    floats="min_split min_leaf min_rows_to_improve min_gain weight_grid square_scale row_unit",
)

# A column or a constructed attribute. Its histogram has `n_bins` bins from `offset` on, the last
# for missing values; with one bin it is scanned instead. `exact` bins hold one value each.
# `fill` replaces a missing value, unless it is NaN too. `direction` is the monotonic constraint.
# `price`, in degrees of freedom, is what it costs to have been picked from many.
FEATURE = record(
    ints="op column second n_categories is_date offset n_bins exact direction combinable",
    floats="scale fill price",
)

# A node's share of a table row. `target` is a class index, or a number in grid units.
ROW = record(ints="row", floats="weight target")

# What both producers give the scorer, in ascending order of value: rows of one value, and in
# classification of one class. `target` is that class, or the sum of weight times number.
ENTRY = record(floats="value weight target")

# Class-weighted sums: of the rows being divided, and of those on the left so far. For entropy,
# each side's count ln count is remembered from one move to the next.
CLASS = record(ints="slot", floats="weight whole left kept left_term right_term")

# Entries that go to one branch together. `key` is their category, or the threshold above them.
GROUP = record(ints="start stop branch next", floats="key rows")
BRANCH = record(ints="first_group size place", floats="rows level share low high")

# A feature's best split. A cut lies before entry `at`, between the values `below` and `above`.
# `net_gain` is less what chance would give, and `merit` is that after any ratio.
SCORE = record(
    ints="at missing_left n_groups n_branches n_choices n_listed",
    floats="gain net_gain merit left_rows below above",
)

# The columns of a node's totals in regression; in classification they are the classes' weights.
TOTAL_WEIGHT, TOTAL, TOTAL_SQUARE, MINUS_LEAST, MOST = range(5)


class Data(NamedTuple):
    """A table as the kernels read it. `codes` is row-major and begins at table row `first_row`."""

    values: Floats
    codes: NDArray[np.uint8]
    first_row: int
    settings: Records  # one SETTINGS
    features: Records
    edges: Floats  # (n_features, 256): the largest value in each bin
    cuts: Floats  # (n_features, bins - 1): static intervals, padded with infinity
    blocks: Ints  # features from blocks[i] to blocks[i + 1] share one histogram


class Work(NamedTuple):
    """One thread's scratch space for scoring a feature."""

    entries: Records
    spare: Records
    counts: Ints
    classes: Records
    groups: Records
    branches: Records
    cuts: Floats
    sums: Floats


class Split(NamedTuple):
    """A chosen split: one NODE whose keys start at 0, and a BRANCH for each child."""

    node: Records
    keys: Floats
    routes: NDArray[np.int32]
    branches: Records


class Trials(NamedTuple):
    """Scratch space for constructed attributes and lookahead."""

    sample: Records
    screen: Records
    totals: Floats
    axis: Floats
    features: Records
    scores: Records
    ranked: Ints
    bits: NDArray[np.uint64]


def is_regression(data: Data) -> bool:
    return bool(data.settings["criterion"][0] == Criterion.SQUARED_ERROR)


def new_work(class_weights: Floats, n_entries: int) -> Work:
    """Room for a node of `n_entries` rows. Pages that stay untouched cost nothing."""
    classes = np.zeros(len(class_weights), CLASS)
    classes["weight"] = class_weights
    size = n_entries + (MAX_BINS + 4) * len(classes) + MAX_SCREEN_BITS
    return Work(
        entries=np.empty(size, ENTRY),
        spare=np.empty(2 * size, ENTRY),
        counts=np.empty(SORT_BUCKETS + size + 1024, np.int64),
        classes=classes,
        groups=np.empty(size, GROUP),
        branches=np.empty(size, BRANCH),
        cuts=np.empty(MAX_BINS),
        sums=np.empty(max(6 * len(classes), 80 * (MAX_CUT_PLACES + 8))),
    )


def new_split(work: Work) -> Split:
    size = len(work.groups)
    return Split(np.zeros(1, NODE), np.empty(size), np.empty(size, np.int32), work.branches)


def new_trials(n_features: int, n_totals: int) -> Trials:
    return Trials(
        sample=np.empty(SAMPLE_ROWS, ROW),
        screen=np.empty(SAMPLE_ROWS, ROW),
        totals=np.empty(max(n_totals, 5)),
        axis=np.empty(n_totals),
        features=np.zeros(MAX_CANDIDATES, FEATURE),
        scores=np.zeros(max(MAX_CANDIDATES, MAX_SCREEN_BITS) + 1, SCORE),
        ranked=np.empty(n_features + MAX_SCREEN_BITS, np.int64),
        bits=np.empty((MAX_SCREEN_BITS + 1, SCREEN_ROWS // 64), np.uint64),
    )
