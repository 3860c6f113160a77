"""Reads a history dump, in any of its layouts, as typed Arrow tables."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from resources.errors import UserError
from wikiedits_assets.lakehouse.schema import STRING, STRINGS, type_name
from wikiedits_assets.mediawiki.history_columns import HISTORY_COLUMNS, LAYOUTS
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.unpack import text_blocks
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow

MAX_LINE_BYTES = 2**20

_TYPES = {column.name: column.type for column in HISTORY_COLUMNS}
_CELLS = csv.ConvertOptions(
    column_types={name: STRING if kind == STRINGS else kind for name, kind in _TYPES.items()},
    null_values=[""],
    strings_can_be_null=True,
    true_values=["true", "TRUE", "True"],
    false_values=["false", "FALSE", "False"],
)
_TABS = csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False)


@dataclass(frozen=True)
class _Lines:
    text: bytes
    first: int
    count: int

    def numbered_events(self) -> Iterator[tuple[int, bytes]]:
        """Without the blank lines and header rows that re-saving adds."""
        for number, line in enumerate(self.text.splitlines(), self.first):
            if line.strip() and not _is_header(line):
                yield number, line


class TsvReader:
    """After a whole read, `rows` and `span` say what the file held."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0
        self.span: Span | None = None
        with closing(self._lines()) as pieces:
            for lines in pieces:
                if event := next(lines.numbered_events(), None):
                    self._names = self._layout(*event)
                    self.database = event[1].partition(b"\t")[0].decode(errors="replace")
                    self._check_header(lines)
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
                    count = text.count(b"\n") or text.count(b"\r")
                    yield _Lines(text, number, count)
                    number += count
                elif len(rest := rest + block) > MAX_LINE_BYTES:
                    raise self._too_long(number)
        if rest:
            yield _Lines(rest, number, 1)

    def _layout(self, number: int, line: bytes) -> list[str]:
        if len(line) > MAX_LINE_BYTES:
            raise self._too_long(number)
        if line.startswith(b'"'):
            raise self._error(
                number, "its cells are quoted, as a dump's never are. Save it unquoted"
            )
        if not line.split(b"\t", 1)[-1].strip() and b"\t" in line:
            raise self._error(number, "it is a title, not an event. Remove it")
        if (width := line.count(b"\t") + 1) not in LAYOUTS:
            known = ", ".join(map(str, LAYOUTS))
            raise self._error(
                number, f"a history dump has {known} tab-separated columns, but this has {width}"
            )
        return LAYOUTS[width]

    def _check_header(self, lines: _Lines) -> None:
        if _is_header(line := lines.text.lstrip().splitlines()[0]):
            labels = line.decode(errors="replace").lower().replace('"', "").split("\t")
            for label, name in zip(labels, self._names, strict=False):
                if label != name and label in _TYPES:
                    raise UserError(f"{self.path}: its header has {label} where {name} belongs.")

    def _parse(self, lines: _Lines) -> tuple[pa.Table, int]:
        """The rows and, counted apart from the parser, how many there should be."""
        table, count = self._cells(lines.text), lines.count
        if table is None or table.num_rows != count:
            events = list(lines.numbered_events())
            table, count = self._cells(b"\n".join(line for _, line in events)), len(events)
            if table is None:
                raise self._diagnose(events)
        return _decoded(table), count

    def _cells(self, text: bytes) -> pa.Table | None:
        """None if any line is not an event of this wiki."""
        if not text:
            return pa.schema(
                (name, _CELLS.column_types[name]) for name in self._names
            ).empty_table()
        options = csv.ReadOptions(column_names=self._names, use_threads=False, block_size=len(text))
        try:
            table = csv.read_csv(pa.py_buffer(text), options, _TABS, _CELLS)
        except pa.ArrowInvalid:
            return None
        is_one_wiki = pc.unique(table["wiki_db"]).to_pylist() == [self.database]
        return table if is_one_wiki and not _has_long_line(text) else None

    def _diagnose(self, events: list[tuple[int, bytes]]) -> UserError:
        while len(events) > 1:
            half = events[: len(events) // 2]
            is_sound = self._cells(b"\n".join(line for _, line in half)) is not None
            events = events[len(half) :] if is_sound else half
        ((number, line),) = events
        cells = line.split(b"\t")
        if len(line) > MAX_LINE_BYTES:
            return self._too_long(number)
        if len(cells) != len(self._names):
            return self._error(
                number,
                f"it has {len(cells)} columns where earlier lines have {len(self._names)}. "
                "The file may be cut off",
            )
        for name, cell in zip(self._names, cells, strict=True):
            try:
                options = csv.ReadOptions(column_names=[name], block_size=2 * MAX_LINE_BYTES)
                csv.read_csv(pa.py_buffer(cell + b"\n"), options, _TABS, _CELLS)
            except pa.ArrowInvalid:
                kind = "text in UTF-8" if _TYPES[name] in (STRING, STRINGS) else None
                shown = cell.decode(errors="replace")[:60]
                return self._error(
                    number, f"{name} is {shown!r}, not {kind or f'a {type_name(_TYPES[name])}'}"
                )
        wiki = cells[0].decode()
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


def _is_header(line: bytes) -> bool:
    return bool(re.match(rb'"?wiki_db"?\t', line, re.IGNORECASE))


def _has_long_line(text: bytes) -> bool:
    start = 0
    while len(text) - start > MAX_LINE_BYTES:
        if not (start := text.rfind(b"\n", start, start + MAX_LINE_BYTES + 1) + 1):
            return True
    return False


def _decoded(table: pa.Table) -> pa.Table:
    """Titles and names cannot hold a tab or line break, so their backslashes are their own."""
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    columns["event_comment"] = _unescaped(columns["event_comment"])
    return pa.table(
        {
            name: _split(cells) if _TYPES[name] == STRINGS else cells
            for name, cells in columns.items()
        }
    )


def _has_backslash(cells: pa.StringArray) -> bool:
    characters = cells.buffers()[2]
    return characters is not None and b"\\" in characters.to_pybytes()


def _unescaped(cells: pa.StringArray) -> pa.StringArray:
    if _has_backslash(cells):
        for escape, character in (("\\t", "\t"), ("\\n", "\n"), ("\\r", "\r")):
            cells = pc.replace_substring(cells, escape, character)
    return cells


def _split(cells: pa.StringArray) -> pa.ListArray:
    if not _has_backslash(cells):
        lists = pc.split_pattern(cells, ",")
        return pa.ListArray.from_arrays(lists.offsets, lists.values)  # Turns nulls into [].
    # No cell can hold a raw line break, so one can stand in for an escaped comma.
    lists = pc.split_pattern(pc.replace_substring(cells, "\\,", "\n"), ",")
    items = _unescaped(pc.replace_substring(lists.values, "\n", ","))
    return pa.ListArray.from_arrays(lists.offsets, items)
