"""One wiki's events since its snapshot. A lookup opens only the files that may hold its answer."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import pyarrow as pa
from pyiceberg.utils.datetime import datetime_to_micros

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

_REST_OF_HOUR = timedelta(hours=1, microseconds=-1)


@dataclass
class Events:
    sql: Session
    stored: StoredTable
    wiki: str
    since: datetime

    @cached_property
    def rows(self) -> Relation:
        return self._rows_in(self._paths, "true")

    def after_batch(self, batch: int) -> Relation:
        return self._rows_in(self.stored.paths_above("batch", batch), f"batch > {batch}")

    def with_ids(self, column: str, ids: Collection[int]) -> Relation:
        paths = self.stored.paths_overlapping(column, zip(ids, ids, strict=True))
        return self.sql.relation(
            f"FROM $rows WHERE {column} IN (FROM $ids)",
            rows=self._rows_in(paths, "true"),
            ids=self.sql.from_arrow(pa.table({"id": pa.array(ids, BIGINT)})),
        )

    def saved(self, when: "Times") -> Relation:
        spans = [(datetime_to_micros(a), datetime_to_micros(b)) for a, b in when.spans]
        paths = self.stored.paths_overlapping("revision_dt", spans)
        return self._rows_in(paths, when.include("revision_dt"))

    def _rows_in(self, paths: Iterable[DataPath], condition: str) -> Relation:
        """Times are compared only in the files that start too early, which spares reading them."""
        paths = [path for path in paths if path in self._paths]
        early, later = (
            self.sql.read_parquet(EDIT_EVENTS.schema, [p for p in paths if self._paths[p] == side])
            for side in (True, False)
        )
        return self.sql.relation(
            f"""FROM (FROM $early WHERE event_dt >= '{self.since}' UNION ALL FROM $later)
            WHERE wiki_db = {literal(self.wiki)} AND {condition}""",
            early=early,
            later=later,
        )

    @cached_property
    def _paths(self) -> dict[DataPath, bool]:
        """Maps each file to whether it starts before `since`."""
        early = set(self.stored.paths_during("event_dt", datetime.min, self.since))
        paths = self.stored.paths_during("event_dt", self.since, datetime.max)
        return {path: path in early for path in paths}


@dataclass(frozen=True)
class Times:
    """Moments, or whole hours by their starts."""

    starts: Collection[datetime]
    are_hours: bool = False

    @property
    def spans(self) -> list[tuple[datetime, datetime]]:
        return [(start, start + _REST_OF_HOUR * self.are_hours) for start in self.starts]

    def include(self, column: str) -> str:
        cell = f"date_trunc('hour', {column})" if self.are_hours else column
        listed = ", ".join(f"TIMESTAMP '{start}'" for start in self.starts)
        return f"{cell} IN ({listed})" if listed else "false"


def event_counts(
    sql: Session, stored: StoredTable, starts: Mapping[str, datetime]
) -> dict[str, int]:
    """Of each wiki that has any from its start on."""
    paths = stored.paths_during("event_dt", min(starts.values()), datetime.max)
    counts = sql.rows(
        """SELECT wiki_db, count(*) FROM $events JOIN $starts USING (wiki_db)
        WHERE event_dt >= since GROUP BY wiki_db""",
        events=sql.read_parquet(EDIT_EVENTS.schema, paths),
        starts=sql.from_arrow(pa.table({"wiki_db": [*starts], "since": [*starts.values()]})),
    )
    return dict(counts)
