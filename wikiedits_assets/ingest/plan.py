"""Says which partitions are missing or stale, and in which order they are built."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import get_args

from resources.errors import each_in_turn
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, staged_in
from wikiedits_assets.inputs.wiki_options import api_request, options_state, wikis_with_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.stored_table import StoredTable, digest
from wikiedits_assets.query.user_queries import UserQuery, user_queries
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import Declaration, PartitionSet
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import STAGED_HISTORY
from wikiedits_assets.tables.history.xml.draft import due_snapshots
from wikiedits_assets.tables.listed_editors import lists_version
from wikiedits_assets.tables.user_tables import stored_user_table, user_table
from wikiedits_assets.tables.versions import Version, code_version

LIVE_COUNTS = "edit_hourly_live"
MAX_TRIES = 3
"""A partition that is still stale after so many builds is left."""
_CRAWL = "a crawl was asked for"


@dataclass(frozen=True)
class Stale:
    asset: str
    partition: PartitionValues
    reason: str
    due: str = ""
    """The version that it is due apart from live inputs, where that is known."""
    is_live: bool = False
    """Whether only live tables have changed under it, as they always do."""


def stale_partitions(
    lake: Lakehouse, *wiki: str, checks_files: bool = False, command: str = ""
) -> list[Stale]:
    """Returns all that would come out differently if built now, each after what it is made from.

    Given a wiki, it returns only that wiki's partitions. `checks_files` also looks for damage.
    A wiki's API is read only for the `command` that asked for it, or else for the daemon.
    """
    stale = [*_stale_history(lake, wiki, checks_files), *_stale_content(lake, wiki, command)]
    for declared in declarations().values():
        if declared.made_from:
            stale += _stale_derived(lake, declared, wiki, stale, checks_files)
    return stale if wiki else stale + list(stale_unpartitioned(lake, checks_files))


def next_runs(lake: Lakehouse, stale: list[Stale], held: Collection[Stale]) -> list[list[Stale]]:
    """Groups what can be built now into runs. What is `held` is left out, with what needs it."""
    by_wiki: dict[PartitionValues, list[Stale]] = defaultdict(list)
    blocked: dict[PartitionValues, list[Stale]] = defaultdict(list)
    for one in stale:
        wiki = one.partition[:1]
        is_blocked = one in held or (wiki and any(_needs(one, other) for other in blocked[wiki]))
        (blocked if is_blocked else by_wiki)[wiki].append(one)
    unpartitioned, runs = by_wiki.pop((), []), defaultdict[object, list[Stale]](list)
    for own in by_wiki.values():
        # A crawl brings new history, and otherwise content is compared with history.
        crawls = [one for one in own if one.reason == _CRAWL]
        first = min(map(_stage_of, crawls or own))
        for one in filter(lambda one: _stage_of(one) == first, own):
            runs[one.partition].append(one)
    coming = {one.asset for own in [*by_wiki.values(), unpartitioned] for one in own}
    queries = user_queries(lake.home)
    ready = [
        [one]
        for one in unpartitioned
        if coming.isdisjoint(
            queries[one.asset].upstream
            if one.asset in queries
            else declarations()[LIVE_COUNTS].upstream
        )
    ]
    return [*runs.values(), *ready]


def build_in_turn(
    lake: Lakehouse, plan: Callable[[], list[Stale]], run: Callable[[list[Stale]], None]
) -> int:
    """Runs what the plan gives until none is left, and returns how many partitions were built.

    What fails is left, with all that needs it, and the first failure is raised at the end.
    """
    tries: Counter[tuple[str, PartitionValues]] = Counter()
    failed: set[tuple[str, PartitionValues]] = set()

    def attempt(together: list[Stale]) -> None:
        keys = [(one.asset, one.partition) for one in together]
        tries.update(keys)
        try:
            run(together)
        except Exception:
            failed.update(keys)
            raise

    def attempts() -> Iterator[Callable[[], None]]:
        while stale := plan():
            left = failed | {key for key, count in tries.items() if count >= MAX_TRIES}
            held = {one for one in stale if (one.asset, one.partition) in left}
            if not (runs := next_runs(lake, stale, held)):
                return
            yield from (partial(attempt, together) for together in runs)

    each_in_turn(attempts())
    return len(tries)


def lake_state(lake: Lakehouse, with_live: bool = False) -> str:
    """Returns a digest that changes whenever the plan may, and is quicker to get than that."""
    names = [name for name in declarations() if with_live or not is_live(name)]
    tables = [
        name for name in names if not declarations()[name].table.is_streaming or is_live(name)
    ]
    queries = user_queries(lake.home)
    return digest(
        [table_of(lake, name).iceberg.metadata_location for name in [*tables, *queries]],
        [*map(code_version, tables), *(query.code_version for query in queries.values())],
        options_state(lake),
    )


def derived_version(declared: Declaration, source: StoredTable, key: PartitionValues) -> Version:
    """Returns the version that a partition has if it is made from `source` now."""
    reloads = ""
    if source.table == CONTENT_HISTORY:
        reloads = str(ContentCheckpoint.model_validate_json(source.checkpoint(key) or "{}").reloads)
    options = declared.options_version(source.lake, key[0])
    return Version(
        code_version(declared.name), source.version(key), reloads=reloads, options=options
    )


def is_fresh(lake: Lakehouse, declared: Declaration, key: PartitionValues) -> bool:
    """Returns whether a partition was made from what its upstream table holds now."""
    assert declared.made_from
    due = derived_version(declared, lake.open(declared.made_from), key)
    return Version.of(lake.open(declared.table), key) == due


def live_counts_version(lake: Lakehouse) -> Version:
    upstream = declarations()[LIVE_COUNTS].upstream
    options = lists_version(lake, *events_checkpoint(lake).wikis)
    return Version(
        code_version(LIVE_COUNTS), live_inputs=_state_of(lake, upstream), options=options
    )


def query_version(lake: Lakehouse, query: UserQuery) -> Version:
    """Returns the version that a user's table has if it is built now."""
    live = [name for name in query.upstream if is_live(name)]
    others = [name for name in query.upstream if name not in live]
    return Version(query.code_version, _state_of(lake, others), _state_of(lake, live))


