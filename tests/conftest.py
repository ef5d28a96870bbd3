"""Clients of the API: in this process, or of real servers."""

from contextlib import ExitStack

import pytest

from secateur.settings import Settings
from tests.live import Server


@pytest.fixture
def make_client(tmp_path):
    """Makes in-process clients with the given settings, by default on one data directory."""
    from tests.local import LocalClient  # here, so that tests of lower layers load no app

    with ExitStack() as stack:

        def make(**settings):
            made = LocalClient(Settings(**{"data_dir": tmp_path / "data", **settings}))
            stack.callback(made.service.close)
            return made

        yield make


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def make_server(tmp_path):
    """Starts real servers with the given options, by default on one data directory."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            Server(**{"data_dir": tmp_path / "data", **options})
        )


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server with two web workers and a key. Tests share it, so give models own names."""
    with Server(tmp_path_factory.mktemp("server") / "data", web_workers=2) as started:
        yield started
