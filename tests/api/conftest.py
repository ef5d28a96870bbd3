import pytest

from tests.client import CHURN, QUICK


@pytest.fixture
def churn(client):
    """The example table, uploaded."""
    return client.upload(CHURN)


@pytest.fixture
def model(client, churn):
    """Version 1 of `churn`, which reads tenure and plan."""
    return client.train(churn, "churned", name="churn", **QUICK)
