"""Every preset, pruning method and missing-value mode, and then awkward shapes, through HTTP.

    python -m benchmarks.options [--rows 20000] [options|shapes]

`options` times each choice on a mixed table of 30 columns and 3 classes, at `--rows` and at ten
times that, to show what grows faster than its work. `shapes` trains on many categories, classes,
columns and leaves, and times what is then asked of each model. One run each, in seconds.
"""

import argparse
import io

import numpy as np
import polars as pl

from benchmarks.synthetic import Shape
from benchmarks.training import best_time, upload
from tests.live import Server

CART = {"algorithm": "cart", "numeric_split": "histogram", "min_samples_leaf": 5}
OPTIONS = {
    **{name: {"algorithm": name} for name in ("auto", "cart", "id3", "c45")},
    "histogram": CART,
    **{name: CART | {"pruning": name} for name in ("none", "reduced_error", "pessimistic")},
    "max_leaves": CART | {"max_leaves": 200, "pruning": "none"},
    **{name: CART | {"missing": name} for name in ("impute", "fractional")},
    **{name: CART | {"criterion": name} for name in ("entropy", "gain_ratio", "homogeneity")},
    **{name: CART | {"categorical_split": name} for name in ("multiway", "one_vs_rest")},
    **{
        name: CART | {"numeric_split": name}
        for name in ("equal_width", "equal_frequency", "kmeans")
    },
    "static kmeans": CART | {"numeric_split": "kmeans", "discretize": "static"},
    "class_weights": CART | {"class_weights": "balanced"},
}


def timed(run):
    return best_time(run, 1)


def options(server, rows):
    datasets = [upload(server, Shape(n, 30, classes=3, mixed=True)) for n in (rows, 10 * rows)]
    print(f"{'':16}{rows:>10,}{10 * rows:>10,}   leaves")
    for name, params in OPTIONS.items():
        request = {"params": params, "validation": {"method": "holdout"}}
        runs = [timed(lambda d=d, r=request: server.train(d, "y", **r)) for d in datasets]
        print(f"{name:16}{runs[0][0]:10.2f}{runs[1][0]:10.2f}{runs[1][1]['leaves']:9,}", flush=True)


def awkward_tables():
    rng, n = np.random.default_rng(0), 200_000
    x = {f"x{i}": rng.normal(size=n) for i in range(10)}
    shop = rng.integers(50_000, size=n)
    y = rng.normal(size=50_000)[shop] + x["x0"] > 0
    yield "50,000 categories", x | {"shop": [f"s{i}" for i in shop], "y": y}, {}
    cell = np.digitize(x["x0"], np.linspace(-2, 2, 24)) * 20 + np.digitize(
        x["x1"], np.linspace(-2, 2, 19)
    )
    y = np.where(rng.random(n) < 0.1, rng.integers(500, size=n), cell)
    yield "500 classes", x | {"y": [f"c{i}" for i in y]}, {}
    wide = Shape(10_000, 5000)
    yield "5,000 columns", wide.frame(*wide.arrays()), {}
    request = {"params": {"algorithm": "cart", "pruning": "none", "max_leaves": 50_000}}
    yield "50,000 leaves", x | {"y": x["x0"] + rng.normal(size=n)}, request


def shapes(server, _rows):
    for name, columns, request in awkward_tables():
        frame, file = pl.DataFrame(columns), io.BytesIO()
        frame.write_parquet(file)
        types = {"shop": "category"} if "shop" in frame.columns else {}
        reading, dataset = timed(lambda f=file, t=types: server.upload(f.getvalue(), types=t))
        training, model = timed(lambda d=dataset, r=request: server.train(d, "y", **r))
        path, rows = f"/v1/models/{model['id']}", {"rows": frame.head(100).to_dicts()}
        asks = {
            "first predict": ("POST", "predict", rows),
            "predict 100": ("POST", "predict", rows),
            "explain 100": ("POST", "predict?explain=true", rows),
            "tree": ("GET", "tree"),
            "rules": ("GET", "rules"),
            "candidates": ("GET", "nodes/0/candidates"),
            "evaluate": ("POST", "evaluate", {"dataset": dataset["id"]}),
            "prune": ("POST", "prune", {"leaves": 6}),
        }
        times = {"upload": reading, "train": training}
        for ask, (method, route, *body) in asks.items():
            times[ask], reply = timed(
                lambda c=(method, f"{path}/{route}", *body): server.request(*c)
            )
            assert reply.status < 300, reply.text
        cells = ", ".join(f"{ask} {seconds:.3f}" for ask, seconds in times.items())
        print(f"{name} ({dataset['rows']:,} rows, {model['leaves']:,} leaves): {cells}", flush=True)


def main():
    parts = {"options": options, "shapes": shapes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("part", nargs="?", choices=parts)
    arguments = parser.parse_args()
    with Server() as server:
        server.train("x,y\n1,a\n2,b\n", "y")  # waits until the worker is warm
        for name in [arguments.part] if arguments.part else parts:
            parts[name](server, arguments.rows)


if __name__ == "__main__":
    main()
