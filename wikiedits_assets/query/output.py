"""Writes a query's rows as a table, CSV, TSV, JSON Lines or Parquet."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO
from uuid import uuid4

import duckdb
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import literal, quoted

MAX_TABLE_ROWS = 1000
_MAX_CELL_CHARACTERS = 2000
_NUMBER = re.compile(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal")
_HUGEINT = re.compile(r"""'[^']*'|"[^"]*"|\bU?HUGEINT\b(?! )""")
_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def print_table(
    out: TextIO, names: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[bool]
) -> None:
    headers = [
        Column(_inert(name), justify="right" if is_number else "left", overflow="fold")
        for name, is_number in zip(names, numeric, strict=True)
    ]
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_inert, row))
    # Only a terminal has an edge to wrap at, and only so many columns fit within one.
    console = Console(file=out)
    if not out.isatty() or 10 * len(names) > console.width:
        console = Console(file=out, width=1_000_000)
    console.print(table)


def _inert(value: object) -> Text:
    """Text that a terminal shows, and does not act on."""
    if value is None:
        return Text("NULL", style="dim")
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value)))


def show(rows: duckdb.DuckDBPyRelation, out: TextIO) -> bool:
    """Returns whether anything was cut."""
    as_text = ", ".join(
        f"left(#{number}::VARCHAR, {_MAX_CELL_CHARACTERS + 1})"
        for number in range(1, len(rows.columns) + 1)
    )
    fetched = rows.limit(MAX_TABLE_ROWS + 1).project(as_text).fetchall()
    shown = [
        [f"{c[:-1]}…" if c and len(c) > _MAX_CELL_CHARACTERS else c for c in row]
        for row in fetched[:MAX_TABLE_ROWS]
    ]
    print_table(out, rows.columns, shown, [bool(_NUMBER.fullmatch(t.id)) for t in rows.types])
    return shown != [list(row) for row in fetched]


def save(rows: duckdb.DuckDBPyRelation, file_format: str, path: Path) -> int:
    """Returns how many cells were given an apostrophe, which only CSV does."""
    if file_format == "parquet":
        _save_parquet(rows, path)
        return 0
    if file_format != "csv":
        _copy(rows, file_format, path)
        return 0
    # A sequence counts while the rows are written, so that the query runs only once.
    counter = f"apostrophes_{uuid4().hex}"
    rows.query("result", f"CREATE TEMPORARY SEQUENCE {counter} MINVALUE 0 START 0")
    try:
        _copy(rows.project(", ".join(_spreadsheet_safe(rows, counter))), file_format, path)
        counted = rows.query("result", f"SELECT nextval('{counter}')")
        assert counted is not None
        ((cells,),) = counted.fetchall()
    finally:
        rows.query("result", f"DROP SEQUENCE {counter}")
    return int(cells) + sum(bool(re.match(_FORMULA, name)) for name in rows.columns)


def with_integers_as(kind: str, rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Casts 128-bit integers, as every sum is, which Parquet and R would round to doubles."""

    def narrowed(given: str) -> str:
        return _HUGEINT.sub(lambda match: match[0] if match[0][0] in "'\"" else kind, given)

    cells = []
    for number, (name, given) in enumerate(zip(rows.columns, map(str, rows.types), strict=True), 1):
        cast = f"::{narrowed(given)}" if narrowed(given) != given else ""
        cells.append(_labelled(f"#{number}{cast}", name))
    return rows.project(", ".join(cells))


def _save_parquet(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Tries 64 bits first, as pandas and R read those as numbers."""
    for kind in ("BIGINT", "DECIMAL(38, 0)"):
        try:
            return _copy(with_integers_as(kind, rows), "parquet", path)
        except duckdb.ConversionException as error:
            if not re.search(r"INT128|DECIMAL\(38,0\)", str(error)):
                raise
    raise UserError("Parquet has no type for a number of over 38 digits. Cast it to VARCHAR.")


def _copy(rows: duckdb.DuckDBPyRelation, file_format: str, path: Path) -> None:
    if file_format == "jsonl":
        rows = rows.project(", ".join(_json_safe(rows)))
    options = {
        "csv": "FORMAT csv, HEADER",
        "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
        "jsonl": "FORMAT json",
        "parquet": "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '32MB'",
    }[file_format]
    rows.query("result", f"COPY result TO {literal(str(path))} ({options})")


def _spreadsheet_safe(rows: duckdb.DuckDBPyRelation, counter: str) -> Iterable[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    apostrophe = f"if(nextval('{counter}') < 0, NULL, '''')"
    for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), start=1):
        cell = f"#{number}"
        if not _NUMBER.fullmatch(kind.id) and kind.id != "interval":
            text = f"{cell}::VARCHAR"
            cell = (
                f"if(regexp_matches({text}, {literal(_FORMULA)}), {apostrophe} || {text}, {text})"
            )
        yield _labelled(cell, f"'{name}" if re.match(_FORMULA, name) else name)


def _json_safe(rows: duckdb.DuckDBPyRelation) -> Iterable[str]:
    """JSON has no NaN or infinity, and a division by zero gives one."""
    for number, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), start=1):
        cell = f"#{number}"
        is_float = kind.id in ("float", "double")
        yield _labelled(f"if(isfinite({cell}), {cell}, NULL)" if is_float else cell, name)


def _labelled(cell: str, label: str) -> str:
    return f"{cell} AS {quoted(label)}"
