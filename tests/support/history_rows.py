"""History-shaped rows for testing SQL, with no lake and no Dagster."""

from contextlib import contextmanager
from datetime import datetime

import pyarrow as pa

from resources.settings import load_settings
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.tables.history.table import HISTORY

JANUARY, FEBRUARY = datetime(2020, 1, 15), datetime(2020, 2, 15)


def edit(**columns):
    return {
        "event_entity": "revision",
        "event_type": "create",
        "event_timestamp": JANUARY,
        "event_user_text": "Ada",
        "page_title": "Oslo",
        "page_namespace": 0,
        "page_namespace_is_content": True,
        "page_is_redirect": False,
        "page_is_deleted": False,
        "revision_text_bytes_diff": 10,
        "revision_is_deleted_by_page_deletion": False,
        **columns,
    }


def as_history(rows):
    return pa.Table.from_pylist(list(rows), HISTORY.schema)


@contextmanager
def bare_session(scratch):
    with connect(load_settings(scratch), scratch) as connection:
        yield Session(connection)
