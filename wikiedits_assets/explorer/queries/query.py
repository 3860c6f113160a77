"""Writes a view's SQL twice: with parameters to run, and with their values to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from wikiedits_assets.explorer.queries import edit_queries, monthly_queries
from wikiedits_assets.explorer.queries.clauses import Bind, Value, as_literal
from wikiedits_assets.explorer.views.sections import EDITORS, WIKISTATS
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.lakehouse.duckdb.session import Session

Row = dict[str, Any]
_MAX_WIKIS_NAMED = 10


@dataclass(frozen=True)
class Query:
    text: str
    parameters: dict[str, Value]
    shown: str
    """The same query as `wikiedits sql` takes it."""

    @classmethod
    def written_by(cls, write: Callable[[Bind], str]) -> "Query":
        parameters: dict[str, Value] = {}

        def as_parameter(value: Value) -> str:
            parameters[name := f"p{len(parameters)}"] = value
            return f"${name}"

        return cls(write(as_parameter), parameters, write(as_literal))

    def limited(self, rows: int) -> str:
        return f"FROM ({self.text}) LIMIT {rows}"

    def rows(self, sql: Session, at_most: int) -> list[Row]:
        rows = sql.rows(self.limited(at_most), **self.parameters)
        names = [column[0] for column in sql.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]


def query_for(view: View, wikis: Sequence[str]) -> Query:
    """A time series must have its grain by now. `wikis` are those that the view covers."""
    write: Callable[[View, Bind], str]
    if view.section is WIKISTATS:
        write = monthly_queries.wikistats
    elif view.chart == "reverts":
        write = edit_queries.reverts
    elif view.section is EDITORS:
        write = monthly_queries.editors if view.chart == "series" else monthly_queries.retention
    elif view.chart in ("pages", "editors"):
        write = edit_queries.top_list
    else:
        label = " + ".join(wikis) if len(wikis) <= _MAX_WIKIS_NAMED else f"{len(wikis)} wikis"
        write = partial(edit_queries.chart, wikis=label)
    return Query.written_by(partial(write, view))
