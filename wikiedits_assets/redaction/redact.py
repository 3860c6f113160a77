"""The one routine that takes what is hidden out of a table's files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.iceberg.position_deletes import deleted_positions
from wikiedits_assets.lakehouse.parquet import Packing, with_columns, write_rows
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath, data_path, name_of
from wikiedits_assets.mediawiki.identity import is_about
from wikiedits_assets.tables.declaration import Part, Redactable

_REDACTED = "~"
"""Follows the old file's name, whose start says which input its rows came from."""


def was_redacted(path: AnyPath) -> bool:
    return _REDACTED in name_of(path)


def showing_hidden(
    sql: Session,
    table: Table,
    where: Redactable,
    wiki: str,
    paths: Sequence[AnyPath],
    hidden: Relation,
) -> Relation:
    """The `_file`, `_pos` and `_parts` of each row that still shows something, and any new values.

    Rows that are marked as deleted count, as their bytes are still there.
    """
    whole = [replace(data_path(path), deletes=(), may_lack_columns=True) for path in paths]
    schema = pa.schema(field for field in table.schema if field.name not in table.partitioning)
    rows = sql.read_parquet(schema, whole, addressed=True)
    if not table.wiki_column:
        rows = sql.relation(f"FROM $rows WHERE wiki_db = '{wiki}'", rows=rows)
    parts = {*where.emptied, *where.flags}
    shows = [f"(list_contains(_parts, '{p}') AND ({_shows(table, where, p)}))" for p in parts]
    shows += ["list_contains(_parts, 'page')"] * where.drops_suppressed_pages
    found = sql.materialize(
        f"""SELECT _file, _pos, _parts FROM $rows JOIN (
            SELECT _file, _pos, list(DISTINCT part) AS _parts
            FROM ({" UNION ALL ".join(f"({link})" for link in _links(table, where))}) GROUP BY ALL
        ) USING (_file, _pos) WHERE {" OR ".join(shows)}""",
        rows=rows,
        **_hidings(sql, table, where, rows, hidden),
    )
    return sql.materialize(where.amended, rows=rows, found=found) if where.amended else found


def redact(
    sql: Session,
    draft: Draft,
    where: Redactable,
    wiki: str,
    hidden: Relation,
    paths: Sequence[AnyPath] | None = None,
) -> int:
    """Rewrites those of the draft's files, or of `paths`, that show anything. Counts the rows."""
    if not sql.value("SELECT count(*) FROM $hidden", hidden=hidden):
        return 0
    paths = draft.paths if paths is None else list(paths)
    found = showing_hidden(sql, draft.stored.table, where, wiki, paths, hidden)
    counts = sql.rows("SELECT _file, count(*) FROM $found GROUP BY _file", found=found)
    for file, _ in counts:
        changes = sql.arrow("FROM $found WHERE _file = $file ORDER BY _pos", found=found, file=file)
        _rewrite(draft, where, paths[file], changes)
    return sum(rows for _, rows in counts)


def _hidings(
    sql: Session, table: Table, where: Redactable, rows: Relation, hidden: Relation
) -> dict[str, Relation]:
    """Returns the hidings by entity, less those whose revision the rows have at another time."""
    if where.time and "revision_id" in table.schema.names:
        hidden = sql.materialize(
            f"""FROM $hidden ANTI JOIN (
                SELECT hiding FROM $hidden AS hidden JOIN $rows AS stored USING (revision_id)
                GROUP BY hiding HAVING NOT bool_or({is_about("hidden", f"stored.{where.time}")})
            ) USING (hiding)""",
            hidden=hidden,
            rows=rows,
        )
    names = {"revision": "revisions", "page": "pages", "user": "users", "log": "items"}
    return {
        f"hidden_{name}": sql.relation(f"FROM $hidden WHERE entity = '{entity}'", hidden=hidden)
        for entity, name in names.items()
    }


