"""`editors`: lists some of a wiki's editors as bots or as people."""

import re
from collections.abc import Sequence

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.wiki_options import ListedEditors, changing_options, wiki_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.editors import LATEST_NAME
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.coverage import latest_partitions
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed
from wikiedits_assets.tables.history.table import HISTORY

_NOT_IN_A_NAME = re.compile(r"[#<\[\]|{}\x00-\x1f\ud800-\udfff]")


def listed_editors(lake: Lakehouse, wiki: str) -> ListedEditors:
    """Returns a wiki's list, and refuses a wiki that the lake neither has nor follows."""
    if checked_wiki(wiki) not in {*followed(lake.settings), *events_checkpoint(lake).wikis}:
        refuse_unknown_wiki(lake, wiki)
    return wiki_options(lake, wiki).editors


def change_list(
    pipeline: Pipeline,
    wiki: str,
    bots: Sequence[str],
    people: Sequence[str],
    forget: Sequence[str],
) -> ListedEditors:
    """Changes a wiki's list, which makes its counts stale, and returns it."""
    listed = listed_editors(pipeline.lake, wiki)
    new_bots, new_people, leaving = (set(map(checked_name, n)) for n in (bots, people, forget))
    if twice := new_bots & new_people | (new_bots | new_people) & leaving:
        raise UserError(f"{min(twice)!r} is given twice, in ways that contradict each other.")
    if unlisted := leaving - listed.keys():
        raise UserError(f"{wiki} does not list {min(unlisted)!r}, so it cannot be forgotten.")
    _warn_of_strangers(pipeline, wiki, new_bots | new_people)
    pipeline.claim(wiki)
    with changing_options(pipeline.lake, wiki) as options:
        listed = {name: kind for name, kind in options.editors.items() if name not in leaving}
        for name in new_bots | new_people:
            listed[name] = "bot" if name in new_bots else "person"
        options.editors = dict(sorted(listed.items()))
    return options.editors


def checked_name(given: str) -> str:
    """Returns a name as the tables spell it. One copied from an address has underscores."""
    name = re.sub("[_ ]+", " ", given).strip(" ")
    if not name or _NOT_IN_A_NAME.search(name):
        raise UserError(f"{given!r} cannot be an editor's name. Give one name, as in Talbot.")
    return name


def _warn_of_strangers(pipeline: Pipeline, wiki: str, names: set[str]) -> None:
    """Warns of each name that history lacks, which may be misspelt or only have yet to edit."""
    sql, history = pipeline.duckdb, pipeline.lake.open(HISTORY)
    if not (names and (partitions := latest_partitions(history, wiki))):
        return
    alike = sql.rows(
        f"""WITH editors AS (SELECT replace({LATEST_NAME}, '_', ' ') AS name FROM $history)
        SELECT given, list(DISTINCT name ORDER BY name) FROM $names JOIN editors
            ON lower(regexp_replace(given, '.*[>:]', '')) = lower(regexp_replace(name, '.*>', ''))
        GROUP BY given""",
        history=sql.read_parquet(HISTORY.schema, history.paths_of(partitions)),
        names=sql.from_arrow(pa.table({"given": sorted(names)})),
    )
    found: dict[str, list[str]] = dict(alike)
    for name in sorted(names):
        if name not in (near := found.get(name, [])):
            hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
            notices.warning(f"{name!r} is listed, but is not in the history of {wiki}.{hint}")
