"""Derives the entries of a feed or a timeline from recorded listings and the tracker's stories.

A listing only points at pages. Their titles, whether they exist, which story they are of and
whether that is held back all come from the tracker, so an entry cannot disagree with the list.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from wikiedits_assets.tables.trending_entries.listings import Listing, joined
from wikiedits_assets.tables.trending_snapshot.entries import Entry, HeldBack
from wikiedits_assets.tables.trending_snapshot.lists import Tracked
from wikiedits_assets.tables.trending_snapshot.stories import Article, Story
from wikiedits_assets.times import from_epoch


@dataclass(frozen=True)
class Announcement:
    listing: Listing
    pages: list[Article]
    """As they are now. The first gives the title."""
    state: Entry | HeldBack | None
    """What the list now says of the story, if this stay has not ended."""

    @property
    def is_held_back(self) -> bool:
        return isinstance(self.state, HeldBack)

    @property
    def updated_dt(self) -> datetime:
        """When it entered or, if that is later, when one of its pages last moved."""
        moves = (c.time for page in self.pages for c in page.page.changes if c.kind == "move")
        return max([self.listing.entered_dt, *map(from_epoch, moves)])


def announcements(tracked: Tracked, hours: int, listings: Iterable[Listing]) -> list[Announcement]:
    """Returns an entry for each stay of each story that still has a page, the newest first."""
    story_of = {article: story for story in tracked.stories for article in story.articles}
    trending, states = tracked.list_for(hours), dict[Story, Entry | HeldBack]()
    states |= {story_of[entry.languages[0].article]: entry for entry in trending.entries}
    states |= {story_of[held.page.article]: held for held in trending.held_back}

    def articles(listing: Listing) -> list[Article]:
        return list(filter(None, (tracked.article(*p.key, p.last_dt) for p in listing.pages)))

    by_story: dict[Story, list[Listing]] = defaultdict(list)
    for listing in listings:
        if pages := articles(listing):
            by_story[story_of[pages[0]]].append(listing)
    found = []
    for story, own in by_story.items():
        now = states.get(story)
        for stay in _stays(own, now.first_edit_dt if now else datetime.max):
            state = now if now and now.first_edit_dt <= stay.last_dt else None
            listed = [page.article for page in state.languages] if isinstance(state, Entry) else []
            pages = listed + [page for page in articles(stay) if story_of[page] is story]
            found.append(Announcement(stay, list(dict.fromkeys(pages)), state))
    return sorted(found, key=lambda one: (one.listing.entered_dt, -one.listing.rank), reverse=True)


def _stays(listings: Iterable[Listing], counted_since: datetime) -> Iterator[Listing]:
    """Joins one story's listings. A stay is new only if all of its edits came after the last one.

    `counted_since` is the first edit that the list counts now.
    """
    stay, *later = sorted(listings, key=lambda listing: listing.first_edit_dt)
    for listing in later:
        if min(listing.first_edit_dt, counted_since) <= stay.last_dt:
            stay = joined([stay, listing])
        else:
            yield stay
            stay = listing
    yield stay
