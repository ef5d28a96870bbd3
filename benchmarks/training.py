"""Training time beside the fastest tree learners, side by side in one run.

    python -m benchmarks.training [--scale 0.1] [--repeats 3] [PART ...]

Ours is the time from POST /v1/models to `ready` on a stored dataset and a warm worker. A peer's
is its fit from arrays in memory, binning included, on the same cores. Each is the best of the
repeats. Accuracy (or R²) is on 50,000 fresh rows. The parts:

    histogram   one tree of depth 10, 20 rows a leaf, beside tuned LightGBM and XGBoost
    exact       exact cuts, at depth 10 and at full depth, beside scikit-learn
    auto        the defaults on 1,000 rows; with --tables, on adult beside a scikit-learn search
    tennis      a table of 14 rows
    large       the defaults on 5,000,000 x 200 from Parquet, beside a tenth of the rows
"""

import argparse
import io
import tempfile
import time
from functools import partial
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.synthetic import Shape, write_parquet
from tests.client import ROOT
from tests.live import Server

THREADS = joblib.cpu_count()
ONE_TREE = {"algorithm": "cart", "pruning": "none", "max_depth": 10, "min_samples_leaf": 20}
SHAPES = [
    Shape(100_000, 50),
    Shape(1_000_000, 100),
    Shape(200_000, 500),
    Shape(1_000_000, 30, classes=10, mixed=True),
    Shape(1_000_000, 50, classes=0),
]


def best_time(run, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - started)
    return min(times), result


def score(shape, answers, actual):
    if shape.classes:
        return np.mean(answers == actual)
    return 1 - np.mean((answers - actual) ** 2) / np.var(actual)


def upload(server, shape):
    with tempfile.TemporaryDirectory() as folder:
        return server.upload(write_parquet(shape, Path(folder) / "table.parquet"))


def ours(server, shape, dataset, params, repeats):
    request = {"params": params, "validation": {"method": "none"}}
    seconds, model = best_time(lambda: server.train(dataset, "y", **request), repeats)
    x, y = shape.fresh()
    file = io.BytesIO()
    shape.frame(x, y).write_parquet(file)
    reply = server.post(f"/v1/models/{model['id']}/predict", data=file.getvalue()).expect(200)
    return seconds, score(shape, pd.read_csv(io.BytesIO(reply))["prediction"].to_numpy(), y)


def lightgbm_tree(shape, x, y, **objective):
    """One tree of squared error, which on two classes is the Gini criterion.

    LightGBM grows a tree for each of many classes. To time just one, it regresses on the class
    index, which works here because the classes are ordered.
    """
    params = {
        "objective": "regression",
        "learning_rate": 1,
        "max_depth": 10,
        "num_leaves": 1024,
        "min_data_in_leaf": 20,
        "bin_construct_sample_cnt": 32768,
        "force_col_wise": True,
        "num_threads": THREADS,
        "verbose": -1,
    } | objective
    data = lightgbm.Dataset(x, y, params=params, categorical_feature=shape.categorical)
    return lightgbm.train(params, data, num_boost_round=1, keep_training_booster=True).predict


def xgboost_tree(shape, x, y):
    """The same tree. XGBoost's vector leaves do not take categories."""
    kinds = ["c" if i in shape.categorical else "q" for i in range(shape.columns)]
    options = {"feature_types": kinds, "enable_categorical": True, "nthread": THREADS}
    params = {"eta": 1, "lambda": 0, "max_depth": 10, "min_child_weight": 20, "nthread": THREADS}
    return xgboost.train(params, xgboost.QuantileDMatrix(x, y, **options), 1).inplace_predict


def peer(shape, fit, repeats):
    x, y = shape.arrays()
    x = x.astype(np.float32)  # what each of them works in, or reads fastest
    seconds, predict = best_time(lambda: fit(shape, x, y), repeats)
    x, y = shape.fresh()
    answers = predict(x.astype(np.float32))
    if shape.classes:
        answers = answers.argmax(axis=1) if answers.ndim > 1 else np.rint(answers)
    return seconds, score(shape, answers, y)


def report(title, mine, peers):
    cells = [f"{name} {s:.3f} s ({q:.4f})" for name, (s, q) in {"secateur": mine, **peers}.items()]
    ratio = min(seconds for seconds, _ in peers.values()) / mine[0]
    print(f"{title}: {', '.join(cells)}: {ratio:.1f}x", flush=True)


