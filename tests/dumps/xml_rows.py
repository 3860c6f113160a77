import pyarrow as pa

from wikiedits_assets.mediawiki.xml import chunks as xml_chunks
from wikiedits_assets.mediawiki.xml.reader import read_chunk


def read_file(path):
    header = xml_chunks.read_header(path)
    tables = [read_chunk(header, chunk) for chunk in xml_chunks.chunks(path, header)]
    return pa.concat_tables(tables).to_pylist(maps_as_pydicts="strict")


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def texts(rows):
    return [row["revision_content_slots"]["main"]["content_body"] for row in rows]
