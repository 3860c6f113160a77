"""A list's Atom feed: an entry for each time that a story entered it."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from wikiedits_assets.notices import counted
from wikiedits_assets.tables.trending_entries.announcements import Announcement
from wikiedits_assets.times import FIRST_WIKI_EDIT

MAX_ENTRIES = 100
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def period_in_words(hours: int) -> str:
    return "last hour" if hours == 1 else f"last {hours} hours"


def atom_feed(
    name: str,
    hours: int,
    announced: Sequence[Announcement],
    label: Callable[[str], str],
    self_url: str,
    page_url: str,
) -> bytes:
    """Returns the feed. A story that has turned out to be a fight is left out."""
    stories = [story for story in announced if not story.is_held_back][:MAX_ENTRIES]
    feed, period = Element("feed", xmlns="http://www.w3.org/2005/Atom"), period_in_words(hours)
    _add(feed, "id", uuid5(NAMESPACE_URL, f"wikiedits/trending/{name}/{hours}").urn)
    _add(feed, "title", f"Trending on {label(name)}, {period}")
    _add(feed, "subtitle", f"Stories as they enter the list of the {period}.")
    # An empty feed needs a time too, and one that does not change its ETag.
    _add(feed, "updated", _time(max((s.updated_dt for s in stories), default=FIRST_WIKI_EDIT)))
    _add(SubElement(feed, "author"), "name", "wikiedits")
    SubElement(feed, "link", rel="self", href=self_url)
    SubElement(feed, "link", rel="alternate", type="text/html", href=page_url)
    for story in stories:
        entry, listing = SubElement(feed, "entry"), story.listing
        _add(entry, "id", f"urn:uuid:{listing.entry_id}")
        _add(entry, "title", story.pages[0].title.replace("_", " "))
        _add(entry, "published", _time(listing.entered_dt))
        _add(entry, "updated", _time(story.updated_dt))
        _add(
            entry,
            "summary",
            f"Entered at number {listing.rank}, with {counted(listing.edits, 'edit')} by "
            f"{counted(listing.editors, 'editor')} in the {period}. "
            f"On {', '.join(label(page.wiki) for page in story.pages)}.",
        )
        for number, page in enumerate(story.pages):
            if page.url or not number:
                href = _NOT_IN_XML.sub("", page.url or page_url)
                SubElement(entry, "link", rel="related" if number else "alternate", href=href)
            SubElement(entry, "category", term=page.wiki, label=label(page.wiki))
    body: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return body


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = _NOT_IN_XML.sub("", text)


def _time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
