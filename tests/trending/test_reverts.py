import pytest

from wikiedits_assets.tables.trending_snapshot.pages import Change
from wikiedits_assets.tables.trending_snapshot.reverts import with_reverts


def by(editor, **details):
    return {"editor": editor, **details}


REVERT = {"is_revert": True}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        # . survives, x is undone, R is a revert that stands, and r one that is undone.
        ([by("A", sha1="a"), by("V", sha1="v"), by("W", sha1="w"), by("B", sha1="a")], ".xxR"),
        ([by("A", sha1="a", parent_sha1="o"), by("V", sha1="o"), by("B", sha1="a")], ".rR"),
        ([by("A", sha1="a"), by("B", sha1="a"), by("C")], "..."),
        ([by("V"), by("A"), by("B", reverted_oldest_id=1, reverted_newest_id=1)], "x.R"),
        ([by("V"), by("A"), by("B", summary="Undid revision 1 by V", **REVERT)], "x.R"),
        ([by("V"), by("A"), by("B", summary="/* undo:0||1|V */", **REVERT)], "x.R"),
        ([by("A"), by("V"), by("W"), by("B", summary="/* restore:0||1|A */", **REVERT)], ".xxR"),
        ([by("A"), by("V"), by("W"), by("B", summary="Restored revision 1", **REVERT)], ".xxR"),
        ([by("A"), by("V"), by("V"), by("Bot", is_bot=True, **REVERT)], ".xxR"),
        ([by("A"), by("V"), by("W"), by("B", **REVERT), by("B", **REVERT)], ".xxRR"),
        ([by("V"), by("A"), by("B", summary="rv [[Spezial:Beiträge/V|V]]", **REVERT)], "x.R"),
        ([by("A"), by("B", summary="rv [[Special:Contributions/V|V]]", **REVERT)], ".R"),
        ([by("A"), by("A"), by("A", **REVERT)], ".xR"),
        ([by("B", **REVERT), by("B", **REVERT)], "RR"),
        ([by("A"), by("Bot", is_bot=True), by("B", **REVERT)], ".R"),
    ],
)
def test_what_a_revert_undoes(history, expected):
    changes = [Change(n, "edit", 1, "A", revision_id=n, **c) for n, c in enumerate(history, 1)]
    marks = (".xRr"[2 * edit.is_revert + edit.is_undone] for edit in with_reverts(changes))
    assert "".join(marks) == expected
