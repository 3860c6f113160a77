"""The trending API's bodies: the retired service's fields, and then our own."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from wikiedits_assets.query.trending import Report
from wikiedits_assets.tables.trending_snapshot.coverage import ListCoverage
from wikiedits_assets.tables.trending_snapshot.entries import Entry, Language, Trend

Time = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=UTC))]


class _Body(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Thumbnail(_Body):
    source: str
    width: int | None
    height: int | None


class WikiPage(_Body):
    id: int | None
    title: str
    normalizedtitle: str
    total_edits: int = Field(description="People's edits, less reverts and what those undid.")
    editors: int
    wiki: str
    url: str | None
    history_url: str | None
    diff_url: str | None = Field(description="Shows the period's edits together.")


class FeedPage(WikiPage):
    trendiness: int = Field(description="100 times the score.")
    is_new: bool = Field(description="Created, or moved into the articles, in the last day.")
    updated: Time
    description: str | None
    extract: str | None
    thumbnail: Thumbnail | None
    rank: int
    score: float
    reverts: int
    anonymous_edits: int
    views: int | None
    raised_by: list[str]
    lowered_by: list[str]
    first_edit: Time
    trend: Trend
    edit_summaries: list[str] = Field(description="The latest first.")


class FeedStory(FeedPage):
    """Its counts are of all languages, and its title is that of the busiest."""

    wikidata_item: str | None = Field(description="Null if none is known, and outside Wikipedia.")
    languages: list[WikiPage]


class MissingSpan(_Body):
    wiki: str
    since: Time
    until: Time


class FeedCoverage(_Body):
    since: Time
    until: Time
    is_complete: bool
    missing: list[MissingSpan] = Field(description="The spans of the period that have no events.")


class _List(_Body):
    timestamp: Time | None = Field(description="`at`, or else that of the latest event, if any.")
    ts: Time | None = Field(description="The same time, under the name that the old spec gave it.")
    coverage: FeedCoverage | None
    notice: str | None = Field(description="Why the list is empty, incomplete or not live.")
    is_live: bool = Field(description="Events are arriving, and none of the period is missing.")


class FeedBody(_List):
    pages: list[FeedPage]


class StoriesBody(_List):
    stories: list[FeedStory]


def json_body(report: Report, as_stories: bool) -> bytes:
    coverage, entries = report.coverage, list(map(_entry, report.trending.entries))
    at = coverage and coverage.until
    fields = {"timestamp": at, "ts": at, "coverage": coverage and _coverage(coverage)}
    model, name = (StoriesBody, "stories") if as_stories else (FeedBody, "pages")
    notice = " ".join(filter(None, [report.notice, *report.warnings])) or None
    body = model.model_validate(
        {**fields, "notice": notice, "is_live": report.is_live, name: entries}
    )
    return body.model_dump_json(by_alias=True).encode()


def _coverage(coverage: ListCoverage) -> dict[str, object]:
    missing = [
        vars(gap) | {"wiki": wiki} for wiki, gaps in coverage.missing.items() for gap in gaps
    ]
    return vars(coverage) | {"is_complete": coverage.is_complete, "missing": missing}


def _page(page: Language) -> dict[str, object]:
    title = page.title.replace("_", " ")
    return vars(page) | {"id": page.page_id, "normalizedtitle": title, "total_edits": page.edits}


def _entry(entry: Entry) -> dict[str, object]:
    summary, thumbnail = entry.summary, None
    if summary and summary.thumbnail_url:
        width, height = summary.thumbnail_width, summary.thumbnail_height
        thumbnail = Thumbnail(source=summary.thumbnail_url, width=width, height=height)
    return {
        **_page(entry.languages[0]),
        **vars(entry),
        "total_edits": entry.edits,
        "trendiness": round(100 * entry.score),
        "updated": entry.updated_dt,
        "first_edit": entry.first_edit_dt,
        "description": summary and summary.description,
        "extract": summary and summary.extract,
        "thumbnail": thumbnail,
        "languages": list(map(_page, entry.languages)),
    }
