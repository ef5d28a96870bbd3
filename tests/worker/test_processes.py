"""Real workers. A trainer is held with SIGSTOP to make a job last as long as a test needs."""

import logging
import signal
from contextlib import ExitStack

import psutil
import pytest

from secateur.errors import StorageFull
from secateur.store.signals import WORKERS
from secateur.worker.loop import Worker
from tests.client import CHURN, QUICK
from tests.live import wait_for


class Stepped:
    """A worker in this process, with a real child."""

    def __init__(self, client, listener):
        self.client = client
        self.worker = Worker(client.service.settings, client.service.store, listener)

    @property
    def trainer(self):
        return psutil.Process(self.worker._child.pid)

    def until(self, condition):
        wait_for(lambda: self.worker.step() or condition(), seconds=600, pause=0)

    def status(self, job):
        return self.client.get(f"/v1/models/{job['id']}").json["status"]

    def stuck_job(self):
        self.until(lambda: self.worker._child.is_warm)
        trainer = self.trainer
        trainer.suspend()
        job = self.client.submit(CHURN, "churned", **QUICK).expect(202)
        self.until(lambda: self.status(job) == "running")
        return job, trainer

    def row(self, job):
        with self.client.service.store.read() as db:
            return db.execute("SELECT * FROM models WHERE id = ?", [job["id"]]).fetchone()


@pytest.fixture
def start(make_client):
    with ExitStack() as stack:

        def start(**settings):
            client = make_client(**settings)
            stepped = Stepped(
                client, stack.enter_context(client.service.store.signals.listen(WORKERS))
            )
            stack.callback(stepped.worker.stop)
            return stepped

        yield start


def test_cancelling_kills_the_training_at_the_next_step(start):
    stepped = start()
    job, trainer = stepped.stuck_job()
    stepped.client.post(f"/v1/models/{job['id']}/cancel").expect(200)
    stepped.worker.step()
    assert not trainer.is_running()
    assert stepped.status(job) == "cancelled"


@pytest.mark.parametrize(
    ("limit", "code"),
    [({"job_seconds": 0.3}, "time_limit"), ({"job_memory_mb": 1}, "memory_limit")],
)
def test_a_job_past_a_limit_fails_with_the_cause(start, limit, code):
    stepped = start(**limit)
    job, trainer = stepped.stuck_job()
    stepped.until(lambda: stepped.status(job) == "failed")
    assert stepped.client.get(f"/v1/models/{job['id']}").json["error"]["code"] == code
    assert not trainer.is_running()


@pytest.mark.parametrize(("number", "deaths"), [(signal.SIGKILL, 1), (signal.SIGTERM, 0)])
def test_a_job_whose_trainer_dies_is_queued_again(start, number, deaths):
    stepped = start()
    job, trainer = stepped.stuck_job()
    trainer.send_signal(number)
    trainer.resume()
    stepped.until(lambda: stepped.status(job) == "queued")
    assert stepped.row(job)["deaths"] == deaths


def test_a_full_disk_delays_a_job_and_uses_up_no_attempt(start, monkeypatch, caplog):
    def full(*_):
        monkeypatch.undo()
        raise StorageFull("disk_full", "Full.")

    stepped = start(lease_seconds=1)
    monkeypatch.setattr(stepped.worker._queue, "finish", full)
    job = stepped.client.submit(CHURN, "churned", **QUICK).expect(202)
    stepped.until(lambda: stepped.status(job) == "ready")
    assert ("secateur", logging.ERROR, "Full.") in caplog.record_tuples
    assert stepped.row(job)["deaths"] == 0
