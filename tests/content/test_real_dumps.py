import bz2
import gzip
import json
from datetime import datetime
from xml.etree import ElementTree

import pytest
from backports import zstd

from tests.support.dumps import page, revision, write, xml
from tests.support.lake import real
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT


def test_aawikis_history_gives_wikimedias_own_current_dump(lake):
    lake.load(real("xml/aawiki-20260101-pages-meta-history.xml.7z"))
    with bz2.open(real("xml/aawiki-20260101-pages-meta-current.xml.bz2")) as file:
        pages = ElementTree.parse(file).findall("{*}page")
    expected = {
        (
            int(page.findtext("{*}id")),
            page.findtext("{*}title").replace(" ", "_"),
            int(page.findtext("{*}revision/{*}id")),
            page.findtext("{*}revision/{*}text"),
        )
        for page in pages
    }
    ours = lake.rows("SELECT page_id, page_title, revision_id, text FROM wmf_content.pages")
    assert (len(ours), set(ours)) == (507, expected)


def test_the_new_export_agrees_with_the_production_rows(lake):
    lake.load(real("xml/simplewiki-sample.xml"), real("xml/commonswiki-sample.xml"))
    with gzip.open(real("xml/content_history_v1.rows.json.gz")) as file:
        production = {(row["wiki_id"], row["revision_id"]): row for row in map(json.loads, file)}
    ours = lake.dicts("FROM mediawiki_content_history_v1")
    assert len(ours) == len(production) - 6
    for row in ours:
        theirs = production[row["wiki_id"], row["revision_id"]]
        same = ["page_id", "page_namespace_id", "revision_parent_id", "revision_is_minor_edit"]
        same += ["revision_comment_is_visible", "revision_content_is_visible"]
        # Production keeps hidden values, and calls an editor visible whom it has lost.
        same += ["user_id", "user_text"] * row["user_is_visible"]
        same += ["revision_comment"] * row["revision_comment_is_visible"]
        assert {name: row[name] for name in same} == {name: theirs.get(name) for name in same}
        assert row["user_is_visible"] == (theirs["user_is_visible"] and "user_text" in theirs)
        assert row["page_title"] == theirs["page_title"].replace(" ", "_")
        assert row["revision_dt"] == datetime.fromisoformat(theirs["revision_dt"][:19])
        slots = dict(row["revision_content_slots"])
        if row["revision_content_is_visible"]:
            assert slots == theirs["revision_content_slots"]
            assert row["revision_size"] == theirs["revision_size"]
            assert row["revision_sha1"] == theirs["revision_sha1"]
        else:
            assert slots["main"]["content_body"] is None


@pytest.mark.deployment
def test_huge_texts_load(lake, tmp_path):
    pages = page(1, revision(1, "x" * 11_000_000)), page(2, revision(2, "<" * 50_000_000))
    lake.load(write(tmp_path / "dump.xml", xml(*pages)))
    assert lake.column("SELECT length(text) FROM pages ORDER BY 1") == [11_000_000, 50_000_000]


@pytest.mark.deployment
def test_more_text_than_32_bit_offsets_hold_lands_in_one_commit(lake, tmp_path):
    with zstd.open(tmp_path / "dump.xml.zst", "wb") as file:
        file.write(xml().removesuffix(b"</mediawiki>\n"))
        for number in range(1, 2201):
            inner = f"<text>{number:01000000}</text>"
            file.write(page(number, revision(number, inner=inner)).encode())
        file.write(b"</mediawiki>")
    lake.load(tmp_path / "dump.xml.zst")
    assert lake.rows("SELECT count(*), sum(strlen(text)) FROM pages") == [(2200, 2_200_000_000)]
    assert len(lake.house.open(CONTENT_CURRENT).iceberg.snapshots()) == 1
