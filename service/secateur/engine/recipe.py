"""What the engine is asked to do. It knows options, and never a preset's name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from secateur.engine.tree import Floats, Ints


@dataclass(frozen=True)
class Variable:
    """A row of the value matrix that a tree may test."""

    column: int
    n_categories: int = 0  # 0 for a number or a date
    is_date: bool = False


@dataclass(frozen=True, eq=False)
class Examples:
    """A table to learn from. It pickles without the table's values."""

    open_values: Callable[[], Floats]  # maps the value matrix, for as long as the result is kept
    variables: tuple[Variable, ...]
    n_classes: int  # 0 in regression
    target: Floats  # a class index or a number
    weight: Floats  # 0 leaves a row out
    fold: Ints  # the fold in which each row is held out, or ALWAYS_TRAINS


ALWAYS_TRAINS = -1
ALL_ROWS = -2  # as the fold to hold out: none


@dataclass(frozen=True, eq=False)
class Recipe:
    """The fields are those of the API's `params`, with columns and classes as indices."""

    criterion: str = "gini"
    categorical_split: str = "subset"
    numeric_split: str = "histogram"
    bins: int | None = None
    discretize: str | None = None
    missing: str = "learned"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_gain: float = 0
    construct: bool = False
    lookahead: bool = False
    unbiased: bool = False
    average_gain_filter: bool = False
    numeric_penalty: bool = False
    first_split: int | None = None  # a column of the value matrix, like the keys of `monotonic`
    monotonic: Mapping[int, int] = field(default_factory=dict)
    class_weights: Floats | None = None  # for splits: the stated weights, times what costs imply
    costs: Floats | None = None  # for answers: [actual, predicted], times the stated weights

    pruning: str = "none"
    pruning_loss: str = "impurity"
    standard_errors: float | None = 0
    size_price: float | None = None
    ccp_alpha: float | None = None
    confidence: float | None = None
    subtree_raising: bool = False
    max_leaves: int | None = None
    shrinkage: float | str = 0
    row_unit: float = 1.0  # the weight of one observation, where noise is measured in rows

    @property
    def is_regression(self) -> bool:
        return self.criterion == "squared_error"
