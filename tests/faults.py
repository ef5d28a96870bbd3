"""Kills a real server's processes at random under load, then checks that nothing was lost."""

import http.client
import random
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil

from tests.client import CHURN, QUICK, ROW
from tests.live import Server, wait_for

VICTIMS = ["web", "worker", "trainer", "master", "everything"]
MAX_REQUESTS = 200_000  # of each caller
HEADER, *LINES = CHURN.read_text().splitlines(keepends=True)


class Load:
    """Callers that retry as a careful client does, and remember what was acknowledged."""

    def __init__(self, server, seed, copies, request):
        self.server, self.seed = server, seed
        self.table = HEADER + "".join(LINES) * copies
        self.reference = server.train(self.table, "churned", name="reference", **request)
        self.answers = server.predict("reference", [ROW])
        self.datasets = {self.reference["dataset"]: len(LINES) * copies}  # id -> rows
        self.models = [self.reference["id"]]
        self.n_predictions = 0
        self.is_over = threading.Event()

    def send(self, method, path, **how):
        def attempt():
            with suppress(OSError, http.client.HTTPException):
                return self.server.request(method, path, **how)

        return wait_for(attempt, seconds=120, pause=0.1)

    def repeat(self, action, pause):
        for number in range(MAX_REQUESTS):
            action(number, {"Idempotency-Key": f"{action.__name__}-{number}"})
            if self.is_over.wait(pause):
                return

    def upload(self, number, headers):
        n_rows = random.Random(self.seed + number).randint(50, len(LINES))
        table = HEADER + "".join(LINES[:n_rows])
        dataset = self.send("POST", "/v1/datasets", data=table, headers=headers).expect(201)
        if number % 3:
            self.datasets[dataset["id"]] = n_rows
        else:  # a retried deletion may find it gone
            assert self.send("DELETE", f"/v1/datasets/{dataset['id']}").status in (204, 404)

    def train(self, number, headers):
        fields = {"like": "reference", "name": "trained"}
        how = {"json": fields} if number % 4 else {"form": {"file": self.table, **fields}}
        model = self.send("POST", "/v1/models", headers=headers, **how).expect(202)
        self.models.append(model["id"])
        self.datasets[model["dataset"]] = self.datasets[self.reference["dataset"]]
        if number % 4 == 3:  # bounds the queue
            self.send("GET", f"/v1/models/{model['id']}", wait=2).expect(200)

    def predict(self, *_):
        reply = self.send("POST", f"/v1/models/{self.models[-1]}/predict", json={"rows": [ROW]})
        if reply.status != 409:  # which says that it is not ready
            assert reply.expect(200)["predictions"] == self.answers
        reply = self.send("POST", "/v1/models/reference/predict", json={"rows": [ROW]})
        assert reply.expect(200)["predictions"] == self.answers
        self.n_predictions += 1


def strike(server, victim, chance):
    if victim in ("master", "everything"):
        others = server.processes()
        server.kill() if victim == "everything" else server.process.kill()
        server.process.wait()
        wait_for(lambda: not any(map(server.role_of, others)))  # orphans end by themselves
        server.start()
    else:
        with suppress(psutil.NoSuchProcess):
            chance.choice(wait_for(lambda: server.processes(victim))).kill()


def listed(server, kind):
    items, query = [], {}
    while query is not None:
        page = server.get(f"/v1/{kind}", limit=1000, **query).expect(200)
        items += page["items"]
        query = page["next"] and {"after": page["next"]}
    return items


def check(server, load):
    """Each request made exactly one thing, whole, and nothing else is left."""
    outcomes = Counter()
    for model_id in load.models:
        model = server.get(f"/v1/models/{model_id}", wait=600).expect(200)
        outcomes[model["status"]] += 1
        if model["status"] == "ready":
            assert model["metrics"] == load.reference["metrics"]
            assert server.predict(model, [ROW]) == load.answers
        else:
            assert (model["status"], model["error"]["code"]) == ("failed", "training_crashed")
    assert [model["id"] for model in listed(server, "models")] == load.models[::-1]
    assert {item["id"]: item["rows"] for item in listed(server, "datasets")} == load.datasets
    for dataset_id, n_rows in load.datasets.items():
        [row] = server.get(f"/v1/datasets/{dataset_id}/rows", offset=n_rows - 1).expect(200)["rows"]
        assert LINES[(n_rows - 1) % len(LINES)].startswith(row["customer"])
    server.stop()
    assert {path.name for path in server.data_dir.glob("datasets/*")} == load.datasets.keys()
    assert [*server.data_dir.glob("tmp/*"), *server.data_dir.glob("run/listeners/*")] == []
    with closing(sqlite3.connect(server.data_dir / "secateur.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        [[n_deaths]] = db.execute("SELECT sum(deaths) FROM models")
    return {**outcomes, "interrupted attempts": n_deaths, "datasets": len(load.datasets)}


def run(n_kills, seed, copies=5, request=QUICK):
    """Raises AssertionError if anything is lost, and otherwise counts what happened.

    Each job trains by `request` on that many `copies` of the example table.
    """
    chance = random.Random(seed)
    victims = (VICTIMS * n_kills)[:n_kills]
    chance.shuffle(victims)
    with Server(web_workers=2, log_level="warning") as server:
        load = Load(server, seed, copies, request)
        with ThreadPoolExecutor() as pool:
            paces = [(load.upload, 0.1), (load.train, 0.02), (load.predict, 0.02)]
            callers = [pool.submit(load.repeat, *pace) for pace in paces]
            try:
                for victim in victims:
                    # Mostly while a job runs, and otherwise while the processes start.
                    if chance.random() < 0.8:
                        wait_for(
                            lambda: load.send("GET", "/v1/models", status="running").json["items"]
                        )
                    time.sleep(chance.expovariate(10))
                    strike(server, victim, chance)
            finally:
                load.is_over.set()
            for caller in callers:
                caller.result()
        server.stop()
        counts = check(server.start(), load)
        assert "traceback" not in server.log().lower(), server.log()
        return {"kills": Counter(victims), **counts, "predictions": load.n_predictions}
