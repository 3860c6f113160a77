import pytest

from resources.errors import UserError
from tests.dumps.xml_rows import pick, read_file, texts
from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, IP, page, revision, write, xml
from tests.support.lake import real
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.mediawiki.xml import chunks as xml_chunks


def test_a_hidden_author_is_not_an_anonymous_one(read):
    users = ["<contributor><username>U</username><id/></contributor>", HIDDEN_USER, IP]
    rows = read(xml(page(1, *(revision(n, user=user) for n, user in enumerate(users)))))
    assert pick(rows, "user_id", "user_text", "user_is_anonymous", "user_is_visible") == [
        (None, "U", False, True),
        (None, None, None, False),
        (None, "192.0.2.1", True, True),
    ]


def test_hidden_empty_and_absent_text_stay_apart(read):
    elements = [
        '<text bytes="40" deleted="deleted"/>',
        '<text bytes="0"/>',
        '<text bytes="40" id="7"/>',
    ]
    elements += ['<text id="7"/>', "<text/>", HIDDEN_TEXT]
    rows = read(xml(page(1, *(revision(n, inner=text) for n, text in enumerate(elements)))))
    assert texts(rows) == [None, "", None, None, "", None]
    assert pick(rows, "revision_content_is_visible", "revision_size", "revision_sha1") == [
        (False, 40, None),
        (True, 0, sha1_of(b"")),
        (True, 40, None),
        (True, None, None),
        (True, 0, sha1_of(b"")),
        (False, None, None),
    ]


def test_a_missing_size_and_hash_come_from_the_text(read):
    rows = read(xml(page(1, revision(1, "blå"))))
    assert pick(rows, "revision_size", "revision_sha1") == [(4, sha1_of("blå".encode()))]


@pytest.mark.parametrize(
    ("title", "stated", "namespace"),
    [
        ("Saga: Part 2", 0, 0),
        ("Saga:Two", None, 100),
        ("User talk:A", None, 3),
        ("Saga", None, 0),
        ("Star: X", None, 0),
    ],
)
def test_ns_decides_and_only_without_it_the_prefix(read, title, stated, namespace):
    rows = read(xml(page(1, revision(1), title=title, namespace=stated)))
    assert pick(rows, "page_namespace_id", "page_title") == [(namespace, title.replace(" ", "_"))]


def test_elements_that_hold_no_revision_change_nothing(read):
    threading = "<DiscussionThreading><ThreadID>9</ThreadID></DiscussionThreading>"
    upload = f"<upload><timestamp>2001-01-01T00:00:00Z</timestamp>{IP}<comment>c</comment></upload>"
    cluttered = page(
        1, revision(1), "<!-- <page></revision> -->", revision(2), upload, extra=threading
    )
    assert read(xml(cluttered)) == read(xml(page(1, revision(1), revision(2))))


@pytest.mark.parametrize("minor", range(3, 12))
def test_every_export_version_gives_the_same_row_less_what_it_lacks(read, minor):
    def row(minor):
        extra = "<model>wikitext</model>" * (minor >= 8) + "<origin>2</origin>" * (minor >= 11)
        size, sha1 = ' bytes="1"' * (minor >= 5), f"<sha1>{sha1_of(b'x')}</sha1>" * (minor >= 7)
        inner = f"<text{size}>x</text>{sha1}"
        edit = revision(2, parent=1 if minor >= 7 else None, inner=inner, extra=extra)
        content = page(1, edit, title="User talk:A", namespace=3 if minor >= 6 else None)
        (row,) = read(xml(content, version=f"0.{minor}"))
        return row | row.pop("revision_content_slots")["main"]

    first_with = {"revision_parent_id": 7, "origin_rev_id": 11}
    first_with |= {"revision_content_model": 8, "content_model": 8}
    assert row(minor) == row(11) | {name: None for name in first_with if minor < first_with[name]}


def test_a_second_text_is_a_second_slot(read):
    inner = "<text>main</text><content><role>mediainfo</role><text>{}</text></content>"
    (row,) = read(xml(page(1, revision(1, inner=inner))))
    slots = {role: slot["content_body"] for role, slot in row["revision_content_slots"].items()}
    assert (slots, row["revision_size"]) == ({"main": "main", "mediainfo": "{}"}, 6)


def test_a_missing_hash_of_several_slots_is_worked_out_as_mediawiki_does(tmp_path):
    sample = real("xml/commonswiki-sample.xml")
    lines = [line for line in sample.read_bytes().splitlines(True) if b"<sha1>" not in line]
    assert read_file(write(tmp_path / "dump.xml", b"".join(lines))) == read_file(sample)


def test_tags_inside_cdata_are_text(read):
    text = "<page><title>X</title><id>9</id><revision></revision>" * 5
    rows = read(xml(page(1, revision(1, inner=f"<text><![CDATA[{text}]]></text>"), revision(2))))
    assert (texts(rows), pick(rows, "page_id")) == ([text, "text"], [(1,), (1,)])


def test_a_resaved_file_gives_the_same_rows(read):
    content = xml(page(1, revision(1, " \ntwo\nlines"), revision(2)))
    declared = b'<?xml version="1.0" encoding="UTF-8"?>\n' + content
    for resaved in (b"\xef\xbb\xbf" + declared.replace(b"\n", b"\r\n"), b"\n\n" + declared.strip()):
        assert read(resaved) == read(content)


SOUND = page(1, *map(revision, range(1, 6)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xml(SOUND, page(2, revision(6), page(3))), "line 12: a <page> is opened inside a <page>"),
        (xml(SOUND)[:-30], "line 8: the XML is cut off"),
        (xml(SOUND)[:-13], "line 10: the XML is cut off"),
        (xml(SOUND)[:100], "cut off"),
        (xml(SOUND) + xml(SOUND), "line 11: the XML is cut off or broken"),
        (
            xml(SOUND, page(2, revision(6, inner="<text>one<br />two</text>"))),
            "line 11: <text> holds markup",
        ),
        (xml(SOUND, page(2, revision(6, at="yesterday"))), "line 11: 'yesterday' is not a time"),
        (xml(SOUND, page("two", revision(6))), "line 10: 'two' in <id> is no usable number"),
        (xml(SOUND, page(2**70, revision(6))), "no usable number"),
        (xml(page(1, revision(1, inner="<text>&x;</text>"))), "line 4: .*Entity 'x' not defined"),
        (b'<!DOCTYPE mediawiki [<!ENTITY x "y">]>' + xml(SOUND), "has a DTD"),
        (b"<html><body>Not found</body></html>", "not a MediaWiki dump"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_xml_is_refused_with_file_and_line(read, content, message):
    with pytest.raises(UserError, match=f"dump.xml.*{message}"):
        read(content)


def test_a_revision_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_chunks, "MAX_REVISION_BYTES", 2**22)
    with pytest.raises(UserError, match="over the limit of 4 MiB"):
        read_file(write(tmp_path / "dump.xml", xml(page(1, revision(1, "x" * 2**22)))))
