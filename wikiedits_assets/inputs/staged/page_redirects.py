"""Makes a page's staged rows agree on its redirect, where that was told from each one's text."""

from collections import defaultdict
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.parquet import with_columns
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.mediawiki.xml.reader import REVISIONS, write_revisions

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
    return [new.get(path, path) for path in paths]


def _rewrite(storage: Storage, job: tuple[str, list[Page]]) -> str:
    path, pages = job[0], pa.array(job[1], _PAGE)
    with storage.parquet(path) as file:
        groups = map(file.read_row_group, range(file.num_row_groups))
        settled = (_settled(with_columns(rows, REVISIONS), pages) for rows in groups)
        (new,) = write_revisions(storage, path.removesuffix(".parquet"), settled)
    storage.delete(path)
    return new


def _settled(rows: pa.Table, pages: pa.StructArray) -> pa.Table:
    page = pc.index_in(rows["page_id"], pages.field("page_id"))
    for name in _COLUMNS:
        cells = pc.if_else(page.is_valid(), pages.field(name).take(page), rows[name])
        rows = rows.set_column(REVISIONS.get_field_index(name), name, cells)
    return rows
