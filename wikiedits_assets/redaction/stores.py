"""Where redaction happens: to rows as they enter the lake, and to every table that holds them."""

from collections.abc import Collection, Sequence
from functools import partial

from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath
from wikiedits_assets.redaction.ledger import gather_hidden, hidden_by_events, with_earlier_titles
from wikiedits_assets.redaction.redact import redact, showing_hidden
from wikiedits_assets.redaction.table import REDACTIONS
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def redact_draft(
    sql: Session, name: str, draft: Draft, hidden: Relation, paths: list[str] | None = None
) -> int:
    """Takes what is hidden out of a draft of the named table, or of some of its files."""
    where = declarations()[name].redactable
    return (
        redact(sql, draft, where, draft.partition[0], hidden, paths) if where and draft.added else 0
    )


def redact_events(lake: Lakehouse, sql: Session, draft: Draft) -> None:
    """For a draft that adds events. Those that hide something reach the stored events too."""
    if not (new := list(draft.added)):
        return
    where, known = declarations()["edit_events"].redactable, lake.open(REDACTIONS).partitions()
    shows_all = "text_is_visible AND comment_is_visible AND user_is_visible"
    query = f"SELECT wiki_db, bool_or(NOT ({shows_all})) FROM $new GROUP BY wiki_db"
    wikis = dict(sql.rows(query, new=(rows := sql.read_parquet(EDIT_EVENTS.schema, new))))
    hidden = {
        wiki: hidden_by_events(
            lake, sql, wiki, sql.relation(f"FROM $rows WHERE wiki_db = {literal(wiki)}", rows=rows)
        )
        for wiki, hides in wikis.items()
        if hides or (wiki,) in known
    }
    assert where
    for wiki in hidden:
        redact(sql, draft, where, wiki, hidden[wiki], draft.paths if wikis[wiki] else draft.added)


def redact_wiki(
    lake: Lakehouse, sql: Session, wiki: str, is_dry_run: bool = False, only: Collection[str] = ()
) -> int:
    """In every table that says where it holds such things. Returns how many rows showed some."""
    hidden, rows = gather_hidden(lake, sql, wiki, saves=not is_dry_run), 0
    if not sql.value("SELECT count(*) FROM $hidden", hidden=hidden):
        return 0
    if lake.open(LOG).paths((wiki,)) and not is_dry_run:
        hidden = with_earlier_titles(lake, sql, wiki, hidden)
    for declared in declarations().values():
        if not (where := declared.redactable) or (only and declared.name not in only):
            continue
        stored = lake.open(declared.table)
        for partition in stored.partitions((wiki,)) if declared.table.wiki_column else [()]:
            # A merge asks for some tables, and may be what repairs them.
            paths = stored.intact_paths(partition) if only else stored.paths(partition)
            found = showing_hidden(sql, declared.table, where, wiki, paths, hidden)
            counts = sql.rows("SELECT _file, count(*) FROM $found GROUP BY _file", found=found)
            rows += sum(count for _, count in counts)
            files = [paths[number] for number, _ in counts if not is_dry_run]
            # A streaming table's draft would lose to the next commit, if it took longer.
            for some in [files] if partition else [[file] for file in files]:
                prepare = partial(_draft, lake, sql, declared, partition, wiki, hidden, some)
                write_audit_publish(prepare, lambda _: ())
    return rows


def _draft(
    lake: Lakehouse,
    sql: Session,
    declared: Declaration,
    partition: PartitionValues,
    wiki: str,
    hidden: Relation,
    files: list[DataPath],
) -> Draft | None:
    if not (files and declared.redactable):
        return None
    draft = Draft(lake.open(declared.table), partition)
    # Where a writer has replaced the files since, their rows may be in any.
    is_narrowed = not partition and set(files) <= set(draft.paths)
    paths: Sequence[AnyPath] = draft.stored.intact_paths(partition) if partition else draft.paths
    paths = [path for path in paths if path in files or not is_narrowed]
    redact(sql, draft, declared.redactable, wiki, hidden, paths)
    if declared.table == EDIT_EVENTS and draft.checkpoint:  # So that live counts are made anew.
        draft.checkpoint = EventsCheckpoint.after_redaction(draft.checkpoint, wiki)
    return draft
