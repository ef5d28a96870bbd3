"""Training on a real Dask cluster, through the real server."""

import io
import subprocess
import sys
import threading

import numpy as np
import polars as pl
import pytest

from secateur.errors import Problem
from secateur.worker.cluster import connect
from tests.cluster import DaskCluster
from tests.live import Server, free_port, wait_for

# The large table is then too much for one task, and must train as shards.
MEMORY = "800MB"
N_COLUMNS = 300


def table(n_rows, n_noise):
    rng = np.random.default_rng(7)
    x = rng.normal(size=(3, n_rows))
    shop, plan = rng.integers(400, size=n_rows), rng.integers(5, size=n_rows)
    amount = x[0] + x[1] * (plan > 2) + (shop % 7 == 0) + rng.normal(size=n_rows) / 2
    columns = {f"x{i}": np.where(rng.random(n_rows) < 0.1, np.nan, x[i]) for i in range(3)}
    columns |= {"shop": [f"s{i}" for i in shop], "plan": [f"p{i}" if i else None for i in plan]}
    columns |= {f"n{i}": rng.integers(4, size=n_rows) for i in range(n_noise)}
    columns |= {"amount": amount, "grade": [f"g{i}" for i in np.digitize(amount, [-0.5, 1])]}
    file = io.BytesIO()
    pl.DataFrame(columns).fill_nan(None).write_parquet(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def cluster():
    with DaskCluster(MEMORY) as cluster:
        cluster.add_worker(), cluster.add_worker()
        yield cluster


@pytest.fixture(scope="module")
def remote(cluster):
    with Server(train_workers=0) as server:
        server.start_worker(dask=cluster.address, dask_min_rows=1000, log_level="debug")
        yield server


@pytest.fixture(scope="module")
def large(server, remote):
    data = table(70_000, N_COLUMNS)
    return server.upload(data), remote.upload(data)


def outcome(client, model):
    path = f"/v1/models/{model['id']}"
    return (
        client.get(f"{path}/tree").json["nodes"],
        client.get(f"{path}/pruning").json["steps"],
        model["metrics"],
    )


def rounds(server, task):
    return server.log().count(f'"task":"{task}"')


@pytest.mark.parametrize(
    ("target", "other", "params"),
    [
        ("grade", "amount", {"max_depth": 5}),
        ("amount", "grade", {"max_depth": 5, "construct": False, "missing": "fractional"}),
    ],
)
def test_shards_grow_the_same_tree_as_one_machine(server, remote, large, target, other, params):
    before = rounds(remote, "histograms")
    request = {"ignore": [other], "params": params, "validation": {"method": "holdout"}}
    here, there = (
        c.train(data, target, **request) for c, data in zip((server, remote), large, strict=True)
    )
    assert here["leaves"] > 8
    assert outcome(remote, there) == outcome(server, here)
    assert rounds(remote, "histograms") > before


def test_folds_and_candidates_fan_out_whole(server, remote):
    data, before = table(2000, 2), rounds(remote, "histograms")
    request = {
        "params": {"algorithm": "cart"},
        "search": {"max_depth": [2, 6]},
        "ignore": ["amount"],
    }
    here, there = (client.train(data, "grade", **request) for client in (server, remote))
    assert outcome(remote, there) == outcome(server, here)
    assert there["search"] == here["search"]
    assert rounds(remote, "apply") > 0
    assert rounds(remote, "histograms") == before


def test_a_small_table_stays_local(remote):
    before = remote.log().count("dask round")
    remote.train(table(500, 1), "grade")
    assert remote.log().count("dask round") == before


def test_shards_refuse_what_needs_a_whole_column(remote, large):
    reply = remote.submit(large[1], "grade", wait=120, params={"numeric_split": "exact"})
    assert "histogram" in reply.expect(422, "needs_whole_column")["detail"]


def test_a_job_outlives_a_killed_worker(server, remote, cluster, large):
    request = {
        "ignore": ["amount"],
        "params": {"algorithm": "cart", "numeric_split": "histogram", "max_depth": 6},
        "validation": {"method": "holdout"},
    }
    before = rounds(remote, "histograms")
    job = remote.submit(large[1], "grade", **request).expect(202)
    wait_for(lambda: rounds(remote, "histograms") > before, pause=0.005)
    cluster.workers[0].kill()
    assert remote.get(f"/v1/models/{job['id']}").json["status"] == "running"
    there = remote.get(f"/v1/models/{job['id']}", wait=120).json
    assert outcome(remote, there) == outcome(server, server.train(large[0], "grade", **request))


def stage(server, job):
    return server.get(f"/v1/models/{job['id']}").json["progress"]["stage"]


def test_a_job_says_what_it_waits_for_and_then_fails(make_server):
    empty = DaskCluster()
    server = make_server(dask=empty.address, dask_min_rows=0, dask_wait_seconds=2)
    dataset = server.upload(table(100, 0))

    def failure(waiting_for):
        job = server.submit(dataset, "grade").expect(202)
        wait_for(lambda: stage(server, job) == waiting_for)
        return server.get(f"/v1/models/{job['id']}", wait=60).json["error"]["code"]

    assert failure("waiting for the Dask scheduler") == "no_dask_scheduler"
    with empty:
        wait_for(lambda: any(c.laddr.port == empty.port for c in empty.scheduler.net_connections()))
        assert failure("waiting for Dask workers") == "no_dask_workers"
        job = server.submit(dataset, "grade").expect(202)
        assert server.post(f"/v1/models/{job['id']}/cancel").json["status"] == "cancelled"


@pytest.mark.parametrize(
    ("address", "says"),
    [
        ("127.0.0.1", "missing port"),
        ("http://{}", "scheme"),
        ("tls://{}", "TLS configuration"),
        ("tcp://127.0.0.1:{free}", "no answer"),
    ],
)
def test_a_wrong_address_is_the_cause_that_a_job_gives(cluster, address, says):
    address = address.format(f"127.0.0.1:{cluster.port}", free=free_port())
    with pytest.raises(Problem, match=says) as caught, connect(address, 2, lambda *_: None):
        pass
    assert caught.value.code == "no_dask_scheduler"
    assert "IO loop" not in [thread.name for thread in threading.enumerate()]


def test_dask_is_not_imported_without_the_option():
    code = (
        "import sys, secateur.cli, secateur.worker.trainer; sys.exit('distributed' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
