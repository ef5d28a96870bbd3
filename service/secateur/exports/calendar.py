"""Dates by arithmetic alone, for the formats that have no calendar."""

from collections.abc import Callable

from secateur.engine.tree import DAY, HOUR, MONTH, WEEKDAY

# Given `+`, `-`, `*`, `/` or `floor` and its operands, each a value or a constant: a new value.
Apply = Callable[..., str]

_EPOCH_DAY = 719468  # 1970-01-01, in days from 1 March of the year 0


def _divide(apply: Apply, value: str, by: int, times: int = 1, plus: int = 0) -> tuple[str, str]:
    """divmod(value * times + plus, by)"""
    value = apply("*", value, times) if times != 1 else value
    value = apply("+", value, plus) if plus else value
    quotient = apply("floor", apply("/", value, by))
    return quotient, apply("-", value, apply("*", quotient, by))


def date_part(op: int, seconds: str, apply: Apply) -> str:
    """What `engine.routing` works out from seconds since 1970."""
    days, time = _divide(apply, seconds, 86400)
    if op == HOUR:
        return _divide(apply, time, 3600)[0]
    if op == WEEKDAY:
        return apply("+", _divide(apply, days, 7, plus=3)[1], 1)
    centuries, rest = _divide(apply, days, 146097, times=4, plus=4 * _EPOCH_DAY + 3)
    years, rest = _divide(apply, _divide(apply, rest, 4)[0], 1461, times=4, plus=3)
    months, rest = _divide(apply, _divide(apply, rest, 4)[0], 153, times=5, plus=2)
    if op == DAY:
        return apply("+", _divide(apply, rest, 5)[0], 1)
    next_year, month = _divide(apply, months, 12, plus=2)
    if op == MONTH:
        return apply("+", month, 1)
    return apply("+", apply("+", apply("*", centuries, 100), years), next_year)


def days_since_1970(year: str, month: str, day: str, apply: Apply) -> str:
    years, months = _divide(apply, apply("+", apply("*", year, 12), month), 12, plus=-3)
    days = apply("+", day, _divide(apply, months, 5, times=153, plus=2)[0])
    days = apply("+", days, _divide(apply, years, 4, times=1461)[0])
    days = apply("-", days, _divide(apply, years, 100)[0])
    days = apply("+", days, _divide(apply, years, 400)[0])
    return apply("-", days, _EPOCH_DAY + 1)
