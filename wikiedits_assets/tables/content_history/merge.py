"""A draft of a content table, made by applying the relation `changes` to what is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.rewrite import rewrite_files
from wikiedits_assets.lakehouse.session import AnySession

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.spark.session import SparkSql


@dataclass
class Merge(Draft):
    incoming: list[str] = field(default_factory=list)
    """The new files that hold inserted and updated rows."""

    def __post_init__(self) -> None:
        """A file that is gone counts as its rows missing, which a merge puts back."""
        super().__post_init__()
        self.removed = {path for path in self.before if not self.stored.storage.exists(path)}

    def apply(
        self,
        lake: Lakehouse,
        sql: AnySession,
        source_view: str,
        sources: Sequence[str],
        columns: Sequence[str] = (),
    ) -> None:
        """`changes` addresses old rows among the stored files, and new ones among `sources`.

        New rows take `columns` from `changes`, and the rest from their source.
        """
        counts = dict(sql.rows("SELECT change, count(*) FROM changes GROUP BY change"))
        self.report = {f"{kind}s": counts.get(kind, 0) for kind in ("insert", "update", "delete")}
        if counts and isinstance(sql, Session):
            self.incoming = rewrite_files(sql, self, sources, columns, sql.new_folder(lake))
        elif counts:
            from wikiedits_assets.lakehouse.spark.merge_into import (
                merge_on_branch,  # Needs the extra.
            )

            merge_on_branch(cast("SparkSql", sql), self, source_view, columns)
            self.incoming = [path for path in self.paths if path not in self.before]
