"""What a wiki writes for #REDIRECT in its own language, as far as the lake knows."""

import pyarrow as pa

from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.lakehouse.schema import STRING
from wikiedits_assets.mediawiki.xml.redirects import words_of
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.namespaces.table import redirect_words

_SOME_REDIRECTS = """
    SELECT left(revision_content_slots['main'].content_body, 1000) FROM $pages
    WHERE page_redirect_target IS NOT NULL LIMIT 1000"""


def known_redirect_words(pipeline: Pipeline, wiki: str) -> set[str]:
    if stated := redirect_words(pipeline.lake, wiki):
        return set(stated)
    stored = pipeline.lake.open(CONTENT_CURRENT)
    damaged = stored.damaged((wiki,))  # This may be the load that repairs them.
    if not (paths := [path for path in stored.paths((wiki,)) if path not in damaged]):
        return set()
    pages = pipeline.duckdb.read_parquet(CONTENT_CURRENT.schema, paths)
    texts = [text for (text,) in pipeline.duckdb.rows(_SOME_REDIRECTS, pages=pages)]
    return words_of(pa.array(texts, STRING))
