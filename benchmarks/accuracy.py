"""Accuracy, size and log loss on public tables, beside what other learners scored.

    python -m benchmarks.accuracy --tables DIR [--params '{"algorithm": "c45"}'] [NAME ...]

DIR holds the tables, `tables.json` (each one's file, target and task) and `peers.json` (the
peers' figures). Row i is in test fold RandomState(0).permutation(n)[i] % 5, as it was for the
peers. For each fold, the other rows are uploaded and trained on with nothing but the target, the
task and the given params; the fold is then scored through the predict route. Figures are means
over the folds, and sizes are geometric means over the tables.
"""

import argparse
import gzip
import io
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tests.live import Server


def folds_of(path, seed=0):
    """Each fold's training and test rows, as CSV files."""
    header, *lines = gzip.decompress(path.read_bytes()).splitlines()
    fold = np.random.RandomState(seed).permutation(len(lines)) % 5
    for k in range(5):
        yield tuple(
            b"\n".join([header, *(lines[i] for i in np.flatnonzero(side)), b""])
            for side in (fold != k, fold == k)
        )


def score_fold(server, table, params, train, test):
    dataset = server.upload(train)
    started = time.perf_counter()
    model = server.train(dataset, table["target"], task=table["task"], params=params)
    seconds = time.perf_counter() - started
    path, headers = (
        f"/v1/models/{model['id']}/predict",
        {"Accept": "application/vnd.apache.parquet"},
    )
    answers = pd.read_parquet(io.BytesIO(server.post(path, data=test, headers=headers).expect(200)))
    actual = pd.read_csv(io.BytesIO(test), dtype=str, keep_default_na=False)[table["target"]]
    claimed = model["metrics"]["validation"]
    result = {"leaves": model["leaves"], "seconds": seconds}
    if table["task"] == "regression":
        actual = actual.astype(float)
        r2 = 1 - ((answers["prediction"] - actual) ** 2).mean() / actual.var(ddof=0)
        return result | {"score": r2, "claimed": claimed["r2"], "log_loss": np.nan}
    probability = np.zeros(len(actual))
    for label in model["classes"]:
        probability += (actual == str(label)) * answers[f"probability_{label}"]
    return result | {
        "score": (answers["prediction"].astype(str) == actual).mean(),
        "claimed": claimed["accuracy"],
        "log_loss": -np.log(np.maximum(probability, 1e-6)).mean(),
    }


def summarise(by_table):
    means = by_table.mean()
    means["leaves"] = np.exp(np.log(by_table["leaves"]).mean())
    return means


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True)
    parser.add_argument("--params", type=json.loads, default={})
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    tables = json.loads((options.tables / "tables.json").read_text())
    peers = json.loads((options.tables / "peers.json").read_text())["tables"]
    classes_only = options.params.get("algorithm") in ("id3", "c45")

    with Server() as server:
        for task in ["classification"] if classes_only else ["classification", "regression"]:
            ours = {}
            for table in tables:
                if table["task"] == task and table["name"] in (options.names or [table["name"]]):
                    folds = folds_of(options.tables / table["file"])
                    scores = [score_fold(server, table, options.params, *fold) for fold in folds]
                    ours[table["name"]] = pd.DataFrame(scores).mean()
            if not ours:
                continue
            by_table = pd.DataFrame(ours).T
            summary = {"secateur": summarise(by_table)}
            for peer in sorted(set.intersection(*(set(peers[name]) for name in ours))):
                summary[peer] = summarise(
                    pd.DataFrame([peers[name][peer] for name in ours], dtype=float)
                )
            for frame in (by_table, pd.DataFrame(summary).T):
                print(frame.dropna(axis=1, how="all").round(4).to_string(na_rep=""), end="\n\n")


if __name__ == "__main__":
    main()
