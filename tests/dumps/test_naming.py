import bz2
import hashlib
import json

import pytest

from resources.errors import UserError
from tests.support.building import load
from tests.support.dump_site import sha256sums
from tests.support.dumps import event, page, revision, tsv, write, xml
from wikiedits_assets.inputs.classifier import Labels, Profile, classify, refuse_missing_part
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.inputs.site.checksum_lists import verify_set

XML = xml(page(1, revision(1, at="2021-03-04T00:00:00Z"), revision(2, at="2099-01-01T00:00:00Z")))
TSV = tsv(event(1, "2021-03-04 00:00:00"), event(2, "2099-01-01 00:00:00"))


@pytest.mark.parametrize(
    ("name", "content", "options", "partition"),
    [
        ("2026-07.sewiki.all-time.tsv", TSV, {}, "sewiki 2026-07"),
        ("2026-07.sewiki.all-time.tsv", TSV, {"wiki": "x", "snapshot": "2020-01"}, "x 2020-01"),
        ("renamed.txt", TSV, {}, "nnwiki 2021-03"),
        ("nnwiki-20260101-pages-meta-history.xml", XML, {}, "nnwiki 2026-01"),
        ("nnwiki-2026-02-01-p1p9.xml", XML, {}, "nnwiki 2026-02"),
        ("nnwiki-latest-pages-meta-history.xml", XML, {}, "nnwiki 2021-03"),
        ("backup-20230713.xml", XML, {}, "my_wiki 2023-07"),
        ("Our+Wiki-20230713120000.xml", XML, {}, "my_wiki 2023-07"),
        ("dump.xml", XML, {}, "my_wiki 2021-03"),
        ("dump.xml", XML, {"wiki": "ours"}, "ours 2021-03"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_then_name_then_contents(lake, tmp_path, name, content, options, partition):
    found = load(lake.pipeline, [write(tmp_path / name, content)], LoadOptions(**options))
    assert list(map(str, found)) == [partition]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": xml(page(1, revision(1)), database="", host="")}, "alone, with --wiki"),
        ({"a.tsv": b""}, "is empty"),
        ({"a.tsv.bz2": bz2.compress(b"\n")}, "is empty"),
        ({"notes.txt": b"hello"}, "holds no dump"),
        ({"a.xml": xml()}, "holds no revisions"),
        (
            {"a.xml": XML, "b.xml": XML.replace(b"wiki.example", b"other.example")},
            "different sites",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_cannot_be_placed_are_refused(lake, tmp_path, files, message):
    for name, content in files.items():
        write(tmp_path / "in" / name, content)
    with pytest.raises(UserError, match=message):
        lake.load(tmp_path / "in")


def test_dumps_with_no_database_name_are_named_from_their_hosts(lake, tmp_path):
    hosts = {"www.pond.example": "pond_example", "a-b.example": "a_b_example"}
    hosts |= {"zh-yue.wikipedia.org": "zh_yuewiki", "nn.wikiquote.org": "nnwikiquote"}
    for number, host in enumerate(hosts):
        write(tmp_path / "in" / f"{number}.xml", xml(page(1, revision(1)), database="", host=host))
    found = load(lake.pipeline, [tmp_path / "in"], LoadOptions())
    assert [partition.wiki for partition in found] == sorted(hosts.values())


def test_another_site_under_a_stored_name_is_refused_unless_wiki_insists(lake, tmp_path):
    lake.load(write(tmp_path / "a.xml", xml(page(1, revision(1, "ours")))))
    other = write(tmp_path / "b.xml", xml(page(1, revision(2, "theirs")), host="other.example.org"))
    with pytest.raises(UserError, match=r"other\.example\.org.*--wiki"):
        lake.load(other)
    assert lake.column("SELECT text FROM pages") == ["ours"]
    lake.load(other, wiki="my_wiki")
    assert lake.column("SELECT text FROM pages") == ["theirs"]


def scope_of(paths, stated):
    labels = Labels(
        tuple(map(str, paths)), stated, is_listed=verify_set(paths, stated == "partial")
    )
    refuse_missing_part(labels)
    return classify(labels, Profile(revisions=90, pages=30, highest_revision_id=100)).scope


LEGACY = "xxwiki-20260101-pages-meta-history{}.xml-{}.bz2"
PARTS = [LEGACY.format(1, "p1p10"), LEGACY.format(2, "p11p20"), LEGACY.format(3, "p21p30")]


@pytest.mark.parametrize(
    ("names", "scope"),
    [
        (["xxwiki-20260101-pages-meta-history.xml.7z"], "complete"),
        (["xxwiki-20260101-pages-meta-current.xml.bz2"], "complete"),
        (["xxwiki-20260101-stub-meta-history.xml.gz"], "complete"),
        (["xxwiki-20260101-pages-articles.xml.bz2"], "partial"),
        (PARTS[:1], "partial"),
        (PARTS[1:], "partial"),
        (PARTS, None),
        (["dump.xml"], None),
    ],
)
def test_what_names_alone_say_of_scope(tmp_path, names, scope):
    assert scope_of([tmp_path / name for name in names], None) == scope


def test_a_gap_in_a_set_is_refused(tmp_path):
    paths = [tmp_path / PARTS[0], tmp_path / PARTS[2]]
    with pytest.raises(UserError, match="pages 11 to 20 is missing"):
        scope_of(paths, "complete")
    assert scope_of(paths, "partial") == "partial"


@pytest.mark.parametrize("listing", ["SHA256SUMS", "dumpstatus.json"])
def test_a_checksum_list_proves_a_set_whole_or_refuses_it(tmp_path, listing):
    files = {name: name.encode() for name in PARTS}
    listed = {name: {"sha1": hashlib.sha1(data).hexdigest()} for name, data in files.items()}
    status = json.dumps({"jobs": {"metahistorybz2dump": {"status": "done", "files": listed}}})
    write(tmp_path / listing, sha256sums(files) if listing == "SHA256SUMS" else status)
    paths = [write(tmp_path / name, content) for name, content in files.items()]
    assert scope_of(paths, None) == "complete"
    with pytest.raises(UserError, match=r"p21p30\.bz2 is missing"):
        scope_of(paths[:2], None)
    write(paths[0], b"something else")
    with pytest.raises(UserError, match="does not match its published"):
        scope_of(paths, None)
