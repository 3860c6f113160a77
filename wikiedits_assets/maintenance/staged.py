"""Clears staged XML of what is not needed, or must not be kept."""

from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from resources.storage import DONE, name_of
from wikiedits_assets.content.admission import ContentRecord
from wikiedits_assets.content.table import CONTENT_HISTORY, SLOTS_COLUMN
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.dumps.accepted import staged_dumps_of_wiki, staged_wikis
from wikiedits_assets.dumps.records import StagedDump
from wikiedits_assets.dumps.xml_reader import REVISIONS
from wikiedits_assets.dumps.xml_staging import SCRUBBED, staged_folder, staging_lock
from wikiedits_assets.maintenance.chores import Chores, Done
from wikiedits_assets.maintenance.hidden import name_hidden

_FLAGS = {
    "drops_text": ([SLOTS_COLUMN], "revision_has_text"),
    "hides_text": (["revision_sha1"], "revision_content_is_visible"),
    "hides_comment": (["revision_comment"], "revision_comment_is_visible"),
    "hides_user": (["user_id", "user_text", "user_is_anonymous"], "user_is_visible"),
}
"""For each reason to scrub a row: the columns to empty, and the one to make false."""


def scrub_staged(chores: Chores) -> Done:
    """History can still be rebuilt from the narrow columns. Text stays only to repair content."""
    lake, files, freed = chores.lake, 0, 0
    for wiki in staged_wikis(lake):
        record = ContentRecord.stored_in(lake.open(CONTENT_HISTORY)).get(wiki)
        for dump in staged_dumps_of_wiki(lake, wiki):
            if record and dump.accepted in record.considered and chores.is_idle:
                is_last = dump.fingerprint == record.merged[-1]
                name_hidden(lake, chores.sql, wiki, record.as_of if is_last else None)
                sizes = _scrub_dump(chores, dump, keeps_text=is_last)
                files, freed = files + len(sizes), freed + sum(sizes)
    return Done("staged files cleared of old or hidden text", files, freed)


def _scrub_dump(chores: Chores, dump: StagedDump, keeps_text: bool) -> list[int]:
    lake, sql, freed = chores.lake, chores.sql, []
    for file in dump.files:
        folder = staged_folder(lake.storage, file.sha256)
        with staging_lock(lake):
            found = {
                p: i for p, i in lake.storage.files_in(folder).items() if p.endswith(".parquet")
            }
            sql.files("staged", REVISIONS, paths := list(found), addressed=True)
            sql.keep("scrubs", sql_beside(__file__, "scrubs.sql"), keeps_text=keeps_text)
            for (number,) in sql.rows(
                f"SELECT DISTINCT _file FROM scrubs WHERE {' OR '.join(_FLAGS)}"
            ):
                flags = sql.arrow("FROM scrubs WHERE _file = $file ORDER BY _pos", file=number)
                freed.append(found[paths[number]].size - _rewrite(chores, paths[number], flags))
    return freed


def _rewrite(chores: Chores, path: str, flags: pa.Table) -> int:
    """Rows keep their places. Returns the new size."""
    storage = chores.lake.storage
    with storage.parquet(path) as file:
        rows = dict(zip(REVISIONS.names, file.read().cast(REVISIONS).columns, strict=True))
    for reason, (emptied, made_false) in _FLAGS.items():
        kept = pc.if_else(flags[reason], None, flags["_pos"])
        rows |= {name: rows[name].take(kept) for name in emptied}
        rows[made_false] = pc.and_(rows[made_false], pc.invert(flags[reason]))
    new = chores.lake.scratch / f"{uuid4().hex}.parquet"
    pq.write_table(pa.table(rows, schema=REVISIONS), new, compression="zstd")
    size = new.stat().st_size
    chores.unless_dry(lambda: storage.create(f"{path.rpartition('/')[0]}/{SCRUBBED}").close())
    chores.unless_dry(lambda: storage.move(str(new), path))
    new.unlink(missing_ok=True)
    return size


def delete_unlisted(chores: Chores) -> Done:
    """Staged files of dumps that were replaced or refused, and what killed Spark runs left."""
    lake, storage = chores.lake, chores.lake.storage
    dumps = [dump for wiki in staged_wikis(lake) for dump in staged_dumps_of_wiki(lake, wiki)]
    listed = {"facts", *(file.sha256 for dump in dumps for file in dump.files)}
    root, sizes = staged_folder(storage), dict[str, int]()
    with staging_lock(lake):
        found = storage.files_in(root) | storage.files_in(f"{storage.warehouse}/staging")
        # Each folder's `done` goes first, so that a killed run leaves none that looks whole.
        for path in sorted(found, key=lambda path: name_of(path) != DONE):
            if chores.is_idle and path.removeprefix(f"{root}/").partition("/")[0] not in listed:
                sizes[path] = found[path].size
        return chores.delete("staged files that no dump needs", sizes)
