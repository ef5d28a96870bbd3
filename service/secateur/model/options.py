"""The fields of a training request, with their types and ranges."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

MAX_SEARCH_CANDIDATES = 200


class Number(fields.Float):
    """A JSON number, never a string that spells one."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> float:
        if isinstance(value, str):
            raise self.make_error("invalid")
        return super()._deserialize(value, attr, data, **kwargs)


class Flag(fields.Boolean):
    """`true` or `false`, and nothing that resembles them."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


def _about(description: str, **more: Any) -> dict[str, Any]:
    return {"metadata": {"description": description, **more}}


def _choice(values: str, description: str) -> fields.String:
    return fields.String(validate=validate.OneOf(values.split()), **_about(description))


def _whole(low: int, high: int, description: str, **options: Any) -> fields.Integer:
    within = validate.Range(low, high)
    return fields.Integer(strict=True, validate=within, **_about(description), **options)


def _number(low: float, high: float, description: str, **options: Any) -> Number:
    return Number(validate=validate.Range(low, high), **_about(description), **options)


def _class_weights(value: Any) -> None:
    if value != "balanced":
        if not isinstance(value, dict):
            raise ValidationError('Must be "balanced" or an object of {class: weight}.')
        fields.Dict(values=Number(validate=validate.Range(1e-9, 1e9))).deserialize(value)


def _shrinkage(value: Any) -> None:
    if value != "auto":
        Number(validate=validate.Range(0, 1e9)).deserialize(value)


class ParamsSchema(Schema):
    algorithm = _choice("auto id3 c45 cart", "A preset, which any other value overrides.")
    criterion = _choice(
        "entropy gain_ratio gini homogeneity squared_error", "What a split should improve."
    )
    categorical_split = _choice("multiway subset one_vs_rest", "How categories are grouped.")
    numeric_split = _choice(
        "histogram exact equal_width equal_frequency kmeans",
        "One cut (`histogram`, `exact`), or `bins` intervals.",
    )
    bins = _whole(2, 64, "How many intervals a number is cut into.", allow_none=True)
    discretize = fields.String(
        validate=validate.OneOf(["static", "dynamic", None]),
        allow_none=True,
        **_about("Fix the intervals once, or find them again at each node."),
    )
    missing = _choice("learned impute fractional", "Where missing values go.")
    pruning = _choice("none reduced_error cost_complexity pessimistic", "How the tree is cut back.")
    pruning_loss = _choice("errors impurity probability", "What pruning measures.")
    standard_errors = _number(
        0, 100, "Take the smallest tree within this many of the best.", allow_none=True
    )
    size_price = _number(
        0,
        1,
        "How much each doubling of the leaves must gain on validation.",
        allow_none=True,
    )
    ccp_alpha = _number(0, 1e300, "A fixed price for each leaf, as mean loss.", allow_none=True)
    confidence = _number(
        1e-6, 0.5, "Of the pessimistic estimate; less prunes more.", allow_none=True
    )
    subtree_raising = Flag(**_about("Pessimistic pruning may lift a node's largest branch."))
    max_depth = _whole(0, 10**6, "The most splits on a path.", allow_none=True)
    max_leaves = _whole(1, 10**9, "The most leaves of the final tree.", allow_none=True)
    min_samples_split = _number(0, 1e15, "The fewest rows, by weight, in a node that is split.")
    min_samples_leaf = _number(0, 1e15, "The fewest rows, by weight, in a leaf.")
    min_gain = _number(0, 1e300, "The least fall in a node's impurity that earns a split.")
    construct = Flag(**_about("Try sums, differences, ratios, pairs and parts of dates."))
    lookahead = Flag(**_about("Screen pairs of columns that only matter together."))
    shrinkage = fields.Raw(
        validate=_shrinkage,
        **_about(
            "Pull a node's value toward its ancestors', with the weight of this many rows.",
            oneOf=[{"const": "auto"}, {"type": "number", "minimum": 0}],
        ),
    )
    unbiased = Flag(**_about("Charge each column the gain that chance alone would give it."))
    average_gain_filter = Flag(**_about("Only splits of at least average gain compete (C4.5)."))
    numeric_penalty = Flag(**_about("Charge a numeric cut for the choice of its place (C4.5)."))
    class_weights = fields.Raw(
        validate=_class_weights,
        allow_none=True,
        **_about(
            "How much each class matters to splits and answers. Probabilities stay as observed.",
            oneOf=[{"const": "balanced"}, {"type": "object"}, {"type": "null"}],
        ),
    )
    costs = fields.Dict(
        keys=fields.String(),
        values=fields.Dict(keys=fields.String(), values=Number(validate=validate.Range(0, 1e15))),
        allow_none=True,
        **_about("`{actual: {predicted: cost}}`. A mistake that is not listed costs 1."),
    )
    monotonic = fields.Dict(
        keys=fields.String(),
        values=fields.Integer(strict=True, validate=validate.OneOf([1, -1])),
        allow_none=True,
        **_about("`{column: 1 or -1}`: the number, or the last class's probability, follows it."),
    )
    first_split = fields.String(allow_none=True, **_about("The column that the root tests."))
    seed = _whole(0, 2**32 - 1, "Decides which rows validate.")


class ValidationSchema(Schema):
    method = _choice("auto holdout dataset time folds none", "Which rows judge the tree.")
    fraction = _number(0.01, 0.9, "The share of rows held out, for `holdout` and `time`.")
    folds = _whole(2, 100, "How many folds.")
    dataset = fields.String(**_about("The id of the table to validate on."))
    column = fields.String(**_about("For `time`: the date or number whose last rows validate."))
    group = fields.String(**_about("A column whose rows stay on one side."))


class TrainingSchema(Schema):
    target = fields.String(required=True, **_about("The column to predict."))
    task = _choice("classification regression", "By default, what the target's values suggest.")
    features = fields.List(
        fields.String(), validate=validate.Length(min=1), **_about("Use these columns only.")
    )
    ignore = fields.List(fields.String(), **_about("Leave these columns out."))
    weight = fields.String(**_about("A column of row weights; k counts as k copies of the row."))
    validation = fields.Nested(ValidationSchema)
    params = fields.Nested(ParamsSchema)
    search = fields.Dict(
        keys=fields.String(),
        values=fields.List(fields.Raw(allow_none=True), validate=validate.Length(min=1)),
        **_about(f"A grid of `{{param: [values]}}`, of up to {MAX_SEARCH_CANDIDATES} candidates."),
    )