def _links(table: Table, where: Redactable) -> Iterator[str]:
    """Yields queries for the `_file, _pos, part` of the rows that something hidden is about."""
    saved = f"stored.{where.time}" if where.time else "NULL::TIMESTAMP"
    of_page = (
        "SELECT _file, _pos, unnest(['text', 'parent_text', 'comment', 'user', 'page']) AS part"
    )
    # A suppressed page is not edited, so a later row is of another with its id or title.
    is_older = f"coalesce({saved} <= as_of, true)"
    if "revision_id" in table.schema.names:
        yield f"""SELECT _file, _pos, part FROM $rows AS stored
            JOIN $hidden_revisions AS hidden USING (revision_id)
            WHERE {is_about("hidden", saved)}"""
    if "page_id" in table.schema.names:
        yield f"""{of_page} FROM $rows AS stored
            SEMI JOIN $hidden_pages AS hidden ON stored.page_id = hidden.page_id AND {is_older}"""
    if where.user:
        yield f"""SELECT _file, _pos, 'user' AS part FROM $rows AS stored
            SEMI JOIN $hidden_users AS hidden ON stored.{where.user} = hidden.user_id
                AND {is_older}"""
    if where.title:
        yield f"""{of_page} FROM (FROM $rows WHERE page_id IS NULL) AS stored
            SEMI JOIN $hidden_pages ON md5({where.title}) = title_hash AND {is_older}"""
    yield from (f"{query}\n" for query in where.also)


def _shows(table: Table, where: Redactable, part: Part) -> str:
    narrow = [name for name in where.emptied.get(part, ()) if name != table.large_column]
    signs = [*(f"{name} IS NOT NULL" for name in narrow), *where.flags.get(part, ())]
    return where.shown_by.get(part) or " OR ".join(signs)


def _rewrite(draft: Draft, where: Redactable, path: AnyPath, changes: pa.Table) -> None:
    lake, table = draft.stored.lake, draft.stored.table
    deleted = deleted_positions(lake.storage, path)

    def redacted_groups() -> Iterator[pa.Table]:
        start = 0
        with lake.storage.parquet(data_path(path).location) as file:
            # A file that leaves its partition to Iceberg's metadata goes on doing so.
            left_out = set(table.partitioning) - set(file.schema_arrow.names)
            schema = pa.schema(field for field in table.schema if field.name not in left_out)
            for number in range(file.num_row_groups):
                rows = with_columns(file.read_row_group(number), schema)
                positions, start = pa.arange(start, start + len(rows)), start + len(rows)
                own = changes.take(pc.index_in(positions, changes["_pos"]))
                yield _redacted(rows, own, where, is_deleted=pc.is_in(positions, deleted))

    name = name_of(path).removesuffix(".parquet").partition(_REDACTED)[0]
    stem = f"{lake.new_folder()}/{name}{_REDACTED}{uuid4().hex[:8]}"
    packing = Packing(repeats=len(table.sorted_by) > 1)
    draft.added += write_rows(redacted_groups(), lake.storage, stem, table, packing)
    draft.remove(path)


def _redacted(
    rows: pa.Table, changes: pa.Table, where: Redactable, is_deleted: pa.Array
) -> pa.Table:
    """`changes` has a row for each of `rows`, null where nothing changes."""
    numbers, parts = pa.arange(0, len(rows)), changes["_parts"].combine_chunks()

    def hides(part: Part) -> pa.Array:
        owners = pc.list_parent_indices(parts).filter(pc.equal(pc.list_flatten(parts), part))
        return pc.is_in(numbers, owners)

    cells = dict(zip(rows.column_names, rows.columns, strict=True))
    for name in cells.keys() & changes.column_names:
        amended = changes[name].cast(cells[name].type)
        cells[name] = pc.if_else(parts.is_valid(), amended, cells[name])
    for part, names in where.emptied.items():
        if (is_hidden := hides(part)).true_count:
            cells |= {
                name: cells[name].take(pc.if_else(is_hidden, None, numbers)) for name in names
            }
    for part, names in where.flags.items():
        cells |= {name: pc.if_else(hides(part), False, cells[name]) for name in names}
    is_dropped = pc.or_(is_deleted, hides("page")) if where.drops_suppressed_pages else is_deleted
    result = pa.table(cells, schema=rows.schema)
    return result.filter(pc.invert(is_dropped)) if is_dropped.true_count else result
