"""`build`: stages a wiki's snapshot from the dump site, or asks for a crawl of its API."""

from collections.abc import Sequence

from resources.api_address import is_address
from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.ingest.crawl.from_address import request_crawl
from wikiedits_assets.ingest.dumps.from_site import read_from_site
from wikiedits_assets.ingest.dumps.load import refuse_another_site
from wikiedits_assets.ingest.dumps.snapshots import stage_snapshot, taking_in
from wikiedits_assets.ingest.optional_tables import choose_changes, choose_links
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import BuildOptions, Content, DumpFile
from wikiedits_assets.inputs.site.downloads import site_paths
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.inputs.site.snapshots import unread_xml
from wikiedits_assets.inputs.sources.table import mend_sources, sources_of
from wikiedits_assets.inputs.staged.read_files import resumable
from wikiedits_assets.inputs.wiki_options import ApiRequest, changing_options, wiki_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.tsv.staged import build_options, due_checkpoints
from wikiedits_assets.times import FIRST_WIKI_EDIT, checked_month, start_of


def build(
    pipeline: Pipeline,
    site: DumpSite,
    wikis: Sequence[str],
    snapshot: str | None = None,
    from_month: str | None = None,
    content: Content | None = None,
    changes: bool | None = None,
    name: str | None = None,
    deep: bool = False,
    replaces: bool = False,
    links: bool | None = None,
    rereads: bool = True,
) -> list[Partition]:
    """Stages each wiki. Options left as None are those that it was last built with.

    With `rereads`, dumps that an older version has read are downloaded and read again.
    """
    lake = pipeline.lake
    for month in filter(None, (snapshot, from_month)):
        checked_month(month)
    if name and not (len(wikis) == 1 and is_address(wikis[0])):
        raise UserError("--wiki names the wiki at an address, so give it with one address.")
    # A wiki with an API may also have snapshots from the dump site.
    polled = [
        wiki
        for wiki in wikis
        if is_address(wiki)
        or (wiki in lake.settings.apis and not (snapshot and build_options(lake, wiki)))
    ]
    if polled and (from_month or content):
        raise UserError(f"{polled[0]} is read whole, so --from and --content don't apply.")
    built = [request_crawl(pipeline, wiki, name, snapshot, deep, replaces) for wiki in polled]
    on_site = [checked_wiki(wiki) for wiki in wikis if wiki not in polled]
    chosen = {wiki: _options(lake, wiki, from_month, content) for wiki in on_site}
    histories = [SiteHistory(site, wiki, options.from_month) for wiki, options in chosen.items()]
    partitions = [Partition(history.wiki, history.choose(snapshot)) for history in histories]
    for history, partition in zip(histories, partitions, strict=True):
        if not snapshot and (newest := max(history.listings)) != partition.snapshot:
            notices.info(f"{history.wiki} {newest} is still being copied to the dump site.")
        options = chosen[history.wiki]
        _stage(pipeline, site, partition, options, replaces, rereads)
        _note_offered(lake, history)
        if options.content != "none":
            with changing_options(lake, partition.wiki) as remembered:
                remembered.api_request = ApiRequest(command=pipeline.command, is_crawl=False)
    for wiki, _ in built + partitions:
        choose_changes(lake, wiki, changes)
        choose_links(lake, wiki, links)
    return built + partitions


def due_snapshot(lake: Lakehouse, site: DumpSite, wiki: str) -> Partition | None:
    """A wiki's newest snapshot on the dump site, if it has files that the lake has not read."""
    if not (options := build_options(lake, wiki)):
        return None
    _note_offered(lake, history := SiteHistory(site, wiki, options.from_month))
    newest = Partition(wiki, history.choose(None))
    stored = due_checkpoints(lake, wiki).get(newest)
    is_users_own = stored is not None and not stored.build
    if is_users_own or newest.snapshot in wiki_options(lake, wiki).dropped:
        return None
    read = site_paths(stored.files if stored else ())
    if any(file.path not in read for file in history.files(newest.snapshot)):
        return newest
    unread = {file.path for file in unread_xml(lake, site, wiki, options.content) or ()}
    dropped = site_paths(f for dump in sources_of(lake, wiki).taken_back("xml") for f in dump.files)
    return newest if unread - dropped else None


def buildable_snapshots(lake: Lakehouse, wiki: str) -> list[Partition]:
    """Those that the dump site offers, so that a backfill can fetch them."""
    options, built_with = wiki_options(lake, wiki), build_options(lake, wiki)
    return [
        Partition(wiki, snapshot)
        for snapshot in options.offered
        if built_with and snapshot not in options.dropped
        if snapshot >= (built_with.from_month or "")
    ]


def _stage(
    pipeline: Pipeline,
    site: DumpSite,
    partition: Partition,
    options: BuildOptions,
    replaces: bool,
    rereads: bool,
) -> None:
    lake, wiki = pipeline.lake, partition.wiki

    def check(file: DumpFile) -> None:
        mend_sources(lake, wiki, {file.sha256})
        if not replaces:
            refuse_another_site(lake, wiki, [file], "Use another lake for one of them.")

    with resumable(lake, wiki) as read_files:
        manifest, xml = read_from_site(
            pipeline, site, read_files, partition, options, rereads, check
        )
        with taking_in(pipeline, wiki, is_build=True):
            stage_snapshot(pipeline, read_files, partition, manifest, xml, replaces)


def _note_offered(lake: Lakehouse, history: SiteHistory) -> None:
    offered = history.whole_snapshots()
    with changing_options(lake, history.wiki) as options:
        options.offered = offered


def _options(
    lake: Lakehouse, wiki: str, from_month: str | None, content: Content | None
) -> BuildOptions:
    before = build_options(lake, wiki) or BuildOptions()
    if from_month is None:
        from_month = before.from_month
    elif start_of(from_month) <= FIRST_WIKI_EDIT:
        from_month = None
    return BuildOptions(from_month=from_month, content=content or before.content)
