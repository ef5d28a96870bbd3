"""A table of over twice a Dask worker's memory, trained as shards, beside a local run.

    python -m benchmarks.cluster [--rows 3000000] [--columns 100] [--memory-mb 1000]

A scheduler and two one-thread workers run on loopback. The job is one tree of depth 10 with
histogram cuts, pruned by cost-complexity against a holdout. Each side runs it twice, and the second
is timed, from POST to ready. Memory is each process's peak resident size, with the pages of mapped
files (Linux). Bytes are the pickled arguments and results of every task, which all pass through
the training process.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.synthetic import Shape, write_parquet
from benchmarks.training import best_time, peak_memory
from tests.cluster import DaskCluster
from tests.live import Server

REQUEST = {
    "params": {"algorithm": "cart", "numeric_split": "histogram", "max_depth": 10},
    "validation": {"method": "holdout", "fraction": 0.1},
}


def run(server, dataset):
    server.train(dataset, "y", **REQUEST)
    logged = len(server.log())
    seconds, model = best_time(lambda: server.train(dataset, "y", **REQUEST), 1)
    nodes = server.get(f"/v1/models/{model['id']}/tree").json["nodes"]
    return seconds, nodes, server.log()[logged:]


def print_traffic(log):
    rounds = [json.loads(line) for line in log.splitlines() if '"dask round"' in line]
    stages, level = Counter(), -1
    for one in rounds:
        level += one["task"] == "count"  # each level begins by counting its nodes' rows
        by_level = one["task"] in ("count", "histograms", "entries")
        stages[f"level {level}" if by_level else one["task"]] += one["bytes"]
    for stage, size in stages.items():
        print(f"  {stage}: {size / 1e6:.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--memory-mb", type=int, default=1000)
    options = parser.parse_args()
    shape = Shape(options.rows, options.columns)
    print(f"{shape}: {8e-6 * shape.rows * shape.columns:,.0f} MB as float64")

    with tempfile.TemporaryDirectory() as folder:
        data_dir = Path(folder) / "data"
        with Server(data_dir) as server:
            dataset = server.upload(write_parquet(shape, Path(folder) / "table.parquet"))
            seconds, local_nodes, _ = run(server, dataset)
            peak = peak_memory(*server.processes("trainer"))
            print(f"local: {seconds:.1f} s; training process {peak / 1e6:,.0f} MB")
        with (
            DaskCluster(f"{options.memory_mb}MB") as cluster,
            Server(data_dir, train_workers=0) as server,
        ):
            cluster.add_worker(), cluster.add_worker()
            server.start_worker(dask=cluster.address, dask_min_rows=0, log_level="debug")
            seconds, nodes, log = run(server, dataset)
            print(f"cluster: {seconds:.1f} s; the same {len(nodes)} nodes: {nodes == local_nodes}")
            processes = {
                "training process": server.processes("trainer"),
                "scheduler": [cluster.scheduler],
            }
            for role, some in (processes | {"workers": cluster.workers}).items():
                print(f"  {role}: {', '.join(f'{peak_memory(p) / 1e6:,.0f} MB' for p in some)}")
            print_traffic(log)


if __name__ == "__main__":
    main()
