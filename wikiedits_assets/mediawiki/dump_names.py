"""What a dump's file name says."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.wikis import wikimedia_domain
from wikiedits_assets.times import end_of, month_of, start_of

_INSTANT = timedelta(microseconds=1)
_MONTH = r"20\d\d-(?:0[1-9]|1[0-2])"
_WIKI = r"[A-Za-z0-9][A-Za-z0-9_-]*?"
# The suffix must follow at once: `….all-time.head.tsv` is no longer all of time.
_HISTORY = re.compile(
    rf"(?P<snapshot>{_MONTH})\.(?P<wiki>{_WIKI})\.(?:(?P<span>all-time|{_MONTH}|20\d\d)\.tsv)?",
    re.ASCII,
)
_DAY = re.compile(r"(?<![0-9A-Za-z])(20\d\d)-?(\d\d)-?(\d\d)(\d{6})?(?![0-9])", re.ASCII)
_WIKIMEDIA_XML = re.compile(
    rf"(?P<wiki>{_WIKI})-(?P<date>\d{{8}}|\d{{4}}-\d\d-\d\d|latest)-"
    r"(?:(?P<kind>(?:pages|stub)-(?:meta-history|meta-current|articles(?:-multistream)?))"
    r"(?P<number>\d*)\.xml-?|(?=p\d))"
    r"(?:p(?P<first>\d+)(?:p(?P<last>\d+)|r\d+r\d+)(?:\.xml)?)?(?P<packing>\.\w+)?",
    re.ASCII,
)


def month_span(first: str, last: str) -> Span:
    return Span(first=start_of(first), last=end_of(last) - _INSTANT)


@dataclass(frozen=True)
class TsvName:
    wiki: str | None = None
    snapshot: str | None = None
    span: Span | None = None


def tsv_name(name: str) -> TsvName:
    if not (match := _HISTORY.match(name)):
        return TsvName()
    label, span = match["span"], None
    if label == "all-time":
        span = Span()
    elif label:
        span = month_span(*([label] * 2 if "-" in label else [f"{label}-01", f"{label}-12"]))
    return TsvName(match["wiki"], match["snapshot"], span)


@dataclass(frozen=True)
class XmlName:
    wiki: str | None
    day: Span | None
    is_current: bool
    kind: str | None = None
    """Such as pages-meta-history, or `export`. None for a name that isn't Wikimedia's."""
    series: str = ""
    """Equal for the files of one dump."""
    is_split: bool = False
    pages: tuple[int, int] | None = None

    @property
    def snapshot(self) -> str | None:
        return month_of(self.day.first) if self.day else None


def xml_name(name: str) -> XmlName:
    day = _day_in(name)
    if not (match := _WIKIMEDIA_XML.fullmatch(name)):
        lead = name.partition("-")[0]
        is_named = wikimedia_domain(lead) or re.match(r"\w+-\d{8}-", name, re.ASCII)
        is_current = bool(re.search(r"[-_.](current|pages-articles)\b", name))
        return XmlName(lead if is_named else None, day, is_current, series=f"{day} {is_current}")
    kind, first = match["kind"] or "export", match["first"]
    is_split = bool(match["number"] or first)
    return XmlName(
        match["wiki"],
        day,
        is_current="current" in kind or "articles" in kind,
        kind=kind,
        series=f"{match['wiki']} {match['date']} {kind} {is_split} {match['packing']}",
        is_split=is_split,
        pages=(int(first), int(match["last"] or first)) if first else None,
    )


def _day_in(name: str) -> Span | None:
    for match in _DAY.finditer(name):
        with suppress(ValueError):
            start = datetime(int(match[1]), int(match[2]), int(match[3]))
            if match[4]:  # As Special:Export names its files.
                start = datetime.combine(start, datetime.strptime(match[4], "%H%M%S").time())
                return Span(first=start, last=start)
            return Span(first=start, last=start + timedelta(days=1) - _INSTANT)
    return None
