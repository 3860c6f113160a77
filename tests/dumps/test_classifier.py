"""What a dump is taken for, from what is said of it and what it holds."""

from dataclasses import replace

import pytest

from tests.content.test_repair import damage
from tests.support.dumps import page, revision, write, xml
from wikiedits_assets.inputs.classifier import Labels, Profile, classify
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

WHOLE = Profile(revisions=1307, pages=507, highest_revision_id=4693, pages_with_parents=300)
NEWEST = Profile(507, 507, 4693, pages_with_parents=300, pages_without_start=300)
ONE_ARTICLE = Profile(2, 1, 900_000_950, pages_with_parents=1)
HISTORY, CURRENT = False, True
NAMED = "xxwiki-20260101-{}.xml.bz2".format


@pytest.mark.parametrize(
    ("name", "labels", "profile", "holds", "scope"),
    [
        ("dump.xml", {}, WHOLE, HISTORY, None),
        ("dump.xml", {"stated_scope": "partial"}, WHOLE, HISTORY, "partial"),
        ("dump.xml", {}, NEWEST, CURRENT, None),
        ("dump.xml", {}, replace(NEWEST, revisions=509), CURRENT, None),
        ("dump.xml", {}, Profile(2, 2, 977), CURRENT, None),
        ("dump.xml", {}, Profile(3, 3, 3), HISTORY, None),
        ("dump.xml", {}, replace(WHOLE, highest_revision_id=50_000), HISTORY, "partial"),
        ("dump.xml", {}, replace(WHOLE, pages_without_start=400), HISTORY, "partial"),
        (NAMED("pages-meta-history"), {}, WHOLE, HISTORY, "complete"),
        (NAMED("pages-meta-history"), {}, Profile(40, 40, 900), HISTORY, "complete"),
        (
            NAMED("pages-meta-history"),
            {},
            replace(WHOLE, highest_revision_id=50_000),
            HISTORY,
            "complete",
        ),
        (NAMED("pages-meta-current"), {}, NEWEST, CURRENT, "complete"),
        (NAMED("pages-meta-current"), {}, replace(NEWEST, revisions=508), CURRENT, "complete"),
        (NAMED("pages-meta-current"), {}, Profile(3, 2, 6), CURRENT, "complete"),
        (NAMED("pages-meta-current"), {}, WHOLE, HISTORY, "complete"),
        (NAMED("pages-articles"), {"is_listed": True}, NEWEST, CURRENT, "partial"),
        ("xxwiki-2026-01-01-p1p900.xml.bz2", {}, WHOLE, HISTORY, None),
        ("xxwiki-2026-01-01-p1p900.xml.bz2", {"is_listed": True}, WHOLE, HISTORY, "complete"),
        (
            "mediawiki_content_current/xxwiki-2026-01-01-p5p9.xml",
            {},
            Profile(3, 3, 3),
            CURRENT,
            "partial",
        ),
        ("Ours-20240301101500.xml", {}, WHOLE, HISTORY, "partial"),
        ("Ours-20240301101500.xml", {}, replace(WHOLE, highest_revision_id=1400), HISTORY, None),
        *(
            (name, {}, ONE_ARTICLE, HISTORY, "partial")
            for name in ("a.xml", NAMED("pages-meta-history"))
        ),
        ("a.xml", {"stated_scope": "complete"}, ONE_ARTICLE, HISTORY, "complete"),
    ],
)
def test_each_kind_of_evidence(name, labels, profile, holds, scope):
    found = classify(Labels((name,), **labels), profile)
    assert (found.is_current_only, found.scope) == (holds, scope)
    assert ("--partial" in found.explanation or "--complete" in found.explanation) != (
        "stated_scope" in labels
    )


def test_a_page_twice_in_a_current_dump_removes_no_revision(lake, tmp_path):
    first = page(1, revision(1), revision(2, parent=1), revision(3, parent=2))
    full = xml(first, page(2, revision(4), revision(5, parent=4)))
    current = xml(*(page(p, revision(r, parent=r - 1)) for p, r in ((1, 3), (2, 5), (2, 6))))
    lake.load(write(tmp_path / "my_wiki-20200201-pages-meta-history.xml", full))
    lake.load(write(tmp_path / "my_wiki-20200301-pages-meta-current.xml", current))
    stored = lake.column("SELECT revision_id FROM mediawiki_content_history_v1 ORDER BY 1")
    assert stored == [1, 2, 3, 4, 5, 6]


def test_a_second_full_dump_of_the_month_drops_a_page_deleted_in_between(lake, tmp_path):
    kept, deleted = page(2, revision(1), revision(4, parent=1)), page(1, revision(2), revision(3))
    lake.load(write(tmp_path / "first.xml", xml(page(2, revision(1)), deleted)))
    # As the live refresh does, when it hears of the deletion.
    damage(lake, CONTENT_HISTORY, "lose")
    lake.load(write(tmp_path / "second.xml", xml(kept)))
    assert lake.column("SELECT revision_id FROM mediawiki_history ORDER BY 1") == [1, 4]
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 2


def test_one_articles_export_makes_no_newcomers(lake, tmp_path, caplog):
    export = xml(page(5, revision(900_000_001), revision(900_000_950, parent=900_000_001, user=2)))
    lake.load(write(tmp_path / "article.xml", export))
    assert "article.xml: full history of a part of the wiki, as it holds 2 revisions" in caplog.text
    buckets = "SELECT DISTINCT user_tenure_bucket, user_edit_count_bucket FROM edit_hourly"
    assert lake.rows(buckets) == [("Undefined", "Undefined")]
