"""Finds a wiki's history snapshots on the dump site, and tells whole ones from half-copied."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property

from resources.dump_site import DumpSite, Entry
from resources.errors import UserError
from wikiedits_assets.inputs.site.downloads import RemoteFile
from wikiedits_assets.mediawiki.dump_names import month_span, tsv_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.times import month_after, month_of, start_of, utc_now

ROOT = "other/mediawiki_history"
_COPYING_ENDS_WITHIN = timedelta(hours=30)


def site_snapshots(site: DumpSite) -> list[str]:
    if not (months := sorted(m for m in site.listing(ROOT) if re.fullmatch(r"\d{4}-\d\d", m))):
        raise UserError(f"{site.url(ROOT)}/ lists no snapshots. Is WIKIEDITS_DUMPS_URL right?")
    return months


@dataclass
class SiteHistory:
    site: DumpSite
    wiki: str
    from_month: str | None = None
    """Earlier files are not wanted, so their gaps don't count."""

    @cached_property
    def listings(self) -> dict[str, dict[Span, RemoteFile]]:
        """The wiki's files by snapshot, oldest first."""
        found = {month: self._listing(month) for month in site_snapshots(self.site)}
        return {month: files for month, files in found.items() if files}

    def whole_snapshots(self) -> list[str]:
        return [snapshot for snapshot in self.listings if not self._lacking(snapshot)]

    def choose(self, snapshot: str | None) -> str:
        """The snapshot asked for or else the newest whole one. Says why if there is none."""
        if not self.listings:
            raise UserError(
                f"The dump site has no history of a wiki called {self.wiki}. "
                "Use its database name, such as nnwiki or enwiktionary."
            )
        snapshot = snapshot or max(self.whole_snapshots() or self.listings)
        if snapshot not in self.listings:
            raise UserError(
                f"The dump site does not have snapshot {snapshot} of {self.wiki}. "
                f"It keeps only {' and '.join(self.listings)}."
            )
        if month := self._lacking(snapshot):
            raise UserError(
                f"Snapshot {snapshot} of {self.wiki} is still being copied to the dump site: "
                f"no file holds {month}. Try again tomorrow."
            )
        return snapshot

    def files(self, snapshot: str) -> list[RemoteFile]:
        listing = self.listings[self.choose(snapshot)]
        return [file for span, file in listing.items() if span.last >= self._start]

    @property
    def _start(self) -> datetime:
        return start_of(self.from_month) if self.from_month else datetime.min

    def _listing(self, snapshot: str) -> dict[Span, RemoteFile]:
        folder = f"{ROOT}/{snapshot}/{self.wiki}"
        return {
            span: RemoteFile(f"{folder}/{name}", entry.size)
            for name, entry in sorted(self._entries(folder).items())
            if name.endswith(".tsv.bz2") and (span := tsv_name(name).span)
        }

    @cached_property
    def _entries(self) -> Callable[[str], dict[str, Entry]]:
        return cache(self.site.listing)

    def _lacking(self, snapshot: str) -> str | None:
        """A month whose file may be yet to come. The site has no status file.

        A month with no events has no file, so most gaps are real once the copying is over.
        """
        spans = list(self.listings[snapshot])
        if Span() in spans:
            return None
        # Events stay in history, so what an older snapshot has must come, however late it is.
        for other, files in self.listings.items():
            for span in files if other < snapshot and Span() not in files else ():
                if span.last >= self._start and not any(map(span.overlaps, spans)):
                    return month_of(span.first)
        doubt = next(self._doubtful_months(snapshot), None)
        return doubt if doubt and not self._is_copied(snapshot) else None

    def _doubtful_months(self, snapshot: str) -> Iterator[str]:
        """Those with no file, unless another snapshot that goes on past them has none either."""
        others = [list(files) for other, files in self.listings.items() if other != snapshot]
        others = [spans for spans in others if Span() not in spans]
        own = list(self.listings[snapshot])
        first = max(self._start, min(spans[0].first for spans in (own, *others)))
        month = month_of(first)
        while month <= snapshot:
            span = month_span(month, month)
            is_vouched_for = any(
                spans[-1].first > span.last and not any(map(span.overlaps, spans))
                for spans in others
            )
            if not (is_vouched_for or any(map(span.overlaps, own))):
                yield month
            month = month_after(month)

    def _is_copied(self, snapshot: str) -> bool:
        """Whether a daily copy has come and gone, and changed nothing."""
        times = [e.modified for e in self._entries(f"{ROOT}/{snapshot}/{self.wiki}").values()]
        # Files may keep their source's times, but their folder's shows when the last one came.
        folder = self._entries(f"{ROOT}/{snapshot}").get(self.wiki)
        times += [folder.modified] if folder and folder.modified else []
        return all(time and utc_now() - time > _COPYING_ENDS_WITHIN for time in times)
