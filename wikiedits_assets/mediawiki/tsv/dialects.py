"""The lines of a history dump as Arrow tables: as Wikimedia writes them, or as pandas and R do."""

import csv as python_csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from wikiedits_assets.lakehouse.schema import BOOLEAN, DOUBLE, STRING, STRINGS, TIMESTAMP
from wikiedits_assets.mediawiki.tsv.columns import HISTORY_COLUMNS, LAYOUTS

MAX_LINE_BYTES = 2**20
CELL_TYPES = {
    column.name: STRING if column.type == STRINGS else column.type for column in HISTORY_COLUMNS
}
_AS_PUBLISHED = csv.ConvertOptions(
    column_types=CELL_TYPES,
    null_values=[""],
    strings_can_be_null=True,
    true_values=["true"],
    false_values=["false"],
)
_UNQUOTED = csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False)
_HEADER = re.compile(
    rb"""(?:"?(?:|index|Unnamed:\ 0|\.\.\.1)"?[\t,;])*
    (?P<labels>"?(?:wiki_db"?[\t,;]|0"?[\t,;]"?1"?[\t,;]"?2"?[\t,;]|(?:X|V|column_?)0*[01]"?[\t,;]))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_START_OF_EVENT = re.compile(rb'^((?:"?\d+"?[\t,;]){0,2})("?)[^\t,;]*([\t,;]?)')
_IN_QUOTES = '^"([^"]|"")*"$'


def header_labels(line: bytes) -> list[str] | None:
    """None if the line is no header. Columns that were read without names are numbered."""
    if not (match := _HEADER.match(line)):
        return None
    labels = line[match.start("labels") :].decode(errors="replace")
    return re.split("[\t,;]", labels.lower().replace('"', ""))


def as_published(text: bytes, names: list[str]) -> pa.Table | None:
    """The fast way. None if any line is not exactly as in Wikimedia's files."""
    with suppress(pa.ArrowInvalid):
        return _read(text, names, _UNQUOTED, _AS_PUBLISHED)
    return None


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    row_numbers: int
    """Columns before the wiki's, as pandas' index is."""
    quotes_all: bool
    writes_na: bool = False
    """As R does for a missing value."""

    @classmethod
    def of(cls, event: bytes) -> "Dialect":
        numbers, quote, delimiter = _START_OF_EVENT.findall(event)[0]
        dialect = cls(delimiter.decode() or "\t", len(re.findall(rb"\d+", numbers)), bool(quote))
        cells = dialect.cells(event)
        typed = zip(LAYOUTS.get(len(cells), ()), cells, strict=False)
        has_na = any(cell == b"NA" and CELL_TYPES[name] != STRING for name, cell in typed)
        return replace(dialect, writes_na=has_na)

    def cells(self, event: bytes) -> list[bytes]:
        """For telling the layout and explaining a refusal."""
        line = self._trimmed(event)
        if self.delimiter != "\t":
            with suppress(python_csv.Error):
                (cells,) = python_csv.reader([line.decode("latin-1")], delimiter=self.delimiter)
                return [cell.encode("latin-1") for cell in cells]
        return line.split(self.delimiter.encode())

    def table(self, events: Sequence[bytes], names: list[str]) -> pa.Table | None:
        """None if any line is no event."""
        if not events:
            return pa.schema((name, CELL_TYPES[name]) for name in names).empty_table()
        text = b"\n".join(map(self._trimmed, events))
        # No cell holds a tab, so between tabs a stray quote need not swallow what follows.
        parsing = (
            _UNQUOTED if self.delimiter == "\t" else csv.ParseOptions(delimiter=self.delimiter)
        )
        as_text = csv.ConvertOptions(
            column_types=dict.fromkeys(names, STRING),
            null_values=["", "NA"] if self.writes_na else [""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        with suppress(pa.ArrowInvalid):
            table = _read(text, names, parsing, as_text).combine_chunks()
            if table.num_rows == len(events):
                return pa.table({name: self._values(name, table[name].chunk(0)) for name in names})
        return None

    def is_value(self, name: str, cell: bytes) -> bool:
        with suppress(pa.ArrowInvalid):
            if not (self.writes_na and cell == b"NA"):
                self._values(name, pa.array([cell]).cast(STRING))
            return True
        return False

    def _trimmed(self, event: bytes) -> bytes:
        """Without row numbers, or a tab after the last cell."""
        line = event.split(self.delimiter.encode(), self.row_numbers)[-1]
        return line[:-1] if line.endswith(b"\t") and line.count(b"\t") in LAYOUTS else line

    def _values(self, name: str, cells: pa.StringArray) -> pa.Array:
        if has_byte(cells, b'"') and self.delimiter == "\t":
            cells = self._unquoted(cells)
        if (is_empty := pc.equal(cells, "")).true_count:
            cells = pc.if_else(is_empty, None, cells)
        return _converted(cells, CELL_TYPES[name])

    def _unquoted(self, cells: pa.StringArray) -> pa.StringArray:
        inner = pc.utf8_slice_codeunits(cells, 1, -1)
        is_quoted = pc.match_substring_regex(cells, _IN_QUOTES)
        if self.quotes_all:  # R's write.table escapes a quote with a backslash.
            others = pc.if_else(
                pc.starts_with(cells, '"'), pc.replace_substring(inner, '\\"', '"'), cells
            )
        else:  # A cell is quoted only if it holds a quote. R's write_tsv doubles that alone.
            is_quoted = pc.and_(is_quoted, pc.match_substring(inner, '""'))
            others = pc.replace_substring(cells, '""', '"') if self.writes_na else cells
        return pc.if_else(is_quoted, pc.replace_substring(inner, '""', '"'), others)


def has_byte(cells: pa.StringArray, byte: bytes) -> bool:
    characters = cells.buffers()[2]
    return characters is not None and byte in characters.to_pybytes()


def _converted(cells: pa.StringArray, kind: pa.DataType) -> pa.Array:
    if kind == BOOLEAN and pc.ascii_is_decimal(cells).true_count:
        raise pa.ArrowInvalid("A number where a truth value belongs may be a shifted column")
    with suppress(pa.ArrowInvalid):
        return cells.cast(kind)
    if kind == TIMESTAMP:
        return pc.replace_substring_regex(cells, r"(Z|\+00:00| UTC)$", "").cast(kind)
    # A column of whole numbers with gaps becomes 2414774.0 in pandas, and may be 1e+05 in R.
    return cells.cast(DOUBLE if pa.types.is_integer(kind) else kind).cast(kind)


def _read(
    text: bytes, names: list[str], parsing: csv.ParseOptions, converting: csv.ConvertOptions
) -> pa.Table:
    # A block must hold any line. A larger one would not stay in the processor's cache.
    options = csv.ReadOptions(column_names=names, use_threads=False, block_size=MAX_LINE_BYTES + 2)
    return csv.read_csv(pa.py_buffer(text), options, parsing, converting)
