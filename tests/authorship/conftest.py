import dagster as dg
import pytest

from tests.authorship.pond import POND
from tests.support.building import load
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.inputs.discovery import LoadOptions


@pytest.fixture(scope="package")
def pond(tmp_path_factory):
    """A lake to read, with my_wiki's whole history and now_wiki's current text."""
    folder = tmp_path_factory.mktemp("pond")
    current = xml(page(1, revision(2, "Now.", parent=1), title="Frog"), database="now_wiki")
    paths = [
        write(folder / "my_wiki-20210101-pages-meta-history.xml", xml(*POND)),
        write(folder / "now_wiki-20210101-pages-meta-current.xml", current),
    ]
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        load(lake.pipeline, paths, LoadOptions(changes=True))
        yield lake
