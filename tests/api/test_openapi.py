import os
import re
from contextlib import suppress

import pytest
import schemathesis
import yaml
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from secateur.api.app import openapi_yaml
from tests.client import CHURN, ROOT

TEXT = (ROOT / "openapi.yaml").read_text()
SPEC = yaml.safe_load(TEXT)
OPERATIONS = [
    (method.upper(), path)
    for path, item in SPEC["paths"].items()
    for method in item
    if method != "parameters"
]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5))  # for each route, right and wrong
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


def test_the_file_is_current_and_valid(client):
    assert openapi_yaml(client.app) == TEXT, "run `make openapi`"
    validate(SPEC)


def test_it_lists_exactly_the_routes_of_the_api(client):
    served = {
        (method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in client.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith(("/v1", "/v2", "/health", "/metrics"))
    }
    assert served == set(OPERATIONS)


def test_every_example_fits_its_schema():
    pending, n_checked = [SPEC], 0
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and "example" in node and "schema" in node:
            Draft202012Validator(node["schema"] | {"components": SPEC["components"]}).validate(
                node["example"]
            )
            n_checked += 1
        if isinstance(node, dict | list):
            pending += node.values() if isinstance(node, dict) else node
    assert n_checked > 30


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(SPEC)


@pytest.fixture(scope="module")
def real(server):
    """Values that get a generated request past the look-ups, to the code behind them."""
    model = server.train(CHURN, "churned", name="fuzzed")
    server.put("/v1/models/fuzzed/aliases/prod", {"version": 1}).expect(200)
    return {
        "ref": model["id"],
        "name": "fuzzed",
        "version": "1",
        "dataset": model["dataset"],
        "node": 0,
    }


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_generated_requests_get_documented_answers(server, schema, real, method, path):
    strategy = schema[path][method].as_strategy
    headers = {"Authorization": f"Bearer {server.key}"}

    for mode in schemathesis.GenerationMode:

        @seed(7)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(strategy(generation_mode=mode))
        def check(case):
            case.call_and_validate(base_url=server.url, headers=headers, checks=CHECKS)
            if method != "DELETE":
                for place in (case.path_parameters, case.body):
                    if isinstance(place, dict):
                        place.update({name: real[name] for name in place.keys() & real.keys()})
                case.call_and_validate(base_url=server.url, headers=headers, checks=CHECKS)

        with suppress(Unsatisfiable):  # a route without parameters has no wrong request
            check()
