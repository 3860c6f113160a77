import pytest

from tests.dumps.xml_rows import read_file
from tests.support.dumps import write
from wikiedits_assets.mediawiki.packing import unpack
from wikiedits_assets.mediawiki.xml import chunks as xml_chunks


@pytest.fixture(params=[2**22, 97], ids=["whole", "in small chunks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(xml_chunks, "CHUNK_BYTES", request.param)
    return lambda content: read_file(write(tmp_path / "dump.xml", content))
