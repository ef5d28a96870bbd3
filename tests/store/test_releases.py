import json
import shutil

import pytest

from secateur import __version__
from tests.client import ROOT

RELEASES = ROOT / "tests" / "fixtures" / "releases"


@pytest.mark.parametrize("release", sorted({__version__, *(p.name for p in RELEASES.iterdir())}))
def test_the_data_directory_of_each_release_still_serves(make_client, tmp_path, release):
    expected = json.loads((RELEASES / release / "expected.json").read_text())
    client = make_client(data_dir=shutil.copytree(RELEASES / release / "data", tmp_path / "copy"))
    for ref, predictions in expected["predictions"].items():
        assert client.predict(ref, expected["rows"]) == predictions
    rows = client.get(f"/v1/datasets/{expected['dataset']}/rows", limit=3).expect(200)["rows"]
    assert rows == expected["dataset_rows"]
    client.post("/v1/models/churn/prune", {"leaves": 2}).expect(201)
    client.work()
    assert client.get("/v1/models/waiting").json["status"] == "ready"
