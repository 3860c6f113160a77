"""Makes a page's staged rows agree on its redirect, where that was told from each one's text."""

from collections import defaultdict
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.parquet import Packing, write_rows
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

_COLUMNS = ("page_is_redirect", "page_redirect_target")
_PAGE = pa.struct([REVISIONS.field(name) for name in ("page_id", *_COLUMNS)])

Page = tuple[Any, ...]


def settle_redirects(storage: Storage, sql: AnySession, paths: list[str]) -> list[str]:
    """The newest revision decides, wherever it stands. Returns the files, in their order."""
    rows = sql.read_parquet(REVISIONS, paths, addressed=True)
    pages: dict[str, list[Page]] = defaultdict(list)
    for file, *page in sql.rows(sql_beside(__file__, "page_redirects.sql"), dump=rows):
        pages[paths[file]].append(tuple(page))
    if not pages:
        return paths
    new = dict(zip(pages, sql.map(partial(_rewrite, storage), [*pages.items()]), strict=True))
    return [file for path in paths for file in new.get(path, [path])]


def _rewrite(storage: Storage, job: tuple[str, list[Page]]) -> list[str]:
    path, pages = job[0], pa.array(job[1], _PAGE)
    with storage.parquet(path) as file:
        ids = file.read(["page_id"])[0]
        packing = Packing.of(len(ids), len(ids.unique()), size=0)
        groups = map(file.read_row_group, range(file.num_row_groups))
        settled = (_settled(rows, pages) for rows in groups)
        new = write_rows(settled, storage, path.removesuffix(".parquet"), CONTENT_HISTORY, packing)
    storage.delete(path)
    return new


def _settled(rows: pa.Table, pages: pa.StructArray) -> pa.Table:
    page = pc.index_in(rows["page_id"], pages.field("page_id"))
    for name in _COLUMNS:
        cells = pc.if_else(page.is_valid(), pages.field(name).take(page), rows[name])
        rows = rows.set_column(rows.schema.get_field_index(name), name, cells)
    return rows
