"""Where the marks of the pruning curve and of the plot of predictions go."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from secateur.engine.tree import MEAN, VARIANCE, WEIGHT, Floats
from secateur.model.model import Model, Step

LEFT, RIGHT, TOP, BOTTOM = 46, 14, 10, 36
LEAST_GAP = 5  # between two steps of the curve that can each be clicked
MOST_BINS = 16


@dataclass(frozen=True)
class Axis:
    """Values from `low` to `high`, drawn from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    is_log: bool = False

    def __call__(self, value: float) -> float:
        warp: Callable[[float], float] = math.log if self.is_log else float
        share = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, least_step: float = 0) -> list[tuple[float, str]]:
        """The place and the text of each round value."""
        if self.is_log:
            firsts = (1, 2, 5) if self.high <= 300 else (1, 3) if self.high <= 10_000 else (1,)
            values = [first * 10.0**power for power in range(10) for first in firsts]
        else:
            rough = (self.high - self.low) / 6
            power = 10.0 ** math.floor(math.log10(rough))
            step = max(least_step, next(power * f for f in (1, 2, 5, 10) if power * f >= rough))
            values = [(math.ceil(self.low / step) + i) * step for i in range(7)]
        return [(self(value), _short(value)) for value in values if value <= self.high]


def _short(value: float) -> str:
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if unit <= abs(value) < 1000 * unit:
            return f"{value / unit:.10g}{suffix}"
    return f"{value + 0.0:.10g}"


def _padded(values: list[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = max(0.05 * (high - low), 1e-6 * abs(high)) or 1
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    x: Axis
    y: Axis

    @classmethod
    def of(
        cls,
        width: int,
        height: int,
        xs: tuple[float, float],
        ys: tuple[float, float],
        is_log: bool = False,
    ) -> "Frame":
        x, y = Axis(*xs, LEFT, width - RIGHT, is_log), Axis(*ys, height - BOTTOM, TOP)
        return cls(width, height, x, y)

    def points(self, pairs: list[tuple[float, float]]) -> str:
        return " ".join(dict.fromkeys(f"{self.x(x):g},{self.y(y):g}" for x, y in pairs))


def pruning_curve(model: Model, saved: Step) -> dict[str, Any]:
    """The losses against the leaves. In regression they are root mean squares, in its own unit."""
    steps, shown = model.steps[::-1], model.steps[model.chosen]
    unit: Callable[[float], float] = float if model.classes else math.sqrt

    def line(name: Any, errors: int = 0) -> list[tuple[float, float]]:
        return [
            (step["leaves"], unit(max(loss + errors * (step["standard_error"] or 0), 0)))
            for step in steps
            if isinstance(loss := step.get(name), float | int)
        ]

    train, validation = line("train"), line("validation")
    band = line("validation", 1) + line("validation", -1)[::-1]
    most = max(steps[-1]["leaves"], 2)
    frame = Frame.of(360, 210, (1, most), _padded([y for _, y in train + band]), most > 20)

    marks: list[dict[str, Any]] = []
    for i, step in enumerate(steps):
        mark = {
            "leaves": step["leaves"],
            "x": frame.x(step["leaves"]),
            "y": frame.y((validation or train)[i][1]),
            "train": train[i][1],
            "validation": validation[i][1] if validation else None,
            "is_shown": step is shown,
            "is_saved": step is saved,
        }
        if not marks or step is shown or step is saved or mark["x"] - marks[-1]["x"] >= LEAST_GAP:
            marks.append(mark)
    # A click anywhere on the chart goes to the nearest mark.
    edges = [(a["x"] + b["x"]) / 2 for a, b in pairwise(marks)]
    for mark, (left, right) in zip(marks, pairwise([LEFT - 8, *edges, frame.width]), strict=True):
        mark["left"], mark["width"] = round(left, 1), round(right - left, 1)
    lines = {"train": train, "validation": validation, "band": band}
    return {"frame": frame, "marks": marks} | {k: frame.points(v) for k, v in lines.items()}


def predicted_against_actual(model: Model, sample: tuple[Floats, Floats] | None) -> dict[str, Any]:
    """Sampled rows as dots, and the validation rows, or else the training rows, in bins."""
    if model.evidence is None:
        value, stats = model.tree.value[model.tree.is_leaf], model.tree.stats[model.tree.is_leaf]
    else:
        groups = model.evidence.at(model.chosen)
        value, stats = groups.value, groups.stats
    bins = _bins(value[:, 0], stats)
    dots = list(zip(*(part.tolist() for part in sample), strict=True)) if sample else []
    extent = [v for x, y, spread, _ in bins for v in (x, y - spread, y + spread)]
    ends = _padded(extent + [v for dot in dots for v in dot])
    frame = Frame.of(560, 360, ends, ends)
    return {
        "frame": frame,
        "bins": bins,
        "dots": [(frame.x(x), frame.y(y)) for x, y in dots],
    }


def _bins(predicted: Floats, stats: Floats) -> list[tuple[float, float, float, float]]:
    """The mean prediction, the actual mean and deviation, and the rows of about equal bins."""
    order = np.argsort(predicted)
    order = order[stats[order, WEIGHT] > 0]
    predicted, stats = predicted[order], stats[order]
    weight = stats[:, WEIGHT]
    place = (MOST_BINS * (weight.cumsum() - weight / 2) / weight.sum()).astype(int)
    bins = []
    for inside in (place == i for i in np.unique(place)):
        rows, means = weight[inside], stats[inside, MEAN]
        x, y = np.average(predicted[inside], weights=rows), np.average(means, weights=rows)
        variance = np.average(stats[inside, VARIANCE] + (means - y) ** 2, weights=rows)
        bins.append((float(x), float(y), math.sqrt(variance), float(rows.sum())))
    return bins
