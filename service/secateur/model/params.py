"""Presets, and which combinations of params make sense."""

from itertools import product
from math import prod
from typing import Any

from marshmallow import ValidationError

from secateur.errors import Invalid, suggestion
from secateur.model.options import MAX_SEARCH_CANDIDATES, ParamsSchema

Params = dict[str, Any]

INTERVALS = ("equal_width", "equal_frequency", "kmeans")

_PLAIN: Params = {
    "algorithm": "auto",
    "criterion": "gini",
    "categorical_split": "subset",
    "numeric_split": "exact",
    "bins": 4,
    "discretize": "dynamic",
    "missing": "learned",
    "pruning": "cost_complexity",
    "pruning_loss": "errors",
    "standard_errors": 0.0,
    "size_price": 0.0,
    "ccp_alpha": None,
    "confidence": 0.25,
    "subtree_raising": True,
    "max_depth": None,
    "max_leaves": None,
    "min_samples_split": 2.0,
    "min_samples_leaf": 1.0,
    "min_gain": 0.0,
    "construct": False,
    "lookahead": False,
    "shrinkage": 0.0,
    "unbiased": False,
    "average_gain_filter": False,
    "numeric_penalty": False,
    "class_weights": None,
    "costs": None,
    "monotonic": None,
    "first_split": None,
    "seed": 0,
}

PRESETS: dict[str, Params] = {
    "cart": {},
    "id3": {"criterion": "entropy", "categorical_split": "multiway", "pruning": "none"},
    "c45": {
        "criterion": "gain_ratio",
        "categorical_split": "multiway",
        "missing": "fractional",
        "pruning": "pessimistic",
        "min_samples_leaf": 2.0,
        "average_gain_filter": True,
        "numeric_penalty": True,
    },
    "auto": {
        "criterion": "gain_ratio",
        "average_gain_filter": True,
        "numeric_split": "histogram",
        "pruning_loss": "probability",
        "standard_errors": 0.1,
        "size_price": 0.016,
        "construct": True,
        "lookahead": True,
        "shrinkage": "auto",
        "unbiased": True,
    },
}

# Params that mean something only beside certain values of another.
_NEEDS = {
    "bins": ("numeric_split", INTERVALS),
    "discretize": ("numeric_split", INTERVALS),
    "standard_errors": ("pruning", ("cost_complexity",)),
    "size_price": ("pruning", ("cost_complexity",)),
    "ccp_alpha": ("pruning", ("cost_complexity",)),
    "confidence": ("pruning", ("pessimistic",)),
    "subtree_raising": ("pruning", ("pessimistic",)),
}


def senseless(detail: str) -> Invalid:
    return Invalid("invalid_params", detail)


def needs_validation(params: Params) -> bool:
    chosen_on_rows = params["pruning"] == "cost_complexity" and params["ccp_alpha"] is None
    return chosen_on_rows or params["pruning"] == "reduced_error"


def _defaults(stated: Params, task: str, rows: float, row_unit: float) -> Params:
    algorithm = stated.get("algorithm", "auto")
    params = _PLAIN | PRESETS[algorithm]
    if task == "regression" and algorithm in ("auto", "cart"):
        params["criterion"] = "squared_error"
    if algorithm == "auto" and rows / row_unit >= 30:
        # Smaller leaves would not survive pruning, and would take most of the time to grow.
        least = 3 if task == "regression" else 2
        params["min_samples_leaf"] = float(max(least, int((rows / row_unit) ** 0.5 / 24)))
    sized_on_rows = needs_validation(params | stated) and rows / row_unit >= 30
    if algorithm == "cart" and task == "regression" and sized_on_rows:
        params["min_samples_leaf"] = 5.0  # or single outliers outlast real splits in the sequence
    for name in ("min_samples_leaf", "min_samples_split"):
        params[name] *= row_unit
    if algorithm != "auto" and (
        stated.get("pruning", params["pruning"]) == "none" or "ccp_alpha" in stated
    ):
        params["pruning_loss"] = "impurity"
    return params


def _resolve(stated: Params, task: str, rows: float, row_unit: float) -> Params:
    """Every value in force; those that do not apply are null or false."""
    stated = {name: value for name, value in stated.items() if value is not None}
    params = _defaults(stated, task, rows, row_unit) | stated
    for name in _NEEDS:
        if not _applies(name, params):
            params[name] = False if name == "subtree_raising" else None
    if params["ccp_alpha"] is not None:
        if "standard_errors" in stated:
            raise senseless(
                "`ccp_alpha` fixes the pruning and `standard_errors` chooses it: give only one."
            )
        params["standard_errors"] = params["size_price"] = None
    _check_task(params, task)
    if params["first_split"] and (params["max_depth"] == 0 or params["max_leaves"] == 1):
        raise senseless("`first_split` needs a split, which `max_depth` or `max_leaves` forbids.")
    return params


def _applies(name: str, params: Params) -> bool:
    other, values = _NEEDS[name]
    return params[other] in values


def _check_task(params: Params, task: str) -> None:
    criterion = params["criterion"]
    if task == "classification":
        if criterion == "squared_error":
            raise senseless(
                "`squared_error` is for regression, and this target is classified. "
                'Choose another criterion, or set "task": "regression".'
            )
        return
    if criterion != "squared_error":
        raise senseless(
            f"The criterion `{criterion}` needs classes, and this is a regression. Use the "
            "algorithm `auto` or `cart`, the criterion `squared_error`, or "
            '"task": "classification".'
        )
    for name in ("class_weights", "costs"):
        if params[name]:
            raise senseless(f"`{name}` needs classes, and this is a regression. Leave it out.")


def _grid(search: dict[str, list[Any]]) -> list[Params]:
    if (size := prod(map(len, search.values()))) > MAX_SEARCH_CANDIDATES:
        raise senseless(f"`search` has {size:,} candidates; the limit is {MAX_SEARCH_CANDIDATES}.")
    schema, checked = ParamsSchema(), {}
    for name, values in search.items():
        if name not in schema.fields:
            raise senseless(
                f"`search` names {name!r}, which is no param.{suggestion(name, schema.fields)}"
            )
        if name == "seed":
            raise senseless(
                "`search` compares candidates on the same folds, so it cannot vary `seed`."
            )
        try:
            checked[name] = [schema.fields[name].deserialize(value) for value in values]
        except ValidationError as error:
            raise senseless(
                f"`search.{name}` has a value that is not valid: {error.messages}"
            ) from None
    return [dict(zip(checked, values, strict=True)) for values in product(*checked.values())]


def candidates_of(
    stated: Params, search: dict[str, list[Any]], task: str, rows: float, row_unit: float
) -> list[Params]:
    """The params in force for each distinct candidate of the search; one, without a search."""
    found: list[Params] = []
    for varied in _grid(search):
        if (params := _resolve(stated | varied, task, rows, row_unit)) not in found:
            found.append(params)
    for name, (other, values) in _NEEDS.items():
        given = name in search or (stated.get(name) is not None and stated[name] is not False)
        if given and not any(_applies(name, params) for params in found):
            raise senseless(
                f"`{name}` applies only when `{other}` is {' or '.join(values)}, "
                f"and it is {found[0][other]}. Change `{other}`, or leave `{name}` out."
            )
    return found
