"""What the lake holds."""

from collections import defaultdict
from dataclasses import astuple, dataclass
from typing import TextIO

from wikiedits_assets.lakehouse.lake import Lakehouse, PartitionValues, StoredTable
from wikiedits_assets.mediawiki.snapshots import Coverage, latest_partitions
from wikiedits_assets.notices import in_bytes, in_words
from wikiedits_assets.query.output import print_table
from wikiedits_assets.query.views import TABLES
from wikiedits_assets.tables.edit_events.checkpoint import Gap
from wikiedits_assets.tables.edit_events.following import events_checkpoint, lags
from wikiedits_assets.tables.edit_hourly_live.coverage import missing_spans
from wikiedits_assets.times import month_of, start_of


@dataclass
class _Line:
    wiki: str
    snapshot: str
    table: str
    covers: str
    rows: str
    disk: str
    notes: str


def print_status(lake: Lakehouse, out: TextIO, wikis: set[str] | None = None) -> None:
    lines = [line for table in TABLES for line in _lines(lake.open(table))]
    lines += _stream_lines(lake)
    lines = [line for line in lines if wikis is None or line.wiki in wikis]
    lines.sort(key=lambda line: (not line.wiki, line.wiki, not line.snapshot, line.snapshot))
    if not lines:
        print(f"The lake in {lake.home} is empty. Try wikiedits demo, build or load.", file=out)
        return
    names = list(_Line.__dataclass_fields__)
    print_table(out, names, map(astuple, lines), [name in ("rows", "disk") for name in names])


def _lines(stored: StoredTable) -> list[_Line]:
    files = defaultdict(list)
    for file in stored.files():
        files[stored.partition_of(file)].append(file)
    descriptions = _describe_snapshots(stored) if stored.table.has_snapshots else {}
    short_name = stored.table.name.partition(".")[2].removeprefix("mediawiki_").removesuffix("_v1")
    lines = []
    for partition in files.keys() | descriptions.keys():
        covers, notes = descriptions.get(partition, ("", ""))
        lines.append(
            _Line(
                wiki="".join(partition[:1]),
                snapshot="".join(partition[1:]),
                table=short_name,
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
    lines = []
    for wiki, progress in checkpoint.wikis.items():
        notes = [f"lag {in_words(behind)}"] if (behind := lag.get(wiki)) is not None else []
        notes += [f"lacks {gap}" for gap in missing[wiki]]
        notes += [checkpoint.problems[wiki]] if wiki in checkpoint.problems else []
        covers = str(Gap(since=progress.since, until=progress.watermark))
        lines.append(_Line(wiki, "", "edit_events", covers, "", "", ", ".join(notes)))
    never_read = checkpoint.problems.keys() - checkpoint.wikis.keys()
    return lines + [
        _Line(w, "", "edit_events", "", "", "", checkpoint.problems[w]) for w in never_read
    ]


def _describe_snapshots(stored: StoredTable) -> dict[PartitionValues, tuple[str, str]]:
    latest = latest_partitions(stored)
    descriptions: dict[PartitionValues, tuple[str, str]] = {}
    for partition, coverage in Coverage.stored_in(stored).items():
        first, last, until = coverage.first_edit, coverage.last_edit, coverage.complete_until
        is_unfinished = last and until and last >= start_of(month_of(until))
        notes = {
            "latest": partition in latest,
            "part": not coverage.is_whole,
            "from XML": coverage.source == "xml",
            f"{last and month_of(last)} unfinished": is_unfinished,
        }
        descriptions[partition] = (
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d}" if first and last else "no dated edits",
            ", ".join(note for note, applies in notes.items() if applies),
        )
    return descriptions
