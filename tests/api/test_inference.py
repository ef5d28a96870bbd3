import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.client import CHURN, QUICK

TENURE, PLAN = [3, 50, None, 7], ["basic", "pro", "basic", "essai gratuit é"]


@pytest.fixture(scope="module")
def expected(server):
    server.train(CHURN, "churned", name="v2", **QUICK)
    return server.predict(
        "v2", [{"tenure": t, "plan": p} for t, p in zip(TENURE, PLAN, strict=True)]
    )


@pytest.fixture
def remote(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as connected:
        yield connected


@pytest.fixture
def key(server):
    return {"headers": {"Authorization": f"Bearer {server.key}"}}


def tensor(name, array, **options):
    made = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return made.set_data_from_numpy(array, **options)


@pytest.mark.usefixtures("expected")
def test_tritons_client_reads_health_and_metadata(remote, key):
    assert remote.is_server_live() and remote.is_server_ready()
    assert "binary_tensor_data" in remote.get_server_metadata(**key)["extensions"]
    assert remote.is_model_ready("v2", "1", **key)
    assert not remote.is_model_ready("v2", "2", **key)
    metadata = remote.get_model_metadata("v2", **key)
    assert metadata["versions"] == ["1"]
    assert [
        (t["name"], t["datatype"], t["shape"]) for t in metadata["inputs"] + metadata["outputs"]
    ] == [
        ("tenure", "FP64", [-1]),
        ("plan", "BYTES", [-1]),
        ("prediction", "BYTES", [-1]),
        ("probabilities", "FP64", [-1, 2]),
        ("rule", "INT64", [-1]),
    ]


@pytest.mark.parametrize(
    ("options", "dtype", "shape"),
    [({}, np.float64, [4]), ({}, np.float32, [4, 1]), ({"binary_data": False}, np.float64, [4])],
)
def test_tritons_client_gets_the_answers_of_v1(remote, key, expected, options, dtype, shape):
    inputs = [
        tensor("plan", np.array(PLAN, object).reshape(shape), **options),
        tensor("tenure", np.array(TENURE, dtype).reshape(shape), **options),
    ]
    result = remote.infer("v2", inputs, request_id="mine", **key)
    assert result.get_response()["id"] == "mine"
    assert result.as_numpy("prediction").tolist() == [a["prediction"].encode() for a in expected]
    assert result.as_numpy("probabilities").tolist() == [
        [*a["probabilities"].values()] for a in expected
    ]
    only = [triton.InferRequestedOutput("rule", **options)]
    result = remote.infer("v2", inputs, model_version="1", outputs=only, **key)
    assert result.as_numpy("rule").tolist() == [answer["rule"] for answer in expected]
    assert result.as_numpy("prediction") is None


@pytest.mark.usefixtures("expected")
def test_tritons_client_can_read_the_errors(remote, key):
    inputs = [tensor("tenure", np.array([3]))]
    for name, options, says in [("v2", key, "'plan'"), ("v2", {}, "key"), ("none", key, "none")]:
        with pytest.raises(InferenceServerException, match=says):
            remote.infer(name, inputs, **options)


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("change", "binary", "says"),
    [
        ({"shape": [2]}, b"", "has 1 values"),
        ({"shape": [2, 2], "data": [[1, 2], [3, 4]]}, b"", "for each column"),
        ({"shape": [2], "data": ["pro", "pro"]}, b"", "has 2 rows"),
        ({"datatype": "TEXT"}, b"", "datatype"),
        ({"parameters": {"binary_data_size": 9}}, b"", "binary_data_size"),
        ({"parameters": {"binary_data_size": 5}}, b"\x09\0\0\0p", "cut off"),
        ({"parameters": {"binary_data_size": 5}}, b"\x01\0\0\0\xff", "UTF-8"),
        ({"parameters": {"binary_data_size": 3}, "datatype": "FP64"}, b"abc", "cut off"),
        ({}, b"more", "no input"),
    ],
)
def test_a_wrong_tensor_is_a_400(client, change, binary, says):
    inputs = [
        {"name": "tenure", "datatype": "INT32", "shape": [1], "data": [3]},
        {"name": "plan", "datatype": "BYTES", "shape": [1], "data": ["pro"], **change},
    ]
    head = json.dumps({"inputs": inputs}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))}
    reply = client.post("/v2/models/churn/infer", data=head + binary, headers=headers)
    assert says in reply.expect(400)["error"]


def test_null_stands_for_an_omitted_field(client, model):
    inputs = [
        {"name": "tenure", "datatype": "INT32", "shape": [1], "data": [3], "parameters": None},
        {"name": "plan", "datatype": "BYTES", "shape": [1], "data": ["basic"]},
    ]
    outputs = [{"name": "prediction", "parameters": None}]
    body = {"id": None, "parameters": None, "inputs": inputs, "outputs": outputs}
    [output] = client.post("/v2/models/churn/infer", body).expect(200)["outputs"]
    assert output["data"] == ["yes"]
