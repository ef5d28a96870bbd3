"""A private PostgreSQL server for tests, on a Unix socket alone.

A test module says `from tests.postgres import postgres_url  # noqa: F401`. However many do, one
server is started, and it stops when the run ends.
"""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "pruning-shears"


def _programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return found[-1].parent if found else None


@functools.cache
def _start(programs):
    # Not under pytest's own folders: a socket's path is limited to about 100 bytes.
    home = Path(tempfile.mkdtemp(prefix="pg-"))
    (home / "password").write_text(PASSWORD)
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    if user:
        shutil.chown(home, user)

    def run(program, *arguments):
        command = [programs / program, "-D", home / "data", *arguments]
        subprocess.run(command, user=user, cwd=home, check=True, capture_output=True, timeout=120)

    def stop():
        run("pg_ctl", "-m", "immediate", "stop")
        shutil.rmtree(home)

    login = ["-U", "tester", "-A", "scram-sha-256", "--pwfile", home / "password"]
    run("initdb", *login, "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
    settings = f"-c listen_addresses='' -c unix_socket_directories={home} -c fsync=off"
    run("pg_ctl", "-o", settings, "-l", home / "log", "-w", "start")
    atexit.register(stop)
    return f"postgresql://tester:{PASSWORD}@/postgres?host={home}"


@pytest.fixture(scope="session")
def postgres_url():
    """The URL of a superuser's connection, for `psycopg.connect`."""
    programs = _programs()
    if programs is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL is absent")
    return _start(programs)
