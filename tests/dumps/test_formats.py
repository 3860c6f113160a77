import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import py7zr
import pytest
from backports import zstd

from resources.errors import UserError
from tests.support.dumps import event, page, revision, tsv, write, xml
from wikiedits_assets.mediawiki.packing.formats import format_of
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.mediawiki.tsv.reader import TsvReader

DUMP = xml(page(1, revision(1)))
LOG = xml("<logitem><id>1</id></logitem>")


def zipped(files):
    with io.BytesIO() as packed:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return packed.getvalue()


def seven_zipped(files):
    with io.BytesIO() as packed:
        with py7zr.SevenZipFile(packed, "w", filters=[{"id": py7zr.FILTER_DEFLATE}]) as archive:
            for name, content in files.items():
                archive.writestr(content, name)
        return packed.getvalue()


def tarred(files):
    with io.BytesIO() as packed:
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(f"./{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return packed.getvalue()


ARCHIVERS = {
    "zip": zipped,
    "7z": seven_zipped,
    "tar": tarred,
    "tar.gz": lambda files: gzip.compress(tarred(files)),
    "tar.bz2": lambda files: bz2.compress(tarred(files)),
    "tar.xz": lambda files: lzma.compress(tarred(files), preset=0),
}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (DUMP, "xml"),
        (b"<br />\n<b>Deprecated</b>: so it is<br />\n" + DUMP, "xml"),
        (DUMP[:100], "xml"),
        (gzip.compress(LOG), "log"),
        (tsv(event(event_comment="<mediawiki>")), "tsv"),
        (tsv(event(at=""), width=70), "tsv"),
        (tsv(event(at="31/12/2020 10:00")), "tsv"),
        (b"wiki_db\tevent_entity\tevent_type\n", "tsv"),
        (b"name\tsize\nFrog.png\t4\n", None),
        (b'<?xml version="1.0"?><map/>', None),
        (b"<html>Not found</html>", None),
        (b"\x89PNG\r\n\x1a\n\0\0", None),
        (zipped({"a.txt": b"a", "b.xml": b"<map/>"}), None),
        (zipped({"titles.txt": b"a", "logs.xml": LOG}), "log"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_content_tells_the_format(tmp_path, content, expected):
    assert format_of(write(tmp_path / "file", content)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\n", "is empty"), (gzip.compress(DUMP)[:-9], "cut off")],
    ids=["empty", "cut"],
)
def test_an_empty_or_cut_file_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        format_of(write(tmp_path / "file", content))


@pytest.mark.parametrize(
    "labels",
    [["", *map(str, range(70))], ['""', *(f'"X{n}"' for n in range(1, 79))]],
    ids=["pandas", "R"],
)
def test_a_history_that_was_filtered_to_no_rows_is_told_so(tmp_path, labels):
    path = write(tmp_path / "filtered.csv", ",".join(labels) + "\n")
    assert format_of(path) == "tsv"
    with pytest.raises(UserError, match="holds no events"):
        TsvReader(path)


@pytest.mark.parametrize("kind", ARCHIVERS)
def test_an_archive_gives_its_one_dump(tmp_path, kind):
    def read(files, kept=None):
        return b"".join(text_blocks(write(tmp_path / "file", ARCHIVERS[kind](files)[:kept])))

    clutter = {"map.xml": b"<map/>", "logs.xml": LOG, "images/Export.xml": DUMP, "._a.xml": DUMP}
    assert read(clutter | {"pond/history": DUMP}) == DUMP
    assert read({"a.xml.zst": zstd.compress(DUMP), "titles.txt": b"Frog"}) == DUMP
    assert read({"a.xml.bz2": bz2.compress(DUMP)}) == DUMP
    with pytest.raises(UserError, match="holds 2 files that are dumps"):
        read({"a.xml": DUMP, "b.tsv": tsv(event())})
    with pytest.raises(UserError, match="cut off or corrupt"):
        read({"a.xml": DUMP}, kept=700 if kind == "tar" else -5)
