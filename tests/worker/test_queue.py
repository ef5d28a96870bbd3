import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from secateur.store.signals import WORKERS
from secateur.worker.queue import Queue
from tests.client import CHURN, QUICK


@pytest.fixture
def job(client):
    return client.submit(CHURN, "churned", **QUICK).expect(202)


def state(client, job):
    return client.get(f"/v1/models/{job['id']}").json


def test_each_job_goes_to_one_worker_in_order(client):
    dataset = client.upload(CHURN)
    ids = [client.submit(dataset, "churned").json["id"] for _ in range(30)]

    def drain(name):
        return [job["id"] for job in iter(Queue(client.service.store, name, 30).claim, None)]

    with ThreadPoolExecutor() as pool:
        shares = list(pool.map(drain, "abcd"))
    assert sorted(claimed for share in shares for claimed in share) == sorted(ids)
    assert all(share == sorted(share, key=ids.index) for share in shares)


def test_a_job_is_tried_three_times(client, job):
    for status in ("queued", "queued", "failed"):
        client.queue.claim()  # this worker has no pipe, so it counts as dead
        client.queue.recover()
        assert state(client, job)["status"] == status
    assert "its worker died" in state(client, job)["error"]["detail"]


def test_handing_back_uses_up_no_attempt(client, job):
    for _ in range(5):
        client.queue.hand_back(client.queue.claim()["id"])
    client.work()
    assert state(client, job)["status"] == "ready"


def test_a_worker_that_has_lost_its_lease_cannot_write(client, job, monkeypatch):
    store, start = client.service.store, time.time()

    def recover_at(seconds):
        monkeypatch.setattr(time, "time", lambda: start + seconds)
        client.queue.recover()
        return state(client, job)["status"]

    with store.signals.listen(WORKERS) as listener:
        stalled = Queue(store, listener.name, 30)
        stalled.claim()
        assert recover_at(20) == "running"
        stalled.renew(job["id"], "growing", 0.5)
        assert state(client, job)["progress"] == {"stage": "growing", "fraction": 0.5}
        assert [recover_at(40), recover_at(51)] == ["running", "queued"]
        client.queue.claim()
        stalled.renew(job["id"], "late", 0.9)
        stalled.finish(job["id"], b"{}", b"late")
        assert state(client, job)["progress"] == {"stage": "starting", "fraction": 0}


@pytest.mark.parametrize("request_", [("POST", "/cancel"), ("DELETE", "")])
def test_a_late_result_does_not_revive_a_job(client, job, request_):
    client.queue.claim()
    client.request(request_[0], f"/v1/models/{job['id']}{request_[1]}")
    client.queue.finish(job["id"], b"{}", b"late")
    assert client.get("/v1/models", status="ready").json["items"] == []
