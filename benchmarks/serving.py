"""Predictions a second on one core, beside FastAPI with onnxruntime and MLServer.

    python -m benchmarks.serving [--seconds 5] [--rounds 3] [--mlserver VENV]

Every server holds a tree of depth 10 over the same 20 numeric columns, and is pinned to one core;
wrk, with 16 connections, is pinned to another. secateur runs as it does by default, with a key,
metrics and a log line for each request. The peers have none of those. The servers take turns, and
each figure is the median of the rounds. CPU time is the server's own.

Each peer runs twice. FastAPI's `usual` route checks its body with pydantic, and its `tuned` one
hands orjson's output straight to NumPy. MLServer's `usual` predicts in a worker process, as it does
by default, and its `tuned` in the server's.

MLServer pins older libraries, so it needs an environment of its own:
`python -m venv VENV && VENV/bin/pip install mlserver mlserver-sklearn httptools 'uvloop<0.22'`.
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

from benchmarks import wrk
from tests.live import Server

NAMES = [f"x{i}" for i in range(20)]
PARAMS = {"max_depth": 10, "min_samples_leaf": 20}


def table(n_rows, seed):
    chance = np.random.default_rng(seed)
    x = chance.normal(size=(n_rows, len(NAMES))).round(4)
    return x, (x @ np.linspace(1, 0.3, len(NAMES)) + chance.normal(size=n_rows) > 0).astype(int)


def contenders(stack, pin, mlserver_venv):
    """Each one's client, process and path, and how it wants rows."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before onnxruntime is imported
    from benchmarks import serving_peers as peers

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    x, y = table(50_000, seed=0)
    server = stack.enter_context(Server())
    text = pl.DataFrame(x, NAMES).with_columns(y=y).write_csv()
    params = {"algorithm": "cart", "pruning": "none", **PARAMS}
    server.train(text, "y", name="tree", params=params, validation={"method": "none"})
    [web] = server.processes("web")
    for thread in web.threads():
        os.sched_setaffinity(thread.id, [int(pin[-1])])

    def ours(rows):
        if len(rows) == 1:
            return {"rows": [dict(zip(NAMES, rows[0], strict=True))]}
        return {"columns": NAMES, "data": rows}

    def tensor(rows):
        data = {"name": "X", "datatype": "FP64", "shape": [len(rows), len(NAMES)], "data": rows}
        return {"inputs": [data], "outputs": [{"name": "predict_proba"}]}

    found = {"secateur": (server, web, "/v1/models/tree/predict", ours)}
    tree = DecisionTreeClassifier(**PARAMS).fit(x, y)
    fastapi = stack.enter_context(peers.fastapi(folder, pin, tree, x))
    for kind in ("usual", "tuned"):
        found[f"FastAPI, {kind}"] = (*fastapi, f"/{kind}", lambda rows: {"data": rows})
    if mlserver_venv:
        for kind, settings in (("usual", {}), ("tuned", {"parallel_workers": 0})):
            peer = peers.mlserver(folder, pin, mlserver_venv, x, y, **settings)
            found[f"MLServer, {kind}"] = (
                *stack.enter_context(peer),
                "/v2/models/tree/infer",
                tensor,
            )
    return found


def cpu_seconds(process):
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)])


def measure(contender, batches, seconds, pin):
    """Requests a second, and the server's CPU microseconds for each."""
    client, process, path, as_body = contender
    client.post(path, as_body(batches[0])).expect(200)
    before = cpu_seconds(process)
    n_requests, elapsed = wrk.post(client, [(path, as_body(b)) for b in batches], seconds, pin)
    return n_requests / elapsed, (cpu_seconds(process) - before) / n_requests * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--mlserver", type=Path, metavar="VENV")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    server_pin, wrk_pin = (["taskset", "-c", str(core)] for core in (cores[0], cores[-1]))
    print(*(f"{name} {version(name)}" for name in ("fastapi", "onnxruntime", "uvicorn")), sep=", ")
    with ExitStack() as stack:
        servers = contenders(
            stack, server_pin, arguments.mlserver and arguments.mlserver.absolute()
        )
        for n_rows, n_batches in ((1, 1000), (1000, 5)):
            batches = table(n_rows * n_batches, seed=1)[0].reshape(n_batches, n_rows, -1).tolist()
            rounds = [
                [
                    measure(server, batches, arguments.seconds, wrk_pin)
                    for server in servers.values()
                ]
                for _ in range(arguments.rounds)
            ]
            medians = np.median(rounds, axis=0)
            print(f"\n{n_rows:>5,} a request   requests/s   CPU us   secateur is (by CPU time)")
            for name, (rate, cpu) in zip(servers, medians, strict=True):
                ratios = f"{medians[0, 0] / rate:5.2f}x ({cpu / medians[0, 1]:.2f}x)"
                print(f"{name:<16}{rate:>12,.0f}{cpu:>9,.0f}   {ratios}")


if __name__ == "__main__":
    main()
