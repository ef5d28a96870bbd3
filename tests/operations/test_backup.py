import shutil

import pytest

from secateur.errors import Conflict, Problem
from secateur.operations.backup import back_up
from secateur.store import backup
from tests.client import CHURN, QUICK, ROW


@pytest.fixture
def model(client):
    return client.train(CHURN, "churned", name="churn", **QUICK)


def test_a_backup_is_whole_whatever_is_deleted_meanwhile(
    client, make_client, model, tmp_path, monkeypatch
):
    dataset = f"/v1/datasets/{model['dataset']}"
    rows, answers = client.get(f"{dataset}/rows").json, client.predict("churn", [ROW])
    connect = backup.connect

    def delete_everything_first(path):
        client.delete(dataset).expect(204)
        client.delete("/v1/models/churn:1").expect(204)
        return connect(path)

    monkeypatch.setattr(backup, "connect", delete_everything_first)
    assert back_up(client.service.store, tmp_path / "copy") == {"datasets": 1, "models": 1}
    shutil.rmtree(client.service.store.data_dir)
    restored = make_client(data_dir=tmp_path / "copy")
    assert restored.get(f"{dataset}/rows").json == rows
    assert restored.predict("churn", [ROW]) == answers


def test_a_running_job_finishes_from_the_backup(client, make_client, tmp_path):
    job = client.submit(CHURN, "churned", **QUICK).expect(202)
    client.queue.claim()
    back_up(client.service.store, tmp_path / "copy")
    restored = make_client(data_dir=tmp_path / "copy")
    restored.work()
    assert restored.get(f"/v1/models/{job['id']}").json["status"] == "ready"


@pytest.mark.parametrize("damage", ["model", "dataset"])
def test_a_backup_that_fails_its_check_is_not_there(client, model, tmp_path, damage):
    store = client.service.store
    if damage == "model":
        with store.write() as db:
            db.execute("UPDATE documents SET document = substr(document, 1, 99)")
    else:
        values = store.files.datasets / model["dataset"] / "values.npy"
        values.write_bytes(values.read_bytes()[:999])
    with pytest.raises(Problem, match=model["id" if damage == "model" else "dataset"]):
        back_up(store, tmp_path / "backups" / "copy")
    assert list((tmp_path / "backups").iterdir()) == []


def test_a_backup_overwrites_nothing(client, tmp_path):
    back_up(client.service.store, tmp_path / "copy")
    with pytest.raises(Conflict, match="not empty"):
        back_up(client.service.store, tmp_path / "copy")
