import pytest

from tests.support.building import load as load_files
from tests.support.dumps import write, xml
from wikiedits_assets.inputs.discovery import LoadOptions


@pytest.fixture
def load(lake, tmp_path):
    """Loads pages or log items as the dump of a day in 2020, such as 0201, or under any name."""

    def load(name, *elements, **options):
        if name.isdecimal():
            kind = "logging" if "<logitem>" in elements[0] else "meta-history"
            name = f"my_wiki-2020{name}-pages-{kind}.xml"
        content = elements[0] if isinstance(elements[0], bytes) else xml(*elements)
        load_files(lake.pipeline, [write(tmp_path / name, content)], LoadOptions(**options))

    return load
