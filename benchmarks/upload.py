"""Uploading a CSV file, beside `pandas.read_csv` followed by `to_parquet`.

    python -m benchmarks.upload [--rows 1000000] [--columns 50] [--kind mixed] [--repeats 3]

The time runs from the request's first byte to the 201, so it includes the transfer, typing and the
sync to disk; pandas reads the same file from the page cache in this process, and syncs nothing.
Each figure is the best of the repeats, taken in turns. Memory is the peak resident size of the web
process (Linux), all of it and above its size at rest. The same upload at a tenth of the rows shows
the scaling. A last upload, untimed, runs beside one-row predictions to the same web process.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from tests.live import Server

KINDS = ("mixed", "numbers", "integers")
MB = 2**20


def make_table(n_rows: int, n_columns: int, kind: str, seed: int = 0) -> pl.DataFrame:
    """The last column is a label. `mixed` has decimals, counts, categories, a date and blanks.

    `identified` is `mixed` with a unique text id and a timestamp, which pandas leaves as text.
    """
    if kind == "identified":
        order = pl.Series(np.random.default_rng(seed).permutation(n_rows))
        moments = (order * 97_000 + 1_500_000_000_000).cast(pl.Datetime("ms"))
        return make_table(n_rows, n_columns, "mixed", seed).with_columns(
            x0="C" + order.cast(pl.String), x1=moments.dt.to_string("%F %T")
        )
    rng = np.random.default_rng(seed)
    columns = {}
    for i in range(n_columns - 1):
        if kind == "mixed" and i == 4:
            cells = pl.Series(rng.integers(15_000, 20_000, n_rows)).cast(pl.Date)
        elif kind == "integers" or (kind == "mixed" and i % 4 == 2):
            cells = pl.Series(rng.integers(0, 1000, n_rows))
        elif kind == "mixed" and i % 4 == 3:
            levels = pl.Series([f"level {k}" for k in range(3 + i)])
            cells = levels.gather(rng.integers(0, len(levels), n_rows))
        else:
            cells = pl.Series(rng.normal(size=n_rows).round(4))
        if kind == "mixed" and i % 10 == 9:
            cells = cells.scatter(np.flatnonzero(rng.random(n_rows) < 0.05), None)
        columns[f"x{i}"] = cells
    numbers = [cells for cells in columns.values() if cells.dtype.is_numeric()][:12]
    signal = sum(((cells - cells.mean()) / cells.std()).fill_null(0) for cells in numbers)
    is_yes = signal.to_numpy() + rng.normal(size=n_rows) > 0
    return pl.DataFrame(columns | {"label": pl.Series(["no", "yes"]).gather(is_yes.astype(int))})


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _memory(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def _upload(server: Server, file: Path, n_rows: int) -> float:
    start = time.perf_counter()
    dataset = server.upload(file)
    elapsed = time.perf_counter() - start
    assert dataset["rows"] == n_rows
    server.delete(f"/v1/datasets/{dataset['id']}")
    return elapsed


def _latencies_during(server: Server, work: Callable[[], object]) -> list[float]:
    model = server.train("x,y\n" + "".join(f"{i % 9},{i % 9 > 4}\n" for i in range(90)), "y")
    server.predict(model, [{"x": 1}])
    latencies = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done() and len(latencies) < 100_000:
            latencies.append(seconds(lambda: server.predict(model, [{"x": 1}])))
            time.sleep(0.005)
        running.result()
    return latencies


def measure(n_rows: int, n_columns: int, kind: str, repeats: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name, Server(web_workers=1) as server:
        folder = Path(name)
        file, tenth = folder / "table.csv", folder / "tenth.csv"
        table = make_table(n_rows, n_columns, kind)
        table.write_csv(file)
        table.head(n_rows // 10).write_csv(tenth)
        del table
        server.train("x,y\n1,a\n2,b\n", "y")  # the worker is then past its start, and idle
        (web,) = server.processes("web")
        at_rest = _memory(web.pid, "VmRSS")
        ours, small, theirs = [], [], []
        for _ in range(repeats):
            small.append(_upload(server, tenth, n_rows // 10))
            ours.append(_upload(server, file, n_rows))
            theirs.append(seconds(lambda: pd.read_csv(file).to_parquet(folder / "table.parquet")))
        peak = _memory(web.pid, "VmHWM")
        latencies = _latencies_during(server, lambda: _upload(server, file, n_rows))
        size = file.stat().st_size
    return {
        "file, MB": size / MB,
        "secateur, s": min(ours),
        "pandas, s": min(theirs),
        "times as fast as pandas (target: 1)": min(theirs) / min(ours),
        "peak memory, MB": peak / MB,
        "peak memory above rest, MB": (peak - at_rest) / MB,
        "peak memory over the file's size (target: under 2)": peak / size,
        "time over that of a tenth of the rows (target: at most 12)": min(ours) / min(small),
        "predictions meanwhile, median ms": 1000 * float(np.median(latencies)),
        "predictions meanwhile, slowest ms": 1000 * max(latencies),
    }


def main(
    measure: Callable[..., dict[str, float]],
    about: str,
    n_columns: int,
    kinds: tuple[str, ...] = KINDS,
) -> None:
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=n_columns)
    parser.add_argument("--kind", choices=kinds, action="append", help="default: each in turn")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for kind in given.kind or kinds:
        print(f"{given.rows:,} x {given.columns}, {kind} (pandas {pd.__version__})")
        for name, figure in measure(given.rows, given.columns, kind, given.repeats).items():
            print(f"  {figure:8.2f}  {name}", flush=True)


if __name__ == "__main__":
    main(measure, __doc__, n_columns=50, kinds=(*KINDS, "identified"))
