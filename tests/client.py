"""A small client for the API. `local.py` runs it in process, and `live.py` over a socket."""

import io
import json as jsonlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from werkzeug.datastructures import FileStorage, Headers
from werkzeug.test import encode_multipart

ROOT = Path(__file__).parent.parent
CHURN = ROOT / "examples" / "churn.csv"
ROW = {"tenure": 3, "plan": "basic"}
# A request that gives a small tree on that table at once, for tests that are not about training.
QUICK = {
    "features": ["tenure", "plan"],
    "params": {"algorithm": "cart", "pruning": "none", "max_depth": 2},
    "validation": {"method": "none"},
}


@dataclass
class Reply:
    status: int
    headers: Headers
    body: bytes

    @property
    def json(self):
        return jsonlib.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    def expect(self, status, code=None):
        """The body, as JSON where it is that, after checking the status and a problem's code."""
        assert self.status == status, f"{self.status}: {self.body[:2000]!r}"
        if code is not None:
            assert self.json["code"] == code, self.json
        return self.json if "json" in self.headers.get("Content-Type", "") else self.body


def _as_bytes(table):
    return table.read_bytes() if isinstance(table, Path) else table.encode()


def _as_texts(values):
    return {k: v if isinstance(v, str) else jsonlib.dumps(v) for k, v in values.items()}


class Client:
    """A table is bytes, a file's text, or a Path."""

    def send(self, method, target, body, headers) -> Reply:
        raise NotImplementedError

    def request(self, method, path, json=None, *, data=None, form=None, headers=None, **query):
        """Send `json`, or the raw `data`, or a multipart `form` whose `file` is a table."""
        headers = dict(headers or {})
        if json is not None:
            data = jsonlib.dumps(json)
            headers.setdefault("Content-Type", "application/json")
        elif form is not None:
            parts = _as_texts({name: value for name, value in form.items() if name != "file"})
            if (table := form.get("file")) is not None:
                content = table if isinstance(table, bytes) else _as_bytes(table)
                parts["file"] = FileStorage(io.BytesIO(content), getattr(table, "name", "t.csv"))
            boundary, data = encode_multipart(parts)
            headers["Content-Type"] = f'multipart/form-data; boundary="{boundary}"'
        if isinstance(data, str):
            data = data.encode()
        target = f"{path}?{urlencode(_as_texts(query))}" if query else path
        return self.send(method, target, data, headers)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.request("PUT", path, json, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def upload(self, table, **options):
        """The new dataset."""
        return self.post("/v1/datasets", data=table, **options).expect(201)

    def submit(self, dataset, target, wait=None, **fields):
        """Ask for a model of a dataset that `upload` gave, or of a table. Returns the reply."""
        query = {} if wait is None else {"wait": wait}
        if isinstance(dataset, dict):
            body = {"dataset": dataset["id"], "target": target, **fields}
            return self.post("/v1/models", body, **query)
        return self.post("/v1/models", form={"file": dataset, "target": target, **fields}, **query)

    def train(self, dataset, target, **fields):
        """The ready model."""
        return self.submit(dataset, target, wait=3600, **fields).expect(201)

    def predict(self, ref, rows, **query):
        """The predictions for JSON rows, from a model or a reference to one."""
        path = f"/v1/models/{ref['id'] if isinstance(ref, dict) else ref}/predict"
        return self.post(path, {"rows": rows}, **query).expect(200)["predictions"]
