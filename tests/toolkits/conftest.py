import pytest

from tests.toolkits.feeds import Site


@pytest.fixture
def site():
    with Site() as server:
        yield server
        server.shutdown()


@pytest.fixture
def asides(model, monkeypatch):
    """Scripts the reply to each request that has no tools. They are kept in `model.summaries`."""
    return lambda reply: monkeypatch.setattr("tests.support.model.SUMMARY", reply)
