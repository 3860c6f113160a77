import pytest

from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import open_test_lake


@pytest.fixture(scope="session")
def two_wikis(tmp_path_factory):
    """my_wiki from XML, and two snapshots of nnwiki's history. No test may change them."""
    folder = tmp_path_factory.mktemp("query")
    pages = (
        page(1, revision(1, "pond", extra="<comment>Dug</comment>"), title="Pond: a life"),
        page(2, revision(2), revision(3), title="Talk:Pond: a life", namespace=1),
    )
    dumps = [write(folder / f"2026-0{n}.nnwiki.all-time.tsv", tsv(event())) for n in (6, 7)]
    with open_test_lake(folder / "lake") as lake:
        lake.load(*dumps, write(folder / "dump.xml", xml(*pages)))
        yield lake
