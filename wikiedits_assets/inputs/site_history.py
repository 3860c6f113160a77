"""Finds a wiki's history snapshots on the dump site, and tells whole ones from half-copied."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.downloads import RemoteFile
from wikiedits_assets.mediawiki.dump_names import tsv_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.times import month_after, month_of, start_of

ROOT = "other/mediawiki_history"


def site_snapshots(site: DumpSite) -> list[str]:
    if not (months := sorted(m for m in site.listing(ROOT) if re.fullmatch(r"\d{4}-\d\d", m))):
        raise UserError(f"{site.url(ROOT)}/ lists no snapshots. Is WIKIEDITS_DUMPS_URL right?")
    return months


@dataclass
class SiteHistory:
    site: DumpSite
    wiki: str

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

    def files(self, snapshot: str, from_month: str | None) -> list[RemoteFile]:
        return [
            file
            for span, file in self.listings[self.choose(snapshot)].items()
            if from_month is None or span.last >= start_of(from_month)
        ]

    def _listing(self, snapshot: str) -> dict[Span, RemoteFile]:
        folder = f"{ROOT}/{snapshot}/{self.wiki}"
        return {
            span: RemoteFile(f"{folder}/{name}", size)
            for name, size in sorted(self.site.listing(folder).items())
            if name.endswith(".tsv.bz2") and (span := tsv_name(name).span)
        }

    def _lacking(self, snapshot: str) -> str | None:
        """A month that the listing should cover, and doesn't. The site has no status file."""
        spans = list(self.listings[snapshot])
        if Span() in spans:
            return None
        if spans[-1].last < start_of(snapshot):
            return month_after(month_of(spans[-1].last))
        others = [files for month, files in self.listings.items() if month != snapshot]
        expected = [span for files in others for span in files if span != Span()]
        for span in expected:
            if span.first <= start_of(snapshot) and not any(map(span.overlaps, spans)):
                return month_of(span.first)
        # A wiki's early years can have real gaps. Only another snapshot can vouch for one.
        for before, after in pairwise(spans):
            following = month_after(month_of(before.last))
            is_vouched_for = any(before in files and after in files for files in others)
            if following != month_of(after.first) and not is_vouched_for:
                return following
        return None
