import bz2
import gzip
import io
import lzma
import random

import py7zr
import pytest
from backports import zstd

from resources.errors import UserError
from tests.support.dumps import write
from wikiedits_assets.mediawiki.packing import bzip2, unpack

TEXT = random.Random(1).randbytes(100_000).hex().encode()


def seven_zip(content, names=("dump.xml",)):
    with io.BytesIO() as packed:
        with py7zr.SevenZipFile(packed, "w") as archive:
            for name in names:
                archive.writestr(content, name)
        return packed.getvalue()


JOINABLE = {"bz2": bz2.compress, "gz": gzip.compress, "xz": lzma.compress, "zst": zstd.compress}
PACKERS = JOINABLE | {"lzma": lambda text: lzma.compress(text, lzma.FORMAT_ALONE), "7z": seven_zip}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(bzip2, "BLOCK_BYTES", 10_000)


@pytest.fixture
def read(tmp_path):
    return lambda content: b"".join(unpack.text_blocks(write(tmp_path / "renamed", content)))


@pytest.mark.parametrize("packing", PACKERS)
def test_packing_is_told_by_content(read, packing):
    assert read(PACKERS[packing](TEXT)) == TEXT


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("kept", [20, 50_000, -3])
def test_a_cut_file_is_refused(read, packing, kept):
    with pytest.raises(UserError, match="renamed is cut off or corrupt"):
        read(PACKERS[packing](TEXT)[:kept])


@pytest.mark.parametrize("packing", ["bz2", "gz", "xz", "7z"])
def test_a_flipped_bit_is_refused(read, packing):
    packed = bytearray(PACKERS[packing](TEXT))
    packed[50_000] ^= 1
    with pytest.raises(UserError, match="cut off or corrupt"):
        read(bytes(packed))


@pytest.mark.parametrize("packing", JOINABLE)
def test_every_stream_is_read_or_the_file_is_refused(read, packing):
    stream = JOINABLE[packing](TEXT)
    assert read(stream + stream) == TEXT + TEXT
    for damaged in (stream[:2], b"??" + stream[2:]):
        with pytest.raises(UserError, match="cut off or corrupt"):
            read(stream + damaged)


@pytest.mark.parametrize("packing", JOINABLE)
@pytest.mark.parametrize("texts", [[b""], [TEXT, b""], [b"", TEXT, b"", b""]], ids=len)
def test_an_empty_stream_is_no_damage(read, packing, texts):
    assert read(b"".join(map(JOINABLE[packing], texts))) == b"".join(texts)


@pytest.mark.parametrize("text", [b"x", TEXT, TEXT * 8], ids=["tiny", "short", "long"])
def test_every_reader_gets_all_of_a_file_that_is_unpacked_ahead(tmp_path, text):
    path = write(tmp_path / "dump", bz2.compress(text))
    with bzip2.unpacking_ahead([path]):
        readers = [unpack.text_blocks(path) for _ in range(2)]
        starts = [next(reader) for reader in readers]
        for start, reader in zip(starts, readers, strict=True):
            assert start + b"".join(reader) == text
        assert b"".join(unpack.text_blocks(path)) == text


@pytest.mark.parametrize("kept", [20, 150_000, -3])
def test_a_cut_file_is_refused_each_time_though_it_is_unpacked_ahead(tmp_path, kept):
    path = write(tmp_path / "dump", (bz2.compress(TEXT) * 2)[:kept])
    with bzip2.unpacking_ahead([path]):
        for _ in range(2):
            with pytest.raises(UserError, match="dump is cut off or corrupt"):
                list(unpack.text_blocks(path))


def test_what_was_unpacked_ahead_is_not_used_once_the_file_is_replaced(tmp_path):
    path = write(tmp_path / "dump", bz2.compress(TEXT))
    with bzip2.unpacking_ahead([path]):
        write(tmp_path / "new", bz2.compress(b"newer")).replace(path)
        assert b"".join(unpack.text_blocks(path)) == b"newer"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_with_a_byte_order_mark_becomes_plain_utf8(read, encoding):
    assert read(("blåbær" * 9000).encode(encoding)) == ("blåbær" * 9000).encode()
