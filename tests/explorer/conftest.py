"""One lake for every test here, since building it is most of their time. None may change it."""

from datetime import datetime

import dagster as dg
import pytest

from tests.support.dumps import event, tsv, write
from tests.support.lake import PROJECT, open_test_lake
from wikiedits_assets.demo.dump_writers import history_with_creations, xml_pieces
from wikiedits_assets.demo.synthetic_events import synthetic_afternoon
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.views.parsing import view_at
from wikiedits_assets.query.run import open_lake

REAL_WIKIS = {
    "aawiki": "xml/aawiki-20260101-pages-meta-history.xml.7z",
    "laguna": "xml/eslagunanegra_pages_full.xml.7z",
}
NASTY = "=<img src=x onerror=alert(1)>'; --"
WIKI = SyntheticWiki(edits=1500, first_month="2024-01")


def history(snapshot):
    """With one more edit, by a temporary account, whose page is deleted after the first dump."""
    odd_one = event(
        9999,
        "2025-03-04 05:06:07",
        wiki_db=WIKI.name,
        event_user_text="~2025-1",
        page_id="9999",
        page_title=NASTY,
        event_comment="Created page with 'libel'",
        event_user_is_temporary="true",
        revision_tags=NASTY,
        revision_is_identity_reverted="true",
        revision_is_deleted_by_page_deletion=str(snapshot == WIKI.last_month).lower(),
    )
    return "".join(history_with_creations(WIKI, snapshot)).encode() + tsv(odd_one)


@pytest.fixture(scope="session")
def full_lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    dumps = [
        write(folder / f"{snapshot}.madewiki.all-time.tsv", history(snapshot))
        for snapshot in ("2026-06", "2026-07")
    ]
    pages = "".join(xml_pieces(WIKI, "2024-01"))
    dumps.append(write(folder / "madewiki-20260731-pages-meta-history.xml", pages))
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        lake.load(*dumps)
        for wiki, name in REAL_WIKIS.items():
            if (dump := PROJECT.parent / "shared/real" / name).exists():
                lake.load(dump, wiki=wiki, links=wiki == "laguna")
        lake.replay(synthetic_afternoon(datetime(2026, 8, 1, 12))[::10])
        yield lake


def view_of(url):
    return view_at("/explore" + url.removeprefix("/explore"))


@pytest.fixture(scope="module")
def explorer(full_lake):
    with open_lake(full_lake.house.settings) as opened:
        yield Explorer(*opened)


@pytest.fixture
def ask(explorer):
    return lambda url: explorer.answer(view_of(url))
