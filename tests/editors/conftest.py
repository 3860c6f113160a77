import pytest

from tests.support.history_rows import bare_session


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    with bare_session(tmp_path_factory.mktemp("spill")) as sql:
        yield sql