def is_live(asset: str) -> bool:
    return asset in declarations() and declarations()[asset].group == "live"


def table_of(lake: Lakehouse, asset: str) -> StoredTable:
    if asset in declarations():
        return lake.open(declarations()[asset].table)
    name = asset.partition(".")[2]
    return lake.open(stored_user_table(lake, name) or user_table(name))


def _stale_history(lake: Lakehouse, wiki: tuple[str, ...], checks_files: bool) -> Iterator[Stale]:
    history, staged = lake.open(HISTORY), lake.open(STAGED_HISTORY).checkpoints(wiki)
    yield from (Stale("history", key, "TSV files are staged") for key in sorted(staged))
    for key, due in due_snapshots(lake, *wiki).items():
        version = Version(code_version("history"), due.version)
        if key not in staged and (reason := _why(history, key, version, checks_files)):
            yield Stale("history", tuple(key), reason)


def _stale_content(lake: Lakehouse, wiki: tuple[str, ...], command: str) -> Iterator[Stale]:
    content, reasons = lake.open(CONTENT_HISTORY), dict[str, str]()
    stored = ContentCheckpoint.stored_in(content, *wiki)
    for name in stored:
        if Version.of(content, (name,)).code != code_version("content_history"):
            reasons[name] = "its code has changed"
    for (name, _), checkpoint in lake.open(XML_REVISIONS).checkpoints(wiki).items():
        if any(staged_in(checkpoint).values()):
            reasons[name] = "text is staged"
    for name, sources in sources_by_wiki(lake, *wiki).items():
        if sources.dumps() and stored.get(name, ContentCheckpoint()).is_behind(sources):
            reasons[name] = "its sources have changed"
    for name in wiki or wikis_with_options(lake):
        if request := api_request(lake, name, command):
            if request.is_crawl:
                reasons[name] = _CRAWL
            elif name in stored:
                reasons.setdefault(name, "its gaps are to be fetched")
    yield from (Stale("content_history", (name,), reasons[name]) for name in sorted(reasons))


def _stale_derived(
    lake: Lakehouse,
    declared: Declaration,
    wiki: tuple[str, ...],
    upstream: list[Stale],
    checks_files: bool,
) -> list[Stale]:
    assert declared.made_from
    source, stored = lake.open(declared.made_from), lake.open(declared.table)
    reasons = {
        one.partition: f"{one.asset} is stale"
        for one in upstream
        if declarations()[one.asset].table == source.table
    }
    found = []
    for key in sorted({*source.checkpoints(wiki), *reasons}):
        if declared.is_wanted(lake, key[0]):
            due = derived_version(declared, source, key)
            if reason := reasons.get(key) or _why(stored, key, due, checks_files):
                found.append(Stale(declared.name, key, reason, due=digest(due)))
    return found


def stale_unpartitioned(lake: Lakehouse, checks_files: bool = False) -> Iterator[Stale]:
    """Yields the live counts and the user's own tables, where they are stale."""
    due = {name: query_version(lake, query) for name, query in user_queries(lake.home).items()}
    if events_checkpoint(lake).wikis:
        due = {LIVE_COUNTS: live_counts_version(lake), **due}
    for asset, version in due.items():
        if reason := _why(stored := table_of(lake, asset), (), version, checks_files):
            built = Version.of(stored, ())
            only_live = version != built == version._replace(live_inputs=built.live_inputs)
            yield Stale(
                asset, (), reason, digest(version.code, version.inputs, version.options), only_live
            )


def _why(stored: StoredTable, key: PartitionValues, due: Version, checks_files: bool) -> str | None:
    if (version := Version.of(stored, key)) == due:
        return "a file is damaged" if checks_files and stored.damaged(key) else None
    if not stored.source_version(key):
        return "it is missing"
    if version.code != due.code:
        return "its code has changed"
    return f"its {'options' if version.options != due.options else 'inputs'} have changed"


def _state_of(lake: Lakehouse, assets: Iterable[str]) -> str:
    tables = (table_of(lake, asset) for asset in assets)
    return digest(
        [(t.iceberg.metadata.current_snapshot_id, sorted(t.checkpoints().items())) for t in tables]
    )


def _stage_of(one: Stale) -> int:
    return get_args(PartitionSet).index(declarations()[one.asset].partition_set)


def _needs(one: Stale, other: Stale) -> bool:
    is_same_set = len(one.partition) == len(other.partition)
    is_upstream = other.asset in declarations()[one.asset].upstream
    return is_upstream and (one.partition == other.partition or not is_same_set)
