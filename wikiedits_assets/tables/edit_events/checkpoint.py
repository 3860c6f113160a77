"""How far each source has been read. It is committed with the events, so the two never differ."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.wikis import project_of, wikimedia_domain

SEAM = timedelta(minutes=2)
"""Spans that come this close are taken to touch."""


class Gap(BaseModel):
    since: datetime
    until: datetime
    is_final: bool = False
    """Whether the wiki's recent changes lack it too."""

    def __str__(self) -> str:
        return f"{self.since:%Y-%m-%d %H:%M} to {self.until:%Y-%m-%d %H:%M}"


class WikiProgress(BaseModel):
    since: datetime
    """Events are complete from here to `watermark`, but for the gaps."""
    watermark: datetime
    """The source's own time. It moves on while a quiet wiki has no events."""
    domain: str | None = None
    gaps: list[Gap] = []
    batch: int = 0
    """The last one with events of this wiki."""
    redactions: int = 0
    """How often its stored events were emptied on the word of a dump, and not of a new event."""
    is_polled: bool = False

    def extend(self, since: datetime, until: datetime, retention: timedelta) -> None:
        """Adds a span of which a source has given every event."""
        between = Gap(since=min(until, self.watermark), until=max(since, self.since))
        if since - self.watermark > retention:  # All that came before is due to be dropped.
            self.since, self.gaps = since, []
        elif between.until - between.since > SEAM:
            self.gaps.append(between)
        self.since, self.watermark = min(self.since, since), max(self.watermark, until)


class Retry(BaseModel):
    at: datetime
    failures: int
    """In a row."""
    settings_fingerprint: str = ""


class EventsCheckpoint(BaseModel):
    topics: dict[str, int] = {}
    """The stream's position: the newest time read in each topic, in epoch ms."""
    wikis: dict[str, WikiProgress] = {}
    batches: int = 0
    problems: dict[str, str] = {}
    """Why a wiki's source is failing."""
    retries: dict[str, Retry] = {}
    """When it is next tried."""

    @classmethod
    def stored_in(cls, stored: StoredTable) -> Self:
        return cls.model_validate_json(stored.checkpoints().get((), "{}"))

    @classmethod
    def after_redaction(cls, stored: str, wiki: str) -> str:
        checkpoint = cls.model_validate_json(stored)
        if wiki in checkpoint.wikis:
            checkpoint.wikis[wiki].redactions += 1
        return checkpoint.model_dump_json()

    def domain(self, wiki: str) -> str | None:
        progress = self.wikis.get(wiki)
        has_said = progress and (progress.domain or progress.batch)
        return progress.domain if progress and has_said else wikimedia_domain(wiki)

    def is_public(self, wiki: str) -> bool:
        """Whether this is the Wikimedia wiki that its name suggests, and no private namesake."""
        return wikimedia_domain(wiki) is not None and self.domain(wiki) == wikimedia_domain(wiki)

    def is_wikipedia(self, wiki: str) -> bool:
        return self.is_public(wiki) and project_of(wiki).endswith("wikipedia")
