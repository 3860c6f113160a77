"""`drop`: takes a wiki, a snapshot or one source back out of the lake."""

from contextlib import suppress
from functools import reduce

from filelock import Timeout

from resources.errors import UserError
from wikiedits_assets.ingest.dumps.taking_back import items_only_of, settle
from wikiedits_assets.ingest.live.follow_list import stop_following
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.site.downloads import site_paths
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import change_sources, sources_of
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.inputs.staged.read_files import unfinished_wikis
from wikiedits_assets.inputs.wiki_options import options_path, wiki_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import downloads_of
from wikiedits_assets.maintenance.drop import drop_snapshot, drop_wiki
from wikiedits_assets.maintenance.unfinished import drop_unfinished
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.redaction.table import REDACTIONS
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.merge_dumps import taken_back
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints
from wikiedits_assets.times import checked_month, utc_now

_SECONDS_FOR_THE_FOLLOWER = 30


def drop(
    pipeline: Pipeline, wiki: str, snapshot: str | None, source: int | None, is_dry_run: bool
) -> list[StepReport]:
    """Returns what went, or would go. Dropping again is no error, and finishes the work."""
    lake, now = pipeline.lake, utc_now()
    context = MaintenanceContext(lake, pipeline.duckdb, now, now, False, is_dry_run)
    if snapshot is not None and source is not None:
        raise UserError("Pass --snapshot or --source, not both.")
    has_leftovers = (
        lake.open(REDACTIONS).paths((checked_wiki(wiki),))
        or downloads_of(lake, wiki, None)
        or wiki in unfinished_wikis(lake)
    )
    if not (has_leftovers or wiki in followed(lake.settings) or options_path(lake, wiki).exists()):
        refuse_unknown_wiki(lake, wiki)
    if not is_dry_run:
        pipeline.claim(wiki)
    reports = [drop_unfinished(context, wiki, snapshot)] if source is None else []
    with lake.lock(f"xml-{wiki}"):
        if source is not None:
            reports += _drop_source(context, wiki, source)
        elif snapshot is not None:
            partition = Partition(wiki, checked_month(snapshot))
            reports += _drop_snapshot(context, partition, was_unfinished=reports[0].count > 0)
        else:
            reports += _drop_wiki(context, wiki)
    if not is_dry_run:
        settle(pipeline, wiki)
    return [report for report in reports if report.count]


def _drop_wiki(context: MaintenanceContext, wiki: str) -> list[StepReport]:
    lake, is_followed = context.lake, wiki in followed(context.lake.settings)
    if is_followed and not context.is_dry_run:
        stop_following(lake, wiki)
        # A running follower sees the new settings at its next commit, and ends.
        with suppress(Timeout), lake.lock("follower").acquire(_SECONDS_FOR_THE_FOLLOWER):
            pass
    reports = [*drop_wiki(context, wiki), StepReport("setting to follow it", is_followed)]
    context.unless_dry(lambda: options_path(lake, wiki).unlink(missing_ok=True))
    return reports


def _drop_snapshot(
    context: MaintenanceContext, partition: Partition, was_unfinished: bool
) -> list[StepReport]:
    lake, (wiki, snapshot) = context.lake, partition
    sources = sources_of(lake, wiki)
    months = {key.snapshot for key in due_checkpoints(lake, wiki)}
    months |= {source.snapshot for source in sources.kept("tsv", "xml", "crawl")}
    if snapshot not in {*months, *wiki_options(lake, wiki).dropped}:
        if was_unfinished:
            return []
        held = ", ".join(sorted(months)) or "none"
        raise UserError(f"{wiki} has no snapshot {snapshot}. It has {held}.")
    # A log serves all of a wiki's snapshots, so it goes only with the last.
    own = [
        source
        for source in sources.kept()
        if (months <= {snapshot} if source.kind == "log" else source.snapshot == snapshot)
    ]
    return _drop_sources(context, wiki, own) + drop_snapshot(context, partition)


def _drop_source(context: MaintenanceContext, wiki: str, number: int) -> list[StepReport]:
    sources = sources_of(context.lake, wiki)
    if not (source := next((s for s in sources.all if s.number == number), None)):
        raise UserError(f"{wiki} has no source {number}. To list them: wikiedits status {wiki}")
    if source.is_dropped and (again := sources.earlier_load(source)):
        raise UserError(f"Source {number} was dropped, and loaded again as source {again.number}.")
    if source.kind == "crawl":
        raise UserError(
            f"Source {number} of {wiki} is a crawl, which cannot be taken back alone. "
            f"Drop its snapshot with --snapshot {source.snapshot}."
        )
    reports = _drop_sources(context, wiki, [source])
    if not any(s.snapshot == source.snapshot and s != source for s in sources.kept()):
        reports += drop_snapshot(context, Partition(wiki, source.snapshot))
    return reports


def _drop_sources(
    context: MaintenanceContext, wiki: str, dropped: list[Source]
) -> list[StepReport]:
    """Marks them as dropped, so that the builds that follow take their rows out."""
    lake = context.lake
    after = sources_of(lake, wiki).without(dropped)
    files = site_paths(file for source in dropped for file in source.files)
    reports = [StepReport(f"source {source.number}, {source}", 1) for source in dropped]
    reports += [*_only_theirs(context, wiki, after)]

    def without_them(listed: Sources) -> Sources:
        months = {source.snapshot for source in dropped if source.kind != "log"}
        return reduce(Sources.with_logs_moved, months, listed.without(dropped))

    context.unless_dry(lambda: change_sources(lake, wiki, without_them))
    return [*reports, context.delete("downloaded files", downloads_of(lake, wiki, files))]


def _only_theirs(context: MaintenanceContext, wiki: str, after: Sources) -> list[StepReport]:
    lake, sql = context.lake, context.sql
    content, log = (Draft(lake.open(table), (wiki,)) for table in (CONTENT_HISTORY, LOG))
    merged = (ContentCheckpoint.of(content) or ContentCheckpoint()).merged
    leaving = {
        f"rows of {CONTENT_HISTORY.name}": taken_back(lake, sql, content, after, merged),
        "log items": items_only_of(lake, sql, log, after),
    }
    return [
        StepReport(
            f"{what} that no other source gave", sql.value("SELECT count(*) FROM $r", r=rows)
        )
        for what, rows in leaving.items()
    ]
