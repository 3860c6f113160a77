import pytest

from tests.support.mediawiki import running_mediawiki


@pytest.fixture
def wiki(tmp_path, request):
    with running_mediawiki(tmp_path / "wiki", getattr(request, "param", "1.39")) as wiki:
        yield wiki
