"""The table of staged XML, and the dumps that make up each of its partitions.

A dump's text stays only until content_history has it. Its other columns stay to rebuild history.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from uuid import uuid4

import pyarrow as pa
from pydantic import TypeAdapter

from wikiedits_assets.inputs.manifest import DumpFile, StagedDump
from wikiedits_assets.inputs.xml_staging import ParsedDump
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import with_columns, write_rows
from wikiedits_assets.lakehouse.schema import STRING, Column, Table
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import Storage, name_of
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS

XML_REVISIONS = Table(
    name="wikiedits.xml_revisions",
    description="A snapshot's XML, parsed once for history and the content tables.",
    wiki_column="wiki_db",
    has_snapshots=True,
    large_column="revision_content_slots",
    varied=("revision_comment", "revision_sha1"),
    columns=(
        *(Column(field.name, field.type, "As the dump gives it.") for field in REVISIONS),
        # A dump's snapshot may be known only once it is read, so the files lack these two.
        Column("wiki_db", STRING, "The wiki's name in this lake."),
        Column("snapshot", STRING, "The month of the dump, as YYYY-MM."),
    ),
)

_DUMPS = TypeAdapter(list[StagedDump])


def dumps_in(checkpoint: str | None) -> list[StagedDump]:
    """A partition's dumps, oldest first."""
    return _DUMPS.validate_json(checkpoint or "[]")


def staged_dumps(lake: Lakehouse, partition: Partition) -> list[StagedDump]:
    return dumps_in(lake.open(XML_REVISIONS).checkpoint(partition))


def staged_by_partition(lake: Lakehouse, *wiki: str) -> dict[Partition, list[StagedDump]]:
    checkpoints = lake.open(XML_REVISIONS).checkpoints(wiki)
    return {Partition(*key): dumps_in(checkpoints[key]) for key in sorted(checkpoints)}


def staged_dumps_of_wiki(lake: Lakehouse, wiki: str) -> list[StagedDump]:
    """In the order in which they were loaded."""
    dumps = [dump for listed in staged_by_partition(lake, wiki).values() for dump in listed]
    return sorted(dumps, key=lambda dump: dump.accepted)


def staged_files(lake: Lakehouse, wiki: str) -> list[DumpFile]:
    return [file for dump in staged_dumps_of_wiki(lake, wiki) for file in dump.files]


def staged_paths(lake: Lakehouse, wiki: str, dumps: Iterable[StagedDump]) -> list[str]:
    """The dumps' files, each dump's in its own order."""
    return paths_of(dumps, lake.open(XML_REVISIONS).paths((wiki,)))


def paths_of(dumps: Iterable[StagedDump], among: Iterable[str]) -> list[str]:
    among = sorted(among, key=name_of)
    return [path for dump in dumps for path in among if name_of(path).startswith(dump.prefix)]


def list_dumps(draft: Draft, dumps: list[StagedDump]) -> None:
    """Makes these the partition's dumps. The files of any others go."""
    draft.checkpoint = _DUMPS.dump_json(dumps, exclude_none=True).decode() if dumps else None
    for path in {*draft.paths} - {*paths_of(dumps, draft.paths)}:
        draft.remove(path)


def draft_with(lake: Lakehouse, sql: AnySession, partition: Partition, new: ParsedDump) -> Draft:
    """Adds a dump to the partition, in place of older ones that it makes needless."""
    draft, dump = Draft(lake.open(XML_REVISIONS), partition), new.dump
    draft.added = list(new.paths)
    others = [d for d in dumps_in(draft.checkpoint) if d.fingerprint != dump.fingerprint]
    older = list(takewhile(lambda other: other.made.first <= dump.made.last, others))
    kept = [other for other in older if not _supersedes(sql, draft, dump, other)]
    list_dumps(draft, [*kept, dump, *others[len(older) :]])
    return draft


def _supersedes(sql: AnySession, draft: Draft, new: StagedDump, old: StagedDump) -> bool:
    is_poorer = new.is_current_only > old.is_current_only or new.has_text < old.has_text
    if is_poorer or (old.holds_text and new.scope != "complete"):
        return False
    if new.scope == "complete":
        return True
    if old.scope == "complete":
        return False  # It is what shows the snapshot to be whole.
    newer, older = (sql.read_parquet(REVISIONS, paths_of([d], draft.paths)) for d in (new, old))
    query = "SELECT count(*) FROM $older ANTI JOIN $newer USING (revision_id)"
    return not sql.value(query, older=older, newer=newer)


def draft_without_text(lake: Lakehouse, partition: Partition, merged: set[str]) -> Draft:
    """Keeps only the narrow columns of the dumps with these prefixes."""
    draft = Draft(lake.open(XML_REVISIONS), partition)
    dumps = dumps_in(draft.checkpoint)
    for number, dump in enumerate(dumps):
        if dump.prefix in merged and dump.holds_text:
            paths = paths_of([dump], draft.paths)
            draft.added += write_without_text(lake, paths, dump.prefix)
            draft.removed.update(paths)
            dumps[number] = dump.model_copy(update={"holds_text": False})
    list_dumps(draft, dumps)
    return draft


def write_without_text(lake: Lakehouse, paths: Iterable[str], prefix: str) -> list[str]:
    stem = f"{lake.new_folder()}/{prefix}-{uuid4().hex[:8]}"
    layout = replace(XML_REVISIONS, large_column=None)
    return write_rows(_narrow_rows(lake.storage, paths), lake.storage, stem, layout)


def _narrow_rows(storage: Storage, paths: Iterable[str]) -> Iterator[pa.Table]:
    names = [name for name in REVISIONS.names if name != XML_REVISIONS.large_column]
    names.remove(flag := "revision_has_text")
    for path in paths:
        with storage.parquet(path) as file:
            for number in range(file.num_row_groups):
                rows = file.read_row_group(number, names)
                yield with_columns(rows.append_column(flag, pa.repeat(False, len(rows))), REVISIONS)
