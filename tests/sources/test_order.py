"""The order of a wiki's sources, and what a merge reads of them."""

from datetime import datetime

import pytest

from wikiedits_assets.inputs.manifest import DumpFile
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.mediawiki.origin import Origin, Span
from wikiedits_assets.tables.content_history.merge_policy import plan_merge

KINDS = {"W": {"scope": "complete"}, "C": {"scope": "complete", "is_current_only": True}}


def day(number):
    return datetime(2020, 1, number)


def dump(name, first=None, last=None, edited=1):
    """A name with W is a whole history, with C the whole wiki's current text, and else a part."""
    return Source(
        kind="xml",
        files=[DumpFile(path=name, sha256=name, origin=Origin())],
        prefix=name,
        stated=Span(first=day(first), last=day(last or first)) if first else Span(),
        last_event=day(edited),
        loaded=day(31),
        **KINDS.get(name[0], {"scope": "partial"}),
    )


def listed(*dumps):
    sources = Sources()
    for new in dumps:
        sources = sources.including(sources.placed(new))
    return sources


@pytest.mark.parametrize(
    ("loaded", "order"),
    [
        ([dump("a", 5), dump("b", 3)], "ba"),
        ([dump("a", 5), dump("b", 5)], "ab"),
        ([dump("a", 5), dump("b", 5), dump("a", 5)], "ba"),
        ([dump("a", 5), dump("b", 1, 9)], "ab"),
        ([dump("a", 5), dump("b")], "ab"),
        ([dump("a", edited=5), dump("b", 3), dump("c", 7)], "bac"),
        ([dump("a"), dump("b"), dump("a")], "ab"),
        ([dump("a", 9), dump("b", 5), dump("a", 3)], "ab"),
    ],
)
def test_sources_are_ordered_by_date_and_then_by_loading(loaded, order):
    assert "".join(map(str, listed(*loaded).kept())) == order


def test_an_undated_source_was_made_between_its_last_event_and_its_loading():
    assert dump("a", edited=5).made == Span(first=day(5), last=day(31))


@pytest.mark.parametrize(
    ("names", "due", "unstaged", "read", "removes_pages", "removes_revisions"),
    [
        ("W1 p2", "p2", "", "p2", None, None),
        ("W1 p2", "W1", "", "W1 p2", "W1", "W1"),
        ("p1 W2", "p1", "", "W2", "W2", "W2"),
        ("W1 C2 p3", "C2", "", "C2 p3", "C2", None),
        ("W1 C2 C3", "W1", "C2", "W1 C3", "C3", None),
        ("W1 W2 p3", "W1", "W2", "p3", None, None),
    ],
)
def test_a_merge_removes_only_what_it_can_tell(
    names, due, unstaged, read, removes_pages, removes_revisions
):
    dumps = listed(*(dump(name, int(name[1])) for name in names.split())).dumps()
    staged = {name: False for name in names.split() if name != unstaged}
    plan = plan_merge(dumps, staged, [d for d in dumps if str(d) == due])
    removing = [d and str(d) for d in (plan.removes_pages, plan.removes_revisions)]
    assert (" ".join(map(str, plan.givers)), removing) == (read, [removes_pages, removes_revisions])
