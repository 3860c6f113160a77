"""What the lake holds."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple, dataclass
from typing import TextIO

from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.read_files import read_files_of, unfinished_wikis
from wikiedits_assets.inputs.wiki_options import refusals
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.notices import in_bytes, in_words
from wikiedits_assets.query.output import print_table
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.discovery import public_tables, stored_wikis
from wikiedits_assets.tables.edit_events.checkpoint import Gap
from wikiedits_assets.tables.edit_events.following import (
    events_checkpoint,
    followed,
    lags,
    problems,
)
from wikiedits_assets.tables.edit_hourly_live.coverage import missing_spans
from wikiedits_assets.tables.user_tables import stored_user_tables
from wikiedits_assets.times import month_of, start_of

MAX_WIKIS_LISTED = 12


@dataclass
class _Line:
    wiki: str
    snapshot: str
    table: str
    covers: str
    rows: str
    disk: str
    notes: str


def print_status(lake: Lakehouse, out: TextIO, wikis: Collection[str] | None = None) -> None:
    """Lists what the lake holds of the named wikis, or of all, summed up if there are many."""
    tables = list(map(lake.open, [*public_tables(), *stored_user_tables(lake).values()]))
    if wikis is None and len(known := stored_wikis(lake)) > MAX_WIKIS_LISTED:
        _print_summary(lake, out, tables, len(known))
    else:
        _print_lines(lake, out, tables, wikis)
    for wiki, refusal in refusals(lake).items():
        if wikis is None or wiki in wikis:
            print(f"\n{wiki}: its last source was refused. {refusal.reason}", file=out)
    for wiki in unfinished_wikis(lake) if wikis is None else wikis:
        if note := read_files_of(lake, wiki).waiting_note():
            print(f"\n{note}", file=out)


def print_sources(lake: Lakehouse, out: TextIO, wiki: str) -> None:
    """Lists a wiki's sources in their order, and says when its API was last read in full."""
    sources, checkpoint = sources_of(lake, wiki), content_checkpoint(lake, wiki)
    rows = [
        (
            str(s.number),
            s.kind,
            s.snapshot,
            _made(s),
            f"{s.loaded:%F %R}",
            _holds(s, sources),
            str(s),
        )
        for s in sources.kept()
    ]
    if rows:
        print(file=out)
        names = ["source", "kind", "snapshot", "made", "loaded", "holds", "name"]
        print_table(out, names, rows, [name == "source" for name in names])
    if checkpoint and (crawl := checkpoint.crawl):
        state = "began" if crawl.read_until else "is unfinished. It began"
        print(f"\nThe last pass over all of {wiki} {state} on {crawl.begun:%F %R} UTC.", file=out)


def _made(source: Source) -> str:
    return " to ".join(
        dict.fromkeys(f"{time:%F}" for time in (source.made.first, source.made.last))
    )


