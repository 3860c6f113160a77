"""A list's Atom feed: an entry for each time that a story entered it."""

import re
from collections.abc import Sequence
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from wikiedits_assets.notices import counted
from wikiedits_assets.tables.trending_entries.announcements import Announcement
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.tables.trending_snapshot.entries import TrendingList
from wikiedits_assets.times import utc_now

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def not_held_back(announced: Sequence[Announcement], now: TrendingList) -> list[Announcement]:
    """A story that has since turned out to be a fight is withdrawn."""
    held = {(page.wiki, page.page_id or page.title) for page, _ in now.passed_over}
    return [
        story
        for story in announced
        if held.isdisjoint((page.wiki, page.page_id or page.title) for page in story.pages)
    ]


def atom_feed(
    name: str, hours: int, announced: Sequence[Announcement], self_url: str, page_url: str
) -> bytes:
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    period = "hour" if hours == 1 else f"{hours} hours"
    _add(feed, "id", uuid5(NAMESPACE_URL, f"wikiedits/trending/{name}/{hours}").urn)
    _add(feed, "title", f"Trending on {'all wikis' if name == ALL_WIKIS else name}")
    _add(feed, "subtitle", f"Stories as they enter the list of the last {period}.")
    _add(feed, "updated", _time(announced[0].entered_dt if announced else utc_now()))
    _add(SubElement(feed, "author"), "name", "wikiedits")
    SubElement(feed, "link", rel="self", href=self_url)
    SubElement(feed, "link", rel="alternate", type="text/html", href=page_url)
    for story in announced:
        entry, wikis = SubElement(feed, "entry"), [page.wiki for page in story.pages]
        _add(entry, "id", f"urn:uuid:{story.entry_id}")
        _add(entry, "title", story.pages[0].title.replace("_", " "))
        _add(entry, "published", _time(story.entered_dt))
        _add(entry, "updated", _time(story.entered_dt))
        _add(
            entry,
            "summary",
            f"Entered at number {story.rank}, with {counted(story.edits, 'edit')} by "
            f"{counted(story.editors, 'editor')} in the last {period} on {', '.join(wikis)}.",
        )
        for number, page in enumerate(story.pages):
            if page.url or not number:
                href = _NOT_IN_XML.sub("", page.url or page_url)
                SubElement(entry, "link", rel="related" if number else "alternate", href=href)
            SubElement(entry, "category", term=page.wiki)
    body: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return body


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = _NOT_IN_XML.sub("", text)


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
