"""Dumps that other tools wrote, or that something happened to."""

import hashlib
import json

import pytest

from resources.errors import UserError
from tests.dumps.xml_rows import pick, texts
from tests.support.dumps import HIDDEN_TEXT, page, revision, write, xml
from wikiedits_assets.mediawiki.sha1 import all_in_base36, base36, sha1_of

PAGE = page(1, revision(1), revision(2))
REDIRECT = ("page_is_redirect", "page_redirect_target")


def named(name, user_id):
    return f"<contributor><username>{name}</username><id>{user_id}</id></contributor>"


def test_an_address_written_as_a_name_is_anonymous(read):
    users = [("192.0.2.7", 0), ("2001:DB8:0:0:0:0:0:1", 0), ("old>Alder", 0), ("1.2.3.4", 9)]
    rows = read(xml(page(1, *(revision(1, user=named(*user)) for user in users))))
    expected = [(None, True), (None, True), (0, False), (9, False)]
    assert pick(rows, "user_id", "user_is_anonymous") == expected


def test_a_hexadecimal_hash_and_a_false_size_are_put_right(read):
    inner = f'<text bytes="0">frog</text><sha1>{hashlib.sha1(b"frog").hexdigest()}</sha1>'
    (row,) = read(xml(page(1, revision(1, inner=inner))))
    main = row["revision_content_slots"]["main"]
    assert (row["revision_sha1"], row["revision_size"]) == (sha1_of(b"frog"), 4)
    assert (main["content_sha1"], main["content_size"]) == (sha1_of(b"frog"), 4)


def test_hashes_are_spelt_alike_one_by_one_and_together():
    digests = [bytes(20), b"\xff" * 20, *(hashlib.sha1(bytes(n)).digest() for n in range(50))]
    assert all_in_base36(digests).to_pylist() == [base36(digest.hex()) for digest in digests]


def test_an_empty_text_is_blank_only_if_its_hash_agrees(read):
    hashes = [sha1_of(b""), sha1_of(b"lost"), ""]
    edits = (revision(1, inner=f'<text bytes="0" /><sha1>{sha1}</sha1>') for sha1 in hashes)
    rows = read(xml(page(1, *edits)))
    assert texts(rows) == ["", None, None]
    expected = [(0, hashes[0]), (None, hashes[1]), (None, None)]
    assert pick(rows, "revision_size", "revision_sha1") == expected


@pytest.mark.parametrize("version", ["0.3", "0.11"])
def test_an_unmarked_redirect_is_told_from_its_text(read, version):
    cases = {
        "#REDIRECT [[Frog]]": (True, "Frog"),
        "\n #redirect:[[:user_talk: a  b#Size|label]] [[Other]]": (True, "User_talk:A_b"),
        "#WEITERLEITUNG [[Frosch]]": (None, None),
        "See #REDIRECT [[Frog]]": (False, None),
        "#REDIRECT [[#Size]]": (False, None),
        "#[[Frog]]": (False, None),
        "": (False, None),
    }
    pages = (page(1, revision(1, text)) for text in cases)
    assert pick(read(xml(*pages, version=version)), *REDIRECT) == list(cases.values())


def test_without_text_only_a_dump_that_marks_redirects_can_deny_one(read):
    hidden = page(1, revision(1, inner=HIDDEN_TEXT))
    from_api = hidden.replace("<page>", '<page arvcontinue="">')
    assert pick(read(xml(hidden)) + read(xml(from_api)), "page_is_redirect") == [(False,), (None,)]


def test_marks_decide_and_the_text_gives_a_target_that_they_lack(read):
    marked = page(1, revision(1, "#WEITERLEITUNG [[frosch]]"), extra="<redirect />")
    rows = read(xml(marked, page(2, revision(2, "#REDIRECT [[Special:]]")), version="0.4"))
    assert pick(rows, *REDIRECT) == [(True, "Frosch"), (False, None)]