def _holds(source: Source, sources: Sources) -> str:
    notes = {
        "whole": source.scope == "complete",
        "part": source.scope == "partial",
        "current revisions": source.is_current_only,
        "no text": source.kind == "xml" and not source.has_text,
        "read by an older version": source.is_outdated,
        "replaced": source.lineage != sources.lineage,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def _print_lines(
    lake: Lakehouse, out: TextIO, tables: list[StoredTable], wikis: Collection[str] | None
) -> None:
    scopes = [()] if wikis is None else [(wiki,) for wiki in wikis]
    lines = [line for stored in tables for scope in scopes for line in _lines(stored, scope)]
    lines += [line for line in _stream_lines(lake) if wikis is None or line.wiki in wikis]
    lines.sort(key=lambda line: (not line.wiki, line.wiki, not line.snapshot, line.snapshot))
    if not lines:
        empty = f"The lake in {lake.home} is empty. Try wikiedits demo, build or load."
        has_begun = stored_wikis(lake) or unfinished_wikis(lake)
        print("No table has rows yet." if has_begun else empty, file=out)
        return
    names = list(_Line.__dataclass_fields__)
    print_table(out, names, map(astuple, lines), [name in ("rows", "disk") for name in names])


def _print_summary(lake: Lakehouse, out: TextIO, tables: list[StoredTable], wikis: int) -> None:
    rows = [
        (
            _short_name(stored),
            f"{len({key[:1] for key in stored.partitions()}):,}"
            if stored.table.wiki_column
            else "",
            f"{len(stored.partitions()):,}" if stored.table.has_snapshots else "",
            f"{stored.row_count():,}",
            in_bytes(sum(file.file_size_in_bytes for file in stored.files())),
        )
        for stored in tables
        if stored.files()
    ]
    print_table(out, ["table", "wikis", "snapshots", "rows", "disk"], rows, [False] + [True] * 4)
    live = followed(lake.settings)
    for line in _stream_lines(lake):
        if line.wiki in live and line.notes:
            print(f"{line.wiki}: {line.notes}", file=out)
    print(f"\nThe lake has {wikis:,} wikis. For one of them: wikiedits status WIKI", file=out)


def _short_name(stored: StoredTable) -> str:
    return re.sub(r"^wmf\w*\.(?:mediawiki_)?(\w+?)(?:_v1)?$", r"\1", stored.table.name)


def _lines(stored: StoredTable, scope: PartitionValues) -> list[_Line]:
    if scope and not stored.table.wiki_column:
        return []
    files = defaultdict(list)
    for file in stored.files(scope):
        files[stored.partition_of(file)].append(file)
    descriptions = _describe_snapshots(stored, scope) if stored.table.has_snapshots else {}
    lines = []
    for partition in files.keys() | descriptions.keys():
        covers, notes = descriptions.get(partition, ("", ""))
        lines.append(
            _Line(
                wiki="".join(partition[:1]),
                snapshot="".join(partition[1:]),
                table=_short_name(stored),
                covers=covers,
                rows=f"{stored.row_count(partition):,}",
                disk=in_bytes(sum(file.file_size_in_bytes for file in files[partition])),
                notes=notes,
            )
        )
    return lines


def _stream_lines(lake: Lakehouse) -> list[_Line]:
    checkpoint = events_checkpoint(lake)
    lag, missing = lags(lake.settings, checkpoint), missing_spans(lake)
    lines, causes = [], problems(lake.settings, checkpoint)
    for wiki, progress in checkpoint.wikis.items():
        notes = [f"lag {in_words(behind)}"] if (behind := lag.get(wiki)) is not None else []
        notes += [f"lacks {gap}" for gap in missing[wiki]]
        notes += [causes[wiki]] if wiki in causes else []
        covers = str(Gap(since=progress.since, until=progress.watermark))
        lines.append(_Line(wiki, "", "edit_events", covers, "", "", ", ".join(notes)))
    never_read = causes.keys() - checkpoint.wikis.keys()
    return lines + [_Line(w, "", "edit_events", "", "", "", causes[w]) for w in never_read]


def _describe_snapshots(
    stored: StoredTable, scope: PartitionValues
) -> dict[PartitionValues, tuple[str, str]]:
    latest = latest_partitions(stored, *scope)
    descriptions: dict[PartitionValues, tuple[str, str]] = {}
    for partition, coverage in Coverage.stored_in(stored, *scope).items():
        first, last, until = coverage.first_edit, coverage.last_edit, coverage.complete_until
        is_unfinished = last and until and last >= start_of(month_of(until))
        notes = {
            "latest": partition in latest,
            "part": not coverage.is_whole,
            "with the API" if coverage.has_tags else "from XML": coverage.source == "xml",
            f"{last and month_of(last)} unfinished": is_unfinished,
        }
        descriptions[partition] = (
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d}" if first and last else "no dated edits",
            ", ".join(note for note, applies in notes.items() if applies),
        )
    return descriptions
