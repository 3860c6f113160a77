"""edit_hourly and the views edit_details share their dimensions, so each is written once."""

from wikiedits_assets.lakehouse.session import Relation, bind
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules


def with_dimensions(file_name: str) -> str:
    """A query of this folder, with $edits and $labels written out. It then reads $history."""
    query, edits, labels = (
        with_editor_rules(sql_beside(__file__, name))
        for name in (file_name, "edits.sql", "labels.sql")
    )
    return bind(query, {"edits": Relation(f"({edits})"), "labels": Relation(labels)})[0]


def edit_hourly_query() -> str:
    return with_dimensions("edit_hourly.sql")
