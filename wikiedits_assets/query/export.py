"""Copies the lake's public views to a DuckDB file, or to a folder of Parquet files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from resources.errors import UserError, first_line
from wikiedits_assets.lakehouse.duckdb.session import Session, literal, quoted
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.query.output import save, with_integers_as
from wikiedits_assets.query.views import SEARCHED_SCHEMAS, snapshot_tables, views
from wikiedits_assets.redaction.pending import shows_hidden
from wikiedits_assets.tables.declaration import View
from wikiedits_assets.tables.discovery import public_tables, refuse_unknown_wiki, stored_wikis
from wikiedits_assets.times import utc_now

WARNING = (
    "This copy leaves out what the lake knew the wikis to have hidden when it was made. Later "
    "redactions cannot reach it: to honour them, export again and delete this copy."
)
_OLDEST_READER = "v1.2.0"  # The first that compresses long text.
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".sqlite", ".xlsx", ".xml", ".zip")

Writer = Callable[[str, duckdb.DuckDBPyRelation], int]
"""Saves rows under a name, and returns how many they are."""


def export(
    lake: Lakehouse, sql: Session, path: Path, wikis: Sequence[str] = (), names: Sequence[str] = ()
) -> dict[str, int]:
    """Returns each table's count of rows. With no `wikis` or no `names`, it takes them all."""
    _refuse_unfit(path)
    chosen, path = _chosen(names), path.resolve()
    for wiki in wikis:
        refuse_unknown_wiki(lake, wiki)
    wikis = sorted(set(wikis)) or _all_wikis(lake, path)
    _refuse_unredacted(lake, sql, wikis, chosen)
    sql.connection.execute("SET preserve_insertion_order = false")  # Long texts then stream.
    with _whole_or_nothing(path) as target, _writer(lake, sql, target) as write:
        counts = {name: write(name, _of_wikis(lake, sql, v, wikis)) for name, v in chosen.items()}
        about = "SELECT $at AS exported_at, $wikis AS wikis, $note AS note"
        given = {"at": utc_now().replace(microsecond=0), "wikis": " ".join(wikis), "note": WARNING}
        write("main.about", sql.connection.sql(about, params=given))
    return counts


def _refuse_unfit(path: Path) -> None:
    if path.parts[:1] == ("s3:",) or path.suffix.lower() in _OTHER_FORMATS:
        raise UserError(
            "An export is a local .duckdb file, or a local folder of Parquet files. For one table "
            "in another format: wikiedits sql 'FROM pages' --output pages.csv"
        )
    if path.exists() and not (_is_folder(path) and path.is_dir() and not any(path.iterdir())):
        raise UserError(f"{path} exists. Delete it, or name another path.")
    if not _is_folder(path) and (name := path.name.partition(".")[0].lower()) in SEARCHED_SCHEMAS:
        raise UserError(f"DuckDB would confuse {path.name} with the schema {name}. Rename it.")


def _all_wikis(lake: Lakehouse, path: Path) -> list[str]:
    """Refuses a path that is called after one of several, as its reader would get the others."""
    if not (wikis := stored_wikis(lake)):
        raise UserError(f"The lake in {lake.home} is empty. Run wikiedits build or load first.")
    if len(wikis) > 1 and path.stem in wikis:
        raise UserError(
            f"{path.name} would hold all {len(wikis)} wikis of the lake. Add --wiki {path.stem}, "
            "or name another path."
        )
    return wikis


def _chosen(names: Sequence[str]) -> dict[str, View]:
    """Leaves out what mixes snapshots and, unless it is named, text that a view gives as well."""
    offered = {n: v for n, v in views().items() if n not in snapshot_tables() and "(" not in n}
    if not names:
        large = {table.name for table in public_tables() if table.large_column}
        in_views = {view.reads for name, view in offered.items() if name not in large}
        return {n: v for n, v in offered.items() if n not in large or v.reads not in in_views}
    full_names = {short: name for name in offered for short in (name, _short(name))}
    if unknown := [name for name in names if name not in full_names]:
        known = ", ".join(sorted(map(_short, offered)))
        raise UserError(f"There is no table {unknown[0]} to export. Choose from {known}.")
    return {full_names[name]: offered[full_names[name]] for name in names}


