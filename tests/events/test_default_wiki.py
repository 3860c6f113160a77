"""Whether a lake follows English Wikipedia unasked."""

import pytest

from resources.settings import load_settings
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.ingest.live.follow_list import save_api

FIRST_STEPS = {
    "own dump": lambda lake: lake.load(write(lake.home / "a.xml", xml(page(1, revision(1))))),
    "own API": lambda lake: save_api(lake.house, "ours", "http://127.0.0.1:9/api.php"),
    "Wikimedia's": lambda lake: lake.load(
        write(lake.home / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    ),
    "asked": lambda lake: write(lake.home / "wikiedits.toml", 'follow = ["enwiki"]'),
}


@pytest.mark.parametrize(
    ("steps", "followed"),
    [
        (["own dump", "Wikimedia's"], ()),
        (["own API"], ()),
        (["Wikimedia's", "own dump", "own API"], ("enwiki",)),
        (["asked", "own dump"], ("enwiki",)),
    ],
)
def test_only_the_first_wiki_decides(tmp_path, monkeypatch, steps, followed):
    monkeypatch.delenv("WIKIEDITS_FOLLOW")
    for step in steps:
        with open_test_lake(tmp_path) as lake:
            FIRST_STEPS[step](lake)
    assert load_settings(tmp_path).follow == followed