def histogram(server, options):
    for shape in (shape.scaled(options.scale) for shape in SHAPES):
        dataset = upload(server, shape)
        mine = ours(
            server, shape, dataset, ONE_TREE | {"numeric_split": "histogram"}, options.repeats
        )
        server.delete(f"/v1/datasets/{dataset['id']}")
        fits = {"LightGBM": lightgbm_tree, "XGBoost": xgboost_tree}
        report(shape, mine, {name: peer(shape, fit, options.repeats) for name, fit in fits.items()})
        if shape.classes > 2:
            fit = partial(lightgbm_tree, objective="multiclass", num_class=shape.classes)
            report(shape, mine, {"LightGBM, a tree a class": peer(shape, fit, options.repeats)})


def exact(server, options):
    """scikit-learn is timed once. It reads category codes as numbers."""
    for shape in (shape.scaled(options.scale) for shape in SHAPES):
        dataset = upload(server, shape)
        for depth, leaf in ((10, 20), (None, 1)):
            limits = {"max_depth": depth, "min_samples_leaf": leaf}

            def fit(shape, x, y, limits=limits):
                if shape.classes:
                    return DecisionTreeClassifier(**limits, random_state=0).fit(x, y).predict_proba
                return DecisionTreeRegressor(**limits, random_state=0).fit(x, y).predict

            mine = ours(server, shape, dataset, ONE_TREE | limits, 1)
            report(
                f"{shape}, exact, depth {depth or 'full'}",
                mine,
                {"scikit-learn": peer(shape, fit, 1)},
            )
        server.delete(f"/v1/datasets/{dataset['id']}")


def auto(server, options):
    for shape in (
        Shape(1000, 20),
        Shape(1000, 20, classes=0),
        Shape(1000, 30, classes=10, mixed=True),
    ):
        dataset = upload(server, shape)
        seconds, _ = best_time(lambda: server.train(dataset, "y"), options.repeats)  # noqa: B023
        print(f"{shape}, defaults: {seconds:.3f} s", flush=True)
    if options.tables:
        dataset = server.upload(options.tables / "adult.csv.gz")
        seconds, model = best_time(lambda: server.train(dataset, "income"), options.repeats)
        frame = pd.read_csv(options.tables / "adult.csv.gz")
        x, y = pd.get_dummies(frame.drop(columns="income")).to_numpy(np.float32), frame["income"]
        grid = {"ccp_alpha": [0, *np.geomspace(1e-5, 1e-2, 11)]}
        search = GridSearchCV(DecisionTreeClassifier(min_samples_leaf=2), grid, n_jobs=THREADS)
        theirs, _ = best_time(lambda: search.fit(x, y), 2)  # the first starts its processes
        mine = seconds, model["metrics"]["validation"]["accuracy"]
        report("adult, defaults", mine, {"GridSearchCV": (theirs, search.best_score_)})


def tennis(server, _options):
    table = ROOT / "tests" / "textbook" / "tennis.csv"
    times = sorted(best_time(lambda: server.train(table, "play"), 1)[0] for _ in range(21))
    print(f"tennis, upload and defaults: median {1000 * times[10]:.1f} ms", flush=True)


def large(server, options):
    times = []
    for share in (0.1, 1):
        shape = Shape(5_000_000, 200).scaled(share * options.scale)
        with tempfile.TemporaryDirectory() as folder:
            file = write_parquet(shape, Path(folder) / "table.parquet")
            reading, dataset = best_time(lambda: server.upload(file), 1)  # noqa: B023
        training, model = best_time(lambda: server.train(dataset, "y"), 1)  # noqa: B023
        times.append((reading + training, training))
        peak = max(map(peak_memory, server.processes())) / (8 * shape.rows * shape.columns)
        print(
            f"{shape}, defaults: upload {reading:.1f} s, training {training:.1f} s, "
            f"{model['leaves']} leaves; peak memory of any process {peak:.2f}x the table",
            flush=True,
        )
        server.delete(f"/v1/datasets/{dataset['id']}")
    in_all, training = np.divide(times[1], times[0])
    print(f"ten times the rows: {in_all:.1f}x the time, {training:.1f}x for training alone")


def peak_memory(process):
    """In bytes, with the pages of mapped files. Linux only."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def main():
    parts = {part.__name__: part for part in (histogram, exact, auto, tennis, large)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--scale", type=float, default=1, help="a share of each table's rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    for name in options.parts or parts:
        with Server() as server:
            server.train("x,y\n1,a\n2,b\n", "y")  # waits until the worker is warm
            parts[name](server, options)


if __name__ == "__main__":
    main()
