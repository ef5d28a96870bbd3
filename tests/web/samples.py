"""Tables for the pages' tests."""

import csv
import io

import numpy as np

UNPRUNED = {"algorithm": "cart", "pruning": "none", "min_samples_leaf": 1}


def as_csv(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


def noise(n_rows, n_classes=2):
    """Labels that nothing predicts, so that an unpruned tree is large."""
    rng = np.random.default_rng(0)
    rows = zip(rng.random((n_rows, 3)).round(4), rng.integers(n_classes, size=n_rows), strict=True)
    return as_csv("abcy", ([*values, f"k{label}"] for values, label in rows))


def prices(n_rows=400):
    """A number to predict from a number, a date and a category."""
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(n_rows):
        area, day, lift = rng.integers(20, 200), rng.integers(700), rng.random() < 0.5
        price = 1000 * area + 90_000 * (day > 350) + 60_000 * lift + rng.normal(0, 5000)
        rows.append(
            [area, np.datetime64("2020-01-01") + day, "yes" if lift else "no", round(price)]
        )
    return as_csv(["area", "sold", "lift", "price"], rows)
