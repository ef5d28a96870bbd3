"""The model servers that `benchmarks.serving` measures secateur against, all on loopback."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import onnxruntime
import orjson
import psutil
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from skl2onnx import to_onnx

from tests.live import Remote, free_port, wait_for

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
_FIT = """if True:
    import joblib, numpy, sklearn.tree
    data = numpy.load("data.npz")
    tree = sklearn.tree.DecisionTreeClassifier(max_depth=10, min_samples_leaf=20)
    joblib.dump(tree.fit(data["x"], data["y"]), "model.joblib")
"""


class Body(BaseModel):
    data: list[list[float]]


def fastapi_app():
    """`/usual` is FastAPI as its manual teaches it. `/tuned` skips pydantic and its checks."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(os.environ["MODEL"], options)
    app = FastAPI()

    @app.post("/tuned")
    async def tuned(request: Request):
        rows = np.array(orjson.loads(await request.body())["data"], np.float32)
        labels, probabilities = session.run(None, {"X": rows})
        answer = {"predictions": labels, "probabilities": probabilities}
        body = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(body, media_type="application/json")

    @app.post("/usual")
    async def usual(body: Body) -> dict[str, list]:
        labels, probabilities = session.run(None, {"X": np.array(body.data, np.float32)})
        return {"predictions": labels.tolist(), "probabilities": probabilities.tolist()}

    return app


@contextmanager
def _running(command, port, ready_path, **env):
    def is_ready():
        assert process.poll() is None, f"{command} has ended"
        with suppress(OSError):
            return peer.get(ready_path).status == 200

    peer = Remote(port)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, env=os.environ | NO_TELEMETRY | env, **quiet)
    try:
        wait_for(is_ready, seconds=120, pause=0.2)
        yield peer, process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                each.kill()
        process.wait()


def fastapi(folder, prefix, tree, x):
    """On uvicorn with uvloop and httptools, with no key, metrics or access log."""
    model = to_onnx(tree, x[:1].astype(np.float32), options={"zipmap": False})
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    port = free_port()
    command = [*prefix, sys.executable, "-m", "uvicorn", "--factory", f"{__name__}:fastapi_app"]
    command += ["--host=127.0.0.1", f"--port={port}", "--no-access-log"]
    return _running(command, port, "/openapi.json", MODEL=str(folder / "model.onnx"))


def mlserver(folder, prefix, venv, x, y, **settings):
    """With its scikit-learn runtime and no access log."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    np.savez(folder / "data.npz", x=x, y=y)
    subprocess.run([venv / "bin" / "python", "-c", _FIT], cwd=folder, check=True)
    ports = {f"{kind}_port": free_port() for kind in ("http", "grpc", "metrics")}
    settings |= {"host": "127.0.0.1", "debug": False, **ports}
    settings |= {"metrics_dir": str(folder / "metrics"), "environments_dir": str(folder / "envs")}
    model = {
        "name": "tree",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": "model.joblib"},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    command = [*prefix, venv / "bin" / "mlserver", "start", folder]
    return _running(command, ports["http_port"], "/v2/models/tree/ready")
