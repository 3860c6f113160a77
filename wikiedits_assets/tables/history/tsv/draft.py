"""Reads Wikimedia's TSV dumps into staged files, and works out what they cover."""

from collections.abc import Iterable
from datetime import datetime
from typing import cast
from uuid import uuid4

from wikiedits_assets.inputs.manifest import DumpFile, InputManifest, TsvFile
from wikiedits_assets.inputs.sources.source import READER_VERSIONS, Source
from wikiedits_assets.inputs.staged.read_files import ReadFiles
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.summary import QUIET_SPELL, edit_span, sudden_end
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv import spans
from wikiedits_assets.tables.history.tsv.reading import HistoryReader
from wikiedits_assets.tables.history.tsv.staged import (
    STAGED_HISTORY,
    due_checkpoints,
    held_paths,
    paths_from,
    prefix_of,
)
from wikiedits_assets.times import end_of, start_of, utc_now


def stage_files(
    lake: Lakehouse,
    sql: AnySession,
    read_files: ReadFiles,
    partition: Partition,
    manifest: InputManifest,
) -> tuple[Draft, HistoryCheckpoint, list[AnyPath]]:
    """Reads the files that are new into a draft of staged_history.

    Also returns the checkpoint that history is then due, and the files of all its rows.
    """
    draft = Draft(lake.open(STAGED_HISTORY), partition)
    before = due_checkpoints(lake, partition.wiki).get(partition)
    stored = before.files if before else ()
    replaces_all = bool(manifest.build or manifest.scope == "complete")
    build = manifest.build or (before.build if before and not replaces_all else None)
    from_month = build.from_month if build else None
    same_months = before is not None and from_month == (before.build and before.build.from_month)
    # A file is read again, if it is still there, in a rebuild or once it is given to a new reader.
    given = {file.sha256 for file in manifest.tsv}
    due = {
        f.sha256 for f in stored if manifest.is_rebuild or f.reader_version < READER_VERSIONS["tsv"]
    } & given
    gone = {file.sha256 for file in manifest.tsv if file.sha256 in due and file.problem()}
    reusable = {f.sha256: f for f in stored if same_months and f.sha256 not in due - gone}

    files = spans.combined(() if replaces_all or manifest.is_all else stored, manifest.tsv)
    counts = {
        p: f.record_count for p, f in (lake.open(HISTORY).planned(partition) | draft.before).items()
    }

    def are_whole(inputs: list[TsvFile], paths: list[DataPath]) -> bool:
        rows = sum(counts[path] for path in paths if not path.deletes)
        return rows == sum((file.rows or 0) - file.rows_skipped for file in inputs)

    known = [reusable[file.sha256] for file in files if file.sha256 in reusable]
    if not are_whole(known, kept := held_paths(lake, partition, known)):
        known = [file for file in known if are_whole([file], paths_from(file, kept))]
        kept = [path for file in known for path in paths_from(file, kept)]
    read = {file.sha256: file for file in known}
    draft.removed = draft.before.keys() - kept
    reader = HistoryReader(read_files, partition, from_month)
    unread = [file for file in files if file.sha256 not in read]
    for file, found in zip(unread, sql.map(reader.read, unread), strict=True):
        read[file.sha256] = cast(TsvFile, found.file)
        prefix = f"{prefix_of(file)}-{uuid4().hex[:16]}"
        draft.added += read_files.links(reader.key(file), found, prefix)
    files = [
        read[file.sha256].model_copy(update={"path": file.path, "named_span": file.named_span})
        for file in files
    ]

    history = sql.read_parquet(HISTORY.schema, [*kept, *draft.added])
    first_edit, last_edit, oldest_page = edit_span(sql, history, partition.snapshot)
    stays_complete = before and before.scope == "complete" and not manifest.is_all
    scope = manifest.scope or ("complete" if stays_complete else None)
    until = spans.complete_until(files, partition.snapshot)
    # The dump site's lengths show a cut, so there only a closed wiki falls silent.
    may_be_cut = not build and scope != "complete"
    end = None
    if may_be_cut and until and last_edit and until - last_edit > QUIET_SPELL:
        end = sudden_end(sql, history, until)
    if end:
        notices.warning(
            f"The events of {partition} end on {end:%Y-%m-%d}, though the wiki was busy until "
            "then. So it counts as a part, which ends there. If the wiki was closed, pass "
            "--complete."
        )
        is_whole = False
    elif build and not manifest.is_all:
        is_whole = not from_month and (oldest_page is None or oldest_page >= files[0].span.first)
    else:
        is_whole = scope == "complete" or spans.look_whole(files, partition.snapshot, oldest_page)
    checkpoint = HistoryCheckpoint(
        source="tsv",
        has_groups=True,
        has_tags=True,
        has_log_events=True,
        has_deleted_pages=True,
        is_whole=is_whole and scope != "partial",
        first_edit=first_edit,
        last_edit=last_edit,
        complete_until=end or until,
        origin=files[-1].origin,
        input_rows=sum((file.rows or 0) - file.rows_skipped for file in files),
        files=tuple(files),
        scope=scope,
        build=build,
    )
    return draft, checkpoint, [*kept, *draft.added]


def tsv_source(snapshot: str, files: Iterable[DumpFile], held: HistoryCheckpoint) -> Source:
    """Returns the source for files that have joined a snapshot, and are as new as that."""
    first = max(start_of(snapshot), held.complete_until or datetime.min)
    return Source(
        kind="tsv",
        files=tuple(DumpFile(path=f.path, sha256=f.sha256, origin=f.origin) for f in files),
        snapshot=snapshot,
        stated=Span(first=first, last=end_of(snapshot)),
        last_event=held.last_edit,
        loaded=utc_now(),
    )
