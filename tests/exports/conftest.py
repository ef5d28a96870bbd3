import pytest

from tests import runners
from tests.postgres import postgres_url  # noqa: F401


@pytest.fixture
def run(request):
    """`runners.run`, with the programs that each engine needs."""

    def run(engine, model, rows, **options):
        if engine == "pmml":
            runners.needs("java")
        if engine == "postgres":
            options["url"] = request.getfixturevalue("postgres_url")
        return runners.run(engine, model, rows, **options)

    return run
