"""Reads a history dump, in any of its layouts, as typed Arrow tables."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from resources.errors import UserError
from wikiedits_assets.lakehouse.schema import STRINGS, type_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.packing.unpack import count_line_feeds, text_blocks
from wikiedits_assets.mediawiki.tsv.columns import HISTORY_COLUMNS, LAYOUTS
from wikiedits_assets.mediawiki.tsv.dialects import (
    MAX_LINE_BYTES,
    Dialect,
    as_published,
    has_byte,
    header_labels,
)
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow

_TYPES = {column.name: column.type for column in HISTORY_COLUMNS}


@dataclass(frozen=True)
class _Lines:
    text: bytes
    first: int
    count: int

    def numbered_events(self) -> Iterator[tuple[int, bytes]]:
        """Without the blank lines and header rows that re-saving adds."""
        for number, line in enumerate(self.text.splitlines(), self.first):
            if line.strip(b" \t,;") and not header_labels(line):
                yield number, line


class TsvReader:
    """After a whole read, `rows` and `span` say what the file held."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0
        self.span: Span | None = None
        labels = None
        with closing(self._lines()) as pieces:
            for lines in pieces:
                labels = labels or header_labels(lines.text.lstrip(b"\r\n")[: 2**12])
                if first := list(islice(lines.numbered_events(), 100)):
                    self._dialect = Dialect.of(first[0][1])
                    self._names = self._layout(*first[0])
                    self._check_header(labels or [])
                    wiki = self._dialect.cells(first[0][1])[0]
                    self.database = wiki.decode(errors="replace").strip('"')
                    # Quotes in a published file are the text's own. In any other they may not be.
                    sample = b"\n".join(line for _, line in first)
                    is_plain = not labels and not self._dialect.quotes_all
                    self._is_published = is_plain and as_published(sample, self._names) is not None
                    return
        raise UserError(f"{path} holds no events.")

    def tables(self) -> Iterator[pa.Table]:
        """The columns of the file's own layout."""
        with closing(self._lines()) as pieces:
            for table, rows in in_threads(self._parse, pieces):
                self.rows += rows
                self._widen_span(table["event_timestamp"])
                yield table

    def scan(self) -> Span | None:
        for _ in self.tables():
            pass
        return self.span

    def _lines(self) -> Generator[_Lines, None, None]:
        rest, number = b"", 1
        with closing(text_blocks(self.path)) as blocks:
            for block in blocks:
                # A CR at the very end may be half of a CRLF.
                cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
                if cut:
                    text, rest = rest + memoryview(block)[:cut], block[cut:]
                    count = count_line_feeds(text) or text.count(b"\r")
                    yield _Lines(text, number, count)
                    number += count
                elif len(rest := rest + block) > MAX_LINE_BYTES:
                    raise self._too_long(number)
        if rest:
            yield _Lines(rest, number, 1)

    def _layout(self, number: int, line: bytes) -> list[str]:
        if len(line) > MAX_LINE_BYTES:
            raise self._too_long(number)
        if not line.split(b"\t", 1)[-1].strip() and b"\t" in line:
            raise self._error(number, "it is a title, not an event. Remove it")
        if (width := len(self._dialect.cells(line))) not in LAYOUTS:
            known = ", ".join(map(str, LAYOUTS))
            raise self._error(number, f"a history dump has {known} columns, but this has {width}")
        return LAYOUTS[width]

    def _check_header(self, labels: list[str]) -> None:
        for label, name in zip(labels, self._names, strict=False):
            if label != name and label in _TYPES:
                raise UserError(f"{self.path}: its header has {label} where {name} belongs.")

    def _parse(self, lines: _Lines) -> tuple[pa.Table, int]:
        """The rows and, counted apart from the parser, how many there should be."""
        if self._is_published and not _has_long_line(lines.text):
            table = as_published(lines.text, self._names)
            if self._is_of_this_wiki(table) and len(table or ()) == lines.count:
                return _decoded(table), lines.count
        events = list(lines.numbered_events())
        if (table := self._table(events)) is None:
            raise self._diagnose(events)
        return _decoded(table), len(events)

    def _table(self, events: list[tuple[int, bytes]]) -> pa.Table | None:
        """None if any line is not an event of this wiki."""
        lines = [line for _, line in events]
        if max(map(len, lines), default=0) > MAX_LINE_BYTES:
            return None
        table = as_published(b"\n".join(lines), self._names) if self._is_published else None
        table = self._dialect.table(lines, self._names) if table is None else table
        return table if self._is_of_this_wiki(table) else None

    def _is_of_this_wiki(self, table: pa.Table | None) -> bool:
        return table is not None and {*table["wiki_db"].unique().to_pylist()} <= {self.database}

    def _diagnose(self, events: list[tuple[int, bytes]]) -> UserError:
        while len(events) > 1:
            half = events[: len(events) // 2]
            events = half if self._table(half) is None else events[len(half) :]
        ((number, line),) = events
        if len(line) > MAX_LINE_BYTES:
            return self._too_long(number)
        if len(cells := self._dialect.cells(line)) != len(self._names):
            return self._error(
                number,
                f"it has {len(cells)} columns where earlier lines have {len(self._names)}. "
                "The file may be cut off",
            )
        for name, cell in zip(self._names, cells, strict=True):
            if not self._dialect.is_value(name, cell):
                kind = type_name(_TYPES[name])
                wanted = "text in UTF-8" if "string" in kind else f"a{'n' * (kind == 'int')} {kind}"
                shown = cell.decode(errors="replace")[:60]
                return self._error(number, f"{name} is {shown!r}, not {wanted}")
        if (wiki := cells[0].decode().strip('"')) == self.database:
            return self._error(number, "a quote is opened and not closed")
        return self._error(number, f"its wiki is {wiki!r}, but the file began as {self.database!r}")

    def _widen_span(self, times: pa.ChunkedArray) -> None:
        is_plausible = pc.and_(pc.greater_equal(times, FIRST_WIKI_EDIT), pc.less(times, tomorrow()))
        first, last = pc.min_max(times.filter(is_plausible)).as_py().values()
        if first:
            known = self.span or Span(first=first, last=last)
            self.span = Span(first=min(first, known.first), last=max(last, known.last))

    def _too_long(self, number: int) -> UserError:
        return self._error(number, f"it is over the limit of {MAX_LINE_BYTES // 2**20} MiB")

    def _error(self, number: int, cause: str) -> UserError:
        return UserError(f"{self.path}, line {number:,}: {cause}.")


def _has_long_line(text: bytes) -> bool:
    start = 0
    while len(text) - start > MAX_LINE_BYTES:
        if not (start := text.rfind(b"\n", start, start + MAX_LINE_BYTES + 1) + 1):
            return True
    return False


def _decoded(table: pa.Table) -> pa.Table:
    """Titles and names cannot hold a tab or line break, so their backslashes are their own."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    columns["event_comment"] = _unescaped(columns["event_comment"].combine_chunks())
    return pa.table(
        {
            name: _split(cells.combine_chunks()) if _TYPES[name] == STRINGS else cells
            for name, cells in columns.items()
        }
    )


def _unescaped(cells: pa.StringArray) -> pa.StringArray:
    if has_byte(cells, b"\\"):
        for escape, character in (("\\t", "\t"), ("\\n", "\n"), ("\\r", "\r")):
            cells = pc.replace_substring(cells, escape, character)
    return cells


def _split(cells: pa.StringArray) -> pa.ListArray:
    if not has_byte(cells, b"\\"):
        lists = pc.split_pattern(cells, ",")
        return pa.ListArray.from_arrays(lists.offsets, lists.values)  # Turns nulls into [].
    # No cell can hold a raw line break, so one can stand in for an escaped comma.
    lists = pc.split_pattern(pc.replace_substring(cells, "\\,", "\n"), ",")
    items = _unescaped(pc.replace_substring(lists.values, "\n", ","))
    return pa.ListArray.from_arrays(lists.offsets, items)