def test_the_wikis_own_words_are_taken_from_the_siteinfo_beside_the_dump(read, tmp_path):
    words = [{"name": "redirect", "aliases": ["#ПЕРЕНАПРАВЛЕНИЕ", "#REDIRECT"]}]
    write(tmp_path / "siteinfo.json", json.dumps({"query": {"magicwords": words}}))
    rows = read(xml(page(1, revision(1, "#перенаправление [[лягушка]]"))))
    assert pick(rows, *REDIRECT) == [(True, "Лягушка")]


def test_the_wikis_own_words_are_taken_from_the_redirects_that_a_dump_does_mark(read):
    marked = page(1, revision(1, "#WEITERLEITUNG [[A]]"), extra='<redirect title="A"/>')
    from_api = page(2, revision(2, "#weiterleitung [[B]]")).replace(
        "<page>", '<page arvcontinue="">'
    )
    assert pick(read(xml(marked, from_api)), *REDIRECT) == [(True, "A"), (True, "B")]


def test_without_a_list_namespaces_have_their_canonical_names(read):
    titles = {"Talk:A": 1, "Image talk:A": 7, "Pond Wiki:A": 4, "Category:A": 14, "None:B": 0}
    pages = "".join(page(1, revision(1), title=title, namespace=None) for title in titles)
    content = f"<mediawiki><siteinfo><sitename>Pond Wiki</sitename></siteinfo>{pages}</mediawiki>"
    assert [row["page_namespace_id"] for row in read(content)] == list(titles.values())


@pytest.mark.parametrize(
    "notice", [b"\nDeprecated: a & b<int>\n", b"<br />\n<b>Deprecated</b>: a & b<int><br />\n"]
)
def test_a_php_notice_before_or_after_the_dump_is_quoted(read, caplog, notice):
    clean = read(b'<?xml version="1.0"?>\n<!-- Saved today -->\n' + xml(PAGE))
    assert not caplog.messages
    assert read(notice + xml(PAGE)) == read(xml(PAGE) + notice) == clean
    before, after = caplog.messages
    assert before.endswith("before the dump: 'Deprecated: a & b<int>'")
    assert after.endswith("after the dump: 'Deprecated: a & b<int>'")


@pytest.mark.parametrize("kept", [[], [revision(1)]])
def test_a_page_that_is_left_open_and_begun_again_loads(read, caplog, kept):
    rows = read(xml(page(1, *kept).removesuffix("</page>\n"), PAGE))
    assert pick(rows, "revision_id") == [(1,)] * len(kept) + [(1,), (2,)]
    assert f"line {4 + len(kept)}: a page is left open and begun again" in caplog.text


@pytest.mark.parametrize(
    ("lost", "then", "message"),
    [
        ("xt</text></revision>\n</page>\n", PAGE, "line 5: a revision is cut off"),
        ("</revision>\n</page>\n", revision(3) + "</page>", "line 5: a revision is cut off"),
        ("</page>\n", page(2, revision(3)), "line 6: a <page> is opened inside a <page>"),
    ],
    ids=["text", "revision", "page"],
)
def test_a_cut_is_refused_at_its_own_line(read, lost, then, message):
    with pytest.raises(UserError, match=message):
        read(xml(PAGE.removesuffix(lost), then, PAGE))


@pytest.mark.parametrize(
    "halves", [b"&#xD800;&#xdf37;", b"&#55296;&#57143;", b"\xed\xa0\x80\xed\xbc\xb7"]
)
def test_a_surrogate_pair_is_one_character(read, halves):
    content = xml(page(1, revision(1, inner="<text>@ <![CDATA[&#xD800;&#xDF37;]]></text>")))
    assert texts(read(content.replace(b"@", halves))) == ["𐌷 &#xD800;&#xDF37;"]
    with pytest.raises(UserError, match="line 4"):
        read(content.replace(b"@", halves[: len(halves) // 2]))
