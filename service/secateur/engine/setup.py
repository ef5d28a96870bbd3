"""A recipe, as the records that the kernels read."""

import numpy as np

from secateur.engine.layout import SETTINGS, Criterion, Cutting, Data, Grouping, new_work
from secateur.engine.recipe import Recipe
from secateur.engine.routing import frozen
from secateur.engine.search import fix_intervals
from secateur.engine.shards import Growing
from secateur.engine.source import Source
from secateur.engine.tree import Records

_FLAGS = ("average_gain_filter", "numeric_penalty", "unbiased", "construct", "lookahead")
# Constructing and looking ahead cost the same at any large node, so they skip the small ones.
_LEAST_ROWS_TO_IMPROVE, _MOST_IMPROVED = 20, 400
_SCAN_COST = 24  # a scanned value costs about as much as this many cells of a histogram
# With three classes or more, every subset of this many categories is tried: fewer on many rows,
# whose trees have many nodes.
_MAX_EXHAUSTIVE, _MAX_EXHAUSTIVE_ON_MANY, _MANY_ROWS = 12, 7, 20_000
# With these, a feature's merit is not its plain gain, or more than the winner's counts.
_NEED_EVERY_SCORE = ("by_ratio", "fractional", *_FLAGS)


def _settings(source: Source, recipe: Recipe, features: Records) -> Records:
    grid, all_settings = source.grid, np.zeros(1, SETTINGS)
    settings = all_settings[0]
    settings["by_ratio"] = recipe.criterion == "gain_ratio"
    criterion = Criterion["ENTROPY" if settings["by_ratio"] else recipe.criterion.upper()]
    settings["criterion"] = criterion
    settings["grouping"] = Grouping[recipe.categorical_split.upper()]
    settings["cutting"] = Cutting.__members__.get(recipe.numeric_split.upper(), Cutting.BEST_CUT)
    settings["bins"], settings["static"] = recipe.bins or 2, recipe.discretize == "static"
    settings["fractional"] = recipe.missing == "fractional"
    for flag in _FLAGS:
        settings[flag] = getattr(recipe, flag)
    settings["max_depth"] = 2**31 if recipe.max_depth is None else recipe.max_depth
    if recipe.max_leaves:
        settings["max_depth"] = min(settings["max_depth"], recipe.max_leaves - 1)
    columns = features["column"].tolist()
    settings["first_split"] = (
        -1 if recipe.first_split is None else columns.index(recipe.first_split)
    )
    rows = source.examples.weight.sum()
    settings["min_rows_to_improve"] = max(
        _LEAST_ROWS_TO_IMPROVE * recipe.row_unit, rows / _MOST_IMPROVED
    )
    many = rows > _MANY_ROWS
    settings["max_exhaustive"] = _MAX_EXHAUSTIVE_ON_MANY if many else _MAX_EXHAUSTIVE
    n_cells = (features["n_bins"].sum() - len(features)) * (source.examples.n_classes or 2)
    n_binned = int((features["n_bins"] > 1).sum())
    settings["max_scanned_rows"] = n_cells // (_SCAN_COST * max(n_binned, 1))

    settings["skip_losers"] = (
        criterion <= Criterion.GINI
        and settings["cutting"] == Cutting.BEST_CUT
        and settings["first_split"] < 0
        and not any(settings[flag] for flag in _NEED_EVERY_SCORE)
    )

    # Weights such as 0.1 miss their decimal sums by a rounding error.
    settings["min_split"] = recipe.min_samples_split * (1 - 1e-9)
    settings["min_leaf"] = max(recipe.min_samples_leaf * (1 - 1e-9), grid.weight)
    if recipe.is_regression:
        settings["min_gain"] = recipe.min_gain * grid.scale * grid.scale
    else:  # the kernels measure entropy in nats
        settings["min_gain"] = recipe.min_gain * (1 if criterion == Criterion.GINI else np.log(2))
    settings["weight_grid"], settings["square_scale"] = grid.weight, grid.square_scale
    settings["row_unit"] = recipe.row_unit
    return all_settings


def growing_for(source: Source, recipe: Recipe, fold: int, name: str) -> tuple[Growing, Data]:
    """What the shards are told, and the table as this process sees it."""
    features, n_classes = source.features.copy(), source.examples.n_classes
    features["direction"] = [
        recipe.monotonic.get(column, 0) for column in features["column"].tolist()
    ]
    features["combinable"] &= features["direction"] == 0
    settings = _settings(source, recipe, features)
    cuts = np.full((len(features), settings[0]["bins"] - 1), np.inf)
    no_values, no_codes = frozen(np.empty((0, 0))), np.empty((0, 0), np.uint8)
    bare = Data(no_values, no_codes, 0, settings, features, source.edges, cuts, source.blocks)
    class_weights = (
        np.ones(n_classes or 1) if recipe.class_weights is None else recipe.class_weights
    )
    growing = Growing(name, fold, source.grid, bare, class_weights, n_classes or 5, [(-1, 0)], {})
    data = bare._replace(values=frozen(source.examples.open_values()), codes=source.codes)
    if settings[0]["static"]:
        rows, _ = source.whole(growing)
        work = new_work(class_weights, len(rows))
        for f in np.flatnonzero(features["n_categories"] == 0).tolist():
            fix_intervals(data, rows, f, work)
    return growing, data
