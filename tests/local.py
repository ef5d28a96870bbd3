"""The API in this process, with a worker that is stepped by hand."""

from pathlib import Path

from secateur.errors import Problem
from secateur.operations.service import Service
from secateur.server.app import create_app
from secateur.worker.job import run_job
from secateur.worker.queue import Queue
from tests.client import Client, Reply


class LocalClient(Client):
    """Calls Flask directly, so no key is asked for. An unexpected exception reaches the test."""

    def __init__(self, settings):
        self.service = Service(settings)
        self.app = create_app(self.service)
        self.app.testing = True
        self.queue = Queue(self.service.store, "worker.test", settings.lease_seconds)

    def send(self, method, target, body, headers):
        data = body.read_bytes() if isinstance(body, Path) else body
        with self.app.test_client().open(target, method=method, data=data, headers=headers) as sent:
            return Reply(sent.status_code, sent.headers, sent.get_data())

    def work(self):
        """Run every queued job."""
        while job := self.queue.claim():
            try:
                self.queue.finish(job["id"], *run_job(self.service.settings, job, lambda *_: None))
            except Problem as problem:
                self.queue.fail(job["id"], problem.body())

    def train(self, dataset, target, **fields):
        queued = self.submit(dataset, target, **fields).expect(202)
        self.work()
        model = self.get(f"/v1/models/{queued['id']}").expect(200)
        assert model["status"] == "ready", model["error"]
        return model
