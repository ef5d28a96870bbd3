import dataclasses
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from secateur.cli import main
from secateur.settings import Settings
from tests.client import CHURN, QUICK, ROOT, ROW


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("secateur.logs.configure", lambda _: None)  # pytest keeps its handlers
    environment = {"SECATEUR_DATA_DIR": str(tmp_path / "data")}
    return lambda *arguments: CliRunner().invoke(main, map(str, arguments), env=environment)


def test_keys_are_printed_once_then_listed_and_revoked(run):
    key = run("keys", "create", "--role", "predict", "--name", "billing").stdout
    assert re.fullmatch(r"sct_\S{43}\n", key)
    assert re.fullmatch(r"k_\w+\tpredict\t\S+\tactive\tbilling\n", run("keys", "list").stdout)
    assert run("keys", "revoke", key.strip()).exit_code == 0
    assert "revoked" in run("keys", "list").stdout
    assert run("keys", "revoke", "k_none").exit_code == 1


def test_a_backup_can_be_served(run, client, make_client, tmp_path):
    client.train(CHURN, "churned", name="churn", **QUICK)
    assert run("backup", tmp_path / "copy").exit_code == 0
    restored = make_client(data_dir=tmp_path / "copy")
    assert restored.predict("churn", [ROW]) == client.predict("churn", [ROW])


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["serve", "--no-auth", "--host", "service.invalid"], "loopback only"),
        (["serve", "--no-auth", "--admin-key-file", CHURN], "not both"),
        (["serve", "--admin-key-file", CHURN, "--predict-key-file", CHURN], "both the admin"),
        (["serve", "--source", "postgresql://me:hunter2@db/x?a=b"], "NAME=URL"),
        (["serve", "--web-workers", "0"], "--web-workers"),
        (["backup", "anywhere"], "holds no database"),
        (["keys", "list"], "holds no database"),
    ],
)
def test_a_wrong_command_says_why_and_writes_nothing(run, tmp_path, arguments, says):
    result = run(*arguments)
    assert result.exit_code != 0 and says in result.stderr
    assert "hunter2" not in result.stderr
    assert not (tmp_path / "data").exists()


def test_dask_without_its_extra_is_refused_at_the_start(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run("worker", "--dask", "tcp://127.0.0.1:8786")
    assert result.exit_code != 0 and "pip install 'secateur[dask]'" in result.stderr


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs" / "operations.md").read_text()
    for field in dataclasses.fields(Settings):
        assert f"`--{field.name.replace('_', '-')}`" in manual


def curl_commands(page):
    blocks = "".join(
        re.findall(r"```(?:sh|console)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    )
    return re.findall(r"^curl .*", blocks.replace("\\\n", ""), re.MULTILINE)


@pytest.mark.parametrize(
    ("page", "model", "row"),
    [
        ("README.md", "churn", ROW),
        ("docs/api.md", "churn", ROW),
        ("docs/algorithms.md", "tennis", {"outlook": "overcast", "humidity": None, "wind": None}),
    ],
)
def test_the_curl_commands_of_the_docs_work(make_server, tmp_path, page, model, row):
    server = make_server(no_auth=True)
    (tmp_path / "examples").symlink_to(CHURN.parent)
    (tmp_path / "churn.csv").symlink_to(CHURN)
    (tmp_path / "tennis.csv").symlink_to(ROOT / "tests" / "textbook" / "tennis.csv")
    commands = curl_commands(page)
    assert len(commands) >= 3
    for command in commands:
        assert "localhost:8000" in command
        local = command.replace("localhost:8000", f"127.0.0.1:{server.port}")
        local = local.replace("curl", "curl --noproxy '*' --silent --fail-with-body", 1)
        done = subprocess.run(local, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout)
    assert server.predict(model, [row])[0]["prediction"] == "yes"