def _refuse_unredacted(
    lake: Lakehouse, sql: Session, wikis: Sequence[str], chosen: Mapping[str, View]
) -> None:
    if needs_migration(lake):
        raise UserError("The lake has an older format. Run wikiedits maintain first.")
    assets = {asset for view in chosen.values() for asset in view.reads}
    for wiki in wikis:
        if shows_hidden(lake, sql, wiki, assets):
            raise UserError(
                f"{wiki} has hidden something that the lake may still show. Run wikiedits "
                "maintain first, which redacts it."
            )


def _of_wikis(
    lake: Lakehouse, sql: Session, view: View, wikis: Sequence[str]
) -> duckdb.DuckDBPyRelation:
    rows = sql.result("FROM $rows", rows=view.rows(lake, sql))
    column = "wiki_db" if "wiki_db" in rows.columns else "wiki_id"
    return rows.filter(f"{column} IN ({', '.join(map(literal, wikis))})")


@contextmanager
def _whole_or_nothing(path: Path) -> Iterator[Path]:
    """Fills a folder that exists, since it may be private, a mount point or the working one."""
    (place := path if path.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{path.name}.unfinished-", dir=place) as folder:
        yield (target := Path(folder, path.name))
        made = sorted(target.iterdir()) if place == path else [target]
        if any((place / file.name).exists() for file in made):
            raise UserError(f"Another program wrote {path} meanwhile. Name another path.")
        for file in made:
            file.rename(place / file.name)


@contextmanager
def _writer(lake: Lakehouse, sql: Session, path: Path) -> Iterator[Writer]:
    def to_parquet(name: str, rows: duckdb.DuckDBPyRelation) -> int:
        save(rows, "parquet", file := path / f"{_short(name)}.parquet")
        return int(lake.storage.footer(str(file)).num_rows)

    def to_duckdb(name: str, rows: duckdb.DuckDBPyRelation) -> int:
        sql.connection.execute(f"CREATE SCHEMA IF NOT EXISTS export.{name.partition('.')[0]}")
        with_integers_as("BIGINT", rows).query(
            "result", f"CREATE TABLE export.{name} AS FROM result"
        )
        _describe(sql, name)
        return int(sql.value(f"SELECT count(*) FROM export.{name}"))

    if _is_folder(path):
        path.mkdir()
        yield to_parquet
    else:
        sql.rows(f"ATTACH {literal(str(path))} AS export (STORAGE_VERSION '{_OLDEST_READER}')")
        sql.rows("SET zstd_min_string_length = 64")  # Or it leaves most page text uncompressed.
        try:
            yield to_duckdb
            sql.rows("CHECKPOINT export; DETACH export")  # Only then does the one file hold all.
        except (duckdb.TransactionException, duckdb.FatalException) as error:  # As on a full disk.
            raise UserError(f"Nothing was exported. {first_line(error)}") from None


def _describe(sql: Session, name: str) -> None:
    """Copies the data dictionary into comments, which BI tools show."""
    for table in public_tables():
        if table.name == name.removesuffix("_latest"):
            sql.rows(f"COMMENT ON TABLE export.{name} IS {literal(table.description)}")
            for column in table.columns:
                place = f"export.{name}.{quoted(column.name)}"
                sql.rows(f"COMMENT ON COLUMN {place} IS {literal(column.description)}")


def _is_folder(path: Path) -> bool:
    return path.suffix.lower() not in (".duckdb", ".ddb", ".db")


def _short(name: str) -> str:
    return name.partition(".")[2]
