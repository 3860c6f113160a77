import pytest

from tests.support.mediawiki import running_mediawiki


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the retry policy would have slept."""
    monkeypatch.setattr("resources.retries.sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def wiki(tmp_path, request):
    with running_mediawiki(tmp_path / "wiki", getattr(request, "param", "1.39")) as wiki:
        yield wiki
