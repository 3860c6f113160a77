import pytest

from wikiedits_assets.tables.trending_snapshot.pages import Change, articles
from wikiedits_assets.tables.trending_snapshot.reverts import with_reverts
from wikiedits_assets.tables.trending_snapshot.rules import RULE_SETS
from wikiedits_assets.tables.trending_snapshot.tracker import held_edits

PROPOSAL, SHIPPED = RULE_SETS["proposal"], RULE_SETS["shipped"]


def change(time, kind="edit", page_id=1, title="A", **details):
    return Change(time, kind, page_id, title, **details)


def held(changes, now, rules=PROPOSAL):
    """Each held page's edits and reverts."""
    pages = {
        p.latest.title: held_edits(with_reverts(p.edits), now, rules) for p in articles(changes)
    }
    reverts = {title: sum(edit.is_revert for edit in edits) for title, edits in pages.items()}
    return {t: (len(edits) - reverts[t], reverts[t]) for t, edits in pages.items() if edits}


def test_a_page_is_kept_five_minutes_and_pruned_only_every_twenty_seconds():
    assert held([change(1)], now=319) == {"A": (1, 0)}
    assert held([change(1)], now=320) == {}
    assert held([change(0)], now=299) == {"A": (1, 0)}
    assert held([change(0)], now=300) == {}


def test_the_proposal_needs_exactly_three_edits_a_minute():
    fifteen = [change(n, editor=str(n)) for n in range(15)]
    assert held(fifteen, now=319) == {"A": (15, 0)}
    assert held(fifteen, now=320) == held(fifteen[:-1], now=300) == {}
    assert PROPOSAL.for_pace(0.01) == PROPOSAL


def test_a_dropped_page_starts_afresh():
    assert held([change(0), change(300)], now=300) == {}
    assert held([change(0), change(301)], now=301) == {"A": (1, 0)}


def test_the_shipped_speed_is_waived_at_fifteen_edits_by_three_editors():
    def after(seconds, edits, editors):
        return bool(
            held([change(n, editor=str(n % editors)) for n in range(edits)], seconds, SHIPPED)
        )

    assert (after(8400, 14, 3), after(8420, 14, 3)) == (True, False)
    assert (after(80_000, 15, 3), after(80_000, 15, 2)) == (True, False)


def test_the_proposal_purges_even_a_fast_page_after_a_day():
    changes = [change(time) for time in range(0, 86_500, 10)]
    assert held(changes[:8641], now=86_419) == {"A": (8641, 0)}
    assert held(changes, now=86_500) == {"A": (7, 0)}


def test_a_burst_stays_when_the_edits_that_waived_the_speed_age_out():
    yesterday = [change(n, editor=str(n)) for n in range(15)] + [change(20_000)]
    burst = [change(86_000 + n, editor=str(n)) for n in range(8)]
    assert held(yesterday + burst, 86_400, SHIPPED) == {"A": (24, 0)}
    assert held(yesterday + burst, 86_440, SHIPPED) == {"A": (8, 0)}
    assert held(yesterday + burst, 100_000, SHIPPED) == {}


def test_only_peoples_edits_to_articles_count():
    changes = [change(0), change(1, is_bot=True), change(2, "move", title="B")]
    changes += [
        change(3, page_id=2, is_bot=True),
        change(4, page_id=3, title="Talk:C", is_article=False),
    ]
    assert held(changes, now=10) == {"B": (1, 0)}


@pytest.mark.parametrize(
    "last", [change(1, "delete"), change(1, "delete", None), change(1, "move", is_article=False)]
)
def test_a_page_that_is_deleted_or_leaves_the_articles_is_dropped(last):
    assert held([change(0), last], now=10) == {}


def test_without_ids_a_move_takes_the_edits_to_the_new_title():
    move = change(1, "move", None, "B", prior_title="A")
    changes = [change(0, page_id=None), move, change(2, page_id=None, title="B")]
    assert held(changes, now=10) == {"B": (2, 0)}


def test_reverts_are_counted_apart():
    changes = [
        change(0, sha1="vandalised", parent_sha1="sound"),
        change(1, sha1="sound", parent_sha1="vandalised", is_bot=True),
        change(2, sha1="sound", parent_sha1="sound"),
        change(3, sha1="new", is_revert=True),
        change(4),
        change(5),
    ]
    assert held(changes, now=10) == {"A": (4, 2)}
