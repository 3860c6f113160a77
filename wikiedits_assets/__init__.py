"""Wikimedia's edit data lake, as Dagster assets."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect(
    home: str | Path | None = None, *, snapshot: str | None = None, all_snapshots: bool = False
) -> "DuckDBPyConnection":
    """A DuckDB connection, in UTC, with the lake's tables and views as they are now.

    Every snapshot repeats all history, so a table that has snapshots, such as wmf.edit_hourly,
    appears only if you name one as YYYY-MM or ask for all. Its `_latest` view is always there.
    `home` is the lake's folder, by default the one that the command line uses.
    """
    # Imported late, since every command imports this module.
    from wikiedits_assets.own_resources import own_resources

    with own_resources():
        from wikiedits_assets.query.notebook import open_connection

        return open_connection(Path(home) if home else None, snapshot, all_snapshots)
