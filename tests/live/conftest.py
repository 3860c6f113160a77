import pytest

from tests.support.mediawiki import running_mediawiki


@pytest.fixture
def wiki(tmp_path):
    with running_mediawiki(tmp_path / "wiki") as wiki:
        yield wiki
