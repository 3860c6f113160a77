"""The commands that read the lake."""

import re
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from resources.errors import UserError

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

Format = Literal["table", "csv", "tsv", "jsonl", "parquet"]
_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def sql(
    query: Annotated[
        str | None,
        Argument(help="DuckDB SQL, a .sql file, or - for standard input. Try: SHOW ALL TABLES"),
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the query from here.")
    ] = None,
    file_format: Annotated[
        Format | None, Option("--format", help="Default: by the output's suffix, else table.")
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write the result here.")] = None,
    all_snapshots: Annotated[
        bool, Option("--all-snapshots", help="Allow a query that mixes snapshots.")
    ] = False,
) -> None:
    """Query the lake with DuckDB, in UTC."""
    file_format = format_for(file_format, output)
    query = _query_text(query, file)

    import duckdb

    from resources.settings import load_settings
    from wikiedits_assets.query.run import open_lake, run_query

    try:
        with open_lake(load_settings()) as (lake, session):
            if (rows := run_query(lake, session, query, all_snapshots)) is not None:
                deliver(rows, file_format or "table", output, lake.scratch)
    except duckdb.Error as error:
        raise UserError(str(error)) from None


def _query_text(query: str | None, file: Path | None) -> str:
    if query is not None and file:
        raise UserError("Give a query or --file, not both.")
    if query is None and not file and sys.stdin.isatty():
        raise UserError("Give a query or a .sql file. Try: wikiedits sql 'SHOW ALL TABLES'")
    if query and re.fullmatch(r"(?i)(?!.*\b(from|select)\s).*\.sql", query):
        file = Path(query)
    elif query not in (None, "-"):
        return str(query)
    given = file.read_bytes() if file else sys.stdin.buffer.read()
    return given.decode("utf-8-sig", "surrogateescape")


def format_for(file_format: Format | None, output: Path | None) -> Format | None:
    if output and not (file_format := file_format or _BY_SUFFIX.get(output.suffix.lower())):
        raise UserError(f"Say how to write {output} with --format, or end it in .csv or .parquet.")
    if file_format == "parquet" and not output:
        raise UserError("Parquet needs a file. Add --output FILE.")
    return file_format


def deliver(
    rows: "DuckDBPyRelation", file_format: Format, output: Path | None, scratch: Path
) -> None:
    """Through a scratch file, so that a query that fails midway leaves no half of a result."""
    from wikiedits_assets.notices import counted, notices
    from wikiedits_assets.query.output import save, show

    result = scratch / "result"
    if file_format == "table":
        with result.open("w", encoding="utf-8") as file:
            if show(rows, file if output else sys.stdout):
                notices.info("Long results are cut. --format csv or jsonl gives everything.")
    elif changed := save(rows, file_format, result):
        notices.warning(
            f"Put an apostrophe before {counted(changed, 'cell')} that a spreadsheet would run as "
            "a formula. For R or pandas use --format tsv, which is exact."
        )
    if output:
        shutil.copyfile(result, output)
    else:
        with result.open("rb") as saved:
            shutil.copyfileobj(saved, sys.stdout.buffer)


def export(
    path: Annotated[Path, Argument(help="A new .duckdb file, or a new folder for Parquet files.")],
    wiki: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this wiki. May be repeated.")
    ] = None,
    table: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this table or view. May be repeated.")
    ] = None,
) -> None:
    """Copy the latest tables to files, for R, BI tools or sharing."""
    from resources.settings import load_settings
    from wikiedits_assets.notices import notices
    from wikiedits_assets.query import export as exporting
    from wikiedits_assets.query.output import print_table
    from wikiedits_assets.query.run import open_lake

    with open_lake(load_settings()) as (lake, session):
        counts = exporting.export(lake, session, path, wiki or (), table or ())
    rows = [(name, f"{count:,}") for name, count in sorted(counts.items())]
    print_table(sys.stdout, ["table", "rows"], rows, [False, True])
    wikis = ", ".join(wiki or ["every wiki of the lake"])
    notices.warning(f"\nWrote {wikis} to {path}. {exporting.WARNING}")


def status(
    wiki: Annotated[str | None, Argument(help="Default: all, summed up if there are many.")] = None,
) -> None:
    """Show what the lake holds, and how fresh it is."""
    from resources.settings import load_settings
    from wikiedits_assets.ingest.plan import stale_partitions
    from wikiedits_assets.migrations import needs_migration
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.query.status import MAX_WIKIS_LISTED, print_sources, print_status
    from wikiedits_assets.tables.discovery import refuse_unknown_wiki, stored_wikis

    with open_lake(load_settings()) as (lake, _):
        if wiki:
            refuse_unknown_wiki(lake, wiki)
        print_status(lake, sys.stdout, [wiki] if wiki else None)
        if wiki:
            print_sources(lake, sys.stdout, wiki)
        if needs_migration(lake):
            print("\nThe lake has an older format. wikiedits maintain upgrades it, as up does.")
        elif wiki or len(stored_wikis(lake)) <= MAX_WIKIS_LISTED:  # More take too long to plan.
            stale = stale_partitions(lake, *filter(None, [wiki]))
            if names := ", ".join(dict.fromkeys(one.asset for one in stale if not one.is_live)):
                print(f"\nMissing or stale: {names}. wikiedits maintain builds them, as up does.")


def trending(
    wiki: Annotated[
        str | None, Argument(help="Default: the followed wiki, or the only one.")
    ] = None,
    all_wikis: Annotated[
        bool, Option("--all", help="Rank the stories of all wikis, joined across languages.")
    ] = False,
    hours: Annotated[int, Option(min=1, max=24, help="How far back edits count.")] = 1,
    at: Annotated[str | None, Option(metavar="TIME", help="Default: the latest event.")] = None,
    file_format: Annotated[Literal["table", "csv", "tsv", "jsonl"], Option("--format")] = "table",
) -> None:
    """Show the pages that are being edited into the news."""
    if wiki and all_wikis:
        raise UserError("Name a wiki or add --all, not both.")

    from resources.settings import load_settings
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.query.trending import trending_rows
    from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
    from wikiedits_assets.times import parsed_time

    with open_lake(load_settings()) as (lake, session):
        time = None if at is None else parsed_time(at)
        name = ALL_WIKIS if all_wikis else wiki
        rows = trending_rows(lake, session, name, hours, time, briefly=file_format == "table")
        deliver(rows, file_format, None, lake.scratch)
