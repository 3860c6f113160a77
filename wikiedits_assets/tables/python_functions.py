"""Lets DuckDB's SQL call Python on a text and the name of its wiki."""

from collections.abc import Callable
from uuid import uuid4

from duckdb.func import FunctionNullHandling

from wikiedits_assets.lakehouse.duckdb.session import Session


def python_function(sql: Session, function: Callable[[str, str], object], returns: str) -> str:
    """Returns the name by which SQL can call it. If either argument is null, so is the result."""
    sql.connection.create_function(
        name := f"python_{uuid4().hex}",
        lambda text, wiki: None if text is None or wiki is None else function(text, wiki),
        ["VARCHAR", "VARCHAR"],
        returns,
        null_handling=FunctionNullHandling.SPECIAL,  # Or it could not return null itself.
    )
    return name
