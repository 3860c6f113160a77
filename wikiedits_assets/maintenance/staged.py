"""Clears staged XML of what is not needed, or must not be kept."""

from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikiedits_assets.inputs.accepted import staged_dumps_of_wiki, staged_wikis
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_staging import SCRUBBED, staged_folder, staging_lock
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import DONE, name_of
from wikiedits_assets.maintenance.context import Done, MaintenanceContext
from wikiedits_assets.maintenance.hidden import name_hidden
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.tables.content_history.merge_policy import ContentCheckpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

_FLAGS = {
    "drops_text": ([SLOTS_COLUMN], "revision_has_text"),
    "hides_text": (["revision_sha1"], "revision_content_is_visible"),
    "hides_comment": (["revision_comment"], "revision_comment_is_visible"),
    "hides_user": (["user_id", "user_text", "user_is_anonymous"], "user_is_visible"),
}
"""For each reason to scrub a row: the columns to empty, and the one to make false."""


def scrub_staged(context: MaintenanceContext) -> Done:
    """History can still be rebuilt from the narrow columns. Text stays only to repair content."""
    lake, files, freed = context.lake, 0, 0
    for wiki in staged_wikis(lake):
        checkpoint = ContentCheckpoint.stored_in(lake.open(CONTENT_HISTORY)).get(wiki)
        for dump in staged_dumps_of_wiki(lake, wiki):
            if checkpoint and dump.accepted in checkpoint.considered and context.is_idle:
                is_last = dump.fingerprint == checkpoint.merged[-1]
                name_hidden(lake, context.sql, wiki, checkpoint.as_of if is_last else None)
                sizes = _scrub_dump(context, dump, keeps_text=is_last)
                files, freed = files + len(sizes), freed + sum(sizes)
    return Done("staged files cleared of old or hidden text", files, freed)


def _scrub_dump(context: MaintenanceContext, dump: StagedDump, keeps_text: bool) -> list[int]:
    lake, sql, freed = context.lake, context.sql, []
    for file in dump.files:
        folder = staged_folder(lake.storage, file.sha256)
        with staging_lock(lake):
            found = {
                p: i for p, i in lake.storage.files_in(folder).items() if p.endswith(".parquet")
            }
            sql.register_parquet("staged", REVISIONS, paths := list(found), addressed=True)
            sql.materialize_as("scrubs", sql_beside(__file__, "scrubs.sql"), keeps_text=keeps_text)
            for (number,) in sql.rows(
                f"SELECT DISTINCT _file FROM scrubs WHERE {' OR '.join(_FLAGS)}"
            ):
                flags = sql.arrow("FROM scrubs WHERE _file = $file ORDER BY _pos", file=number)
                freed.append(found[paths[number]].size - _rewrite(context, paths[number], flags))
    return freed


def _rewrite(context: MaintenanceContext, path: str, flags: pa.Table) -> int:
    """Rows keep their places. Returns the new size."""
    storage = context.lake.storage
    with storage.parquet(path) as file:
        rows = dict(zip(REVISIONS.names, file.read().cast(REVISIONS).columns, strict=True))
    for reason, (emptied, made_false) in _FLAGS.items():
        kept = pc.if_else(flags[reason], None, flags["_pos"])
        rows |= {name: rows[name].take(kept) for name in emptied}
        rows[made_false] = pc.and_(rows[made_false], pc.invert(flags[reason]))
    new = context.lake.scratch / f"{uuid4().hex}.parquet"
    pq.write_table(pa.table(rows, schema=REVISIONS), new, compression="zstd")
    size = new.stat().st_size
    context.unless_dry(lambda: storage.create(f"{path.rpartition('/')[0]}/{SCRUBBED}").close())
    context.unless_dry(lambda: storage.move(str(new), path))
    new.unlink(missing_ok=True)
    return size


def delete_unlisted(context: MaintenanceContext) -> Done:
    """Staged files of dumps that were replaced or refused, and what killed Spark runs left."""
    lake, storage = context.lake, context.lake.storage
    dumps = [dump for wiki in staged_wikis(lake) for dump in staged_dumps_of_wiki(lake, wiki)]
    listed = {"facts", *(file.sha256 for dump in dumps for file in dump.files)}
    root, sizes = staged_folder(storage), dict[str, int]()
    with staging_lock(lake):
        found = storage.files_in(root) | storage.files_in(f"{storage.warehouse}/staging")
        # Each folder's `done` goes first, so that a killed run leaves none that looks whole.
        for path in sorted(found, key=lambda path: name_of(path) != DONE):
            if context.is_idle and path.removeprefix(f"{root}/").partition("/")[0] not in listed:
                sizes[path] = found[path].size
        return context.delete("staged files that no dump needs", sizes)
