"""The time of the service's own work: a start, a small job, and its routes among many models.

    python -m benchmarks.routes [--models 10000]

Each route is timed through one open connection, with few models in the store and then with many,
half of them versions of one name. Each figure is the median of 31 requests.
"""

import argparse
import statistics
import time

from tests.client import CHURN, QUICK, ROW
from tests.live import Server


def milliseconds(call, repeats=31):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        reply = call()
        times.append(time.perf_counter() - started)
        assert reply.status < 300, reply.body
    return statistics.median(times) * 1000


def tensors(n_rows):
    kinds = {"tenure": "FP64", "plan": "BYTES"}
    return {
        "inputs": [
            {"name": name, "datatype": kind, "shape": [n_rows], "data": [ROW[name]] * n_rows}
            for name, kind in kinds.items()
        ]
    }


def routes(client, dataset):
    base, one, many = "/v1/models/churn", tensors(1), tensors(1000)
    return {
        "list 50 models": lambda: client.get("/v1/models"),
        "list the oldest 50": lambda: client.get("/v1/models", after="51"),
        "list one name": lambda: client.get("/v1/models", name="churn"),
        "list by a status that none has": lambda: client.get("/v1/models", status="failed"),
        "list by a dataset that none has": lambda: client.get("/v1/models", dataset="none"),
        "read a model by name": lambda: client.get(base),
        "move an alias": lambda: client.put(f"{base}/aliases/canary", {"version": 1}),
        "predict 1 row": lambda: client.post(f"{base}/predict", {"rows": [ROW]}),
        "predict 1 row, explained": lambda: client.post(
            f"{base}/predict?explain=1", {"rows": [ROW]}
        ),
        "predict 1,000 rows": lambda: client.post(f"{base}/predict", {"rows": [ROW] * 1000}),
        "/v2, 1 row": lambda: client.post("/v2/models/churn/infer", one),
        "/v2, 1,000 rows": lambda: client.post("/v2/models/churn/infer", many),
        "/v2 metadata": lambda: client.get("/v2/models/churn"),
        "/metrics": lambda: client.get("/metrics"),
        "a small job, POST to ready": lambda: client.submit(dataset, "churned", wait=60, **QUICK),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=10_000)
    n_models = parser.parse_args().models
    with Server() as server:
        with server.kept_alive() as client:
            dataset = client.upload(CHURN)
            for _ in range(51):
                client.train(dataset, "churned", name="churn", **QUICK)
            calls = routes(client, dataset)
            few = {name: milliseconds(call) for name, call in calls.items()}
            export = client.get("/v1/models/churn/export").body
            for i in range(n_models):
                name = f"m{i}" if i % 2 else "churn"
                client.post("/v1/models/import", data=export, name=name).expect(201)
            print(f"{'ms':<34}{'few':>8}{n_models:>8,}")
            for name, call in calls.items():
                print(f"{name:<34}{few[name]:>8.2f}{milliseconds(call):>8.2f}")
        server.stop()
        started = time.perf_counter()
        server.start()
        print(f"a later start: ready in {time.perf_counter() - started:.2f} s", end=", ")
        server.train(dataset, "churned", **QUICK)
        print(f"its first model in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
