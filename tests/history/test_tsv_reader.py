import csv
import io
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import real, shared
from wikiedits_assets.lakehouse.schema import type_name
from wikiedits_assets.mediawiki.packing import unpack
from wikiedits_assets.mediawiki.packing.formats import format_of
from wikiedits_assets.mediawiki.tsv.columns import LAYOUTS
from wikiedits_assets.mediawiki.tsv.dialects import CELL_TYPES
from wikiedits_assets.mediawiki.tsv.reader import MAX_LINE_BYTES, TsvReader
from wikiedits_assets.tables.history.table import HISTORY


def read_file(path):
    reader = TsvReader(path)
    rows = pa.concat_tables(reader.tables()).to_pylist()
    assert reader.rows == len(rows)
    return rows


@pytest.fixture(params=[2**22, 331], ids=["whole", "in small blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", request.param)
    return lambda content: read_file(write(tmp_path / "dump.tsv", content))


def test_the_table_has_the_published_columns():
    with shared("formats/history-columns.tsv").open() as file:
        published = list(csv.DictReader(file, delimiter="\t"))
    ours = [(column.name, type_name(column.type)) for column in HISTORY.columns]
    assert ours == [(row["column"], row["type"]) for row in published] + [("snapshot", "string")]
    for width, names in LAYOUTS.items():
        assert names == [row["column"] for row in published if int(row["first_layout"]) <= width]


@pytest.mark.parametrize("width", LAYOUTS)
def test_every_layout_gives_the_same_values(read, width):
    cells = event(
        event_log_id=5, event_user_id=6, event_user_is_temporary="true", revision_tags="a"
    )
    (newest,), (row,) = read(tsv(cells)), read(tsv(cells, width=width))
    assert row == {name: newest[name] for name in LAYOUTS[width]}


def test_the_format_has_no_quoting(read):
    comments = ['"Best" ever', '"open', 'close"']
    rows = read(tsv(*(event(event_comment=comment) for comment in comments)))
    assert [row["event_comment"] for row in rows] == comments


def test_escapes_are_undone_and_titles_stay_strings(read):
    titles = ["NaN", "null", "1984", r"C:\new"]
    rows = read(
        tsv(
            *(
                event(page_title=title, event_comment=r"a\rb\t C:\new \x", revision_tags=r"x\,y,z")
                for title in titles
            )
        )
    )
    assert [row["page_title"] for row in rows] == titles
    assert (rows[0]["event_comment"], rows[0]["revision_tags"]) == (
        "a\rb\t C:\new \\x",
        ["x,y", "z"],
    )
    assert (rows[0]["event_user_groups"], rows[0]["event_user_text"]) == ([], None)


CLEAN = tsv(*(event(n, revision_tags="last", revision_minor_edit="true") for n in range(9)))
HEADER = "\t".join(LAYOUTS[78]).encode() + b"\n"
RESAVED = {
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "header": HEADER + CLEAN,
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n\n \n") + b"\t" * 77 + b"\n",
    "no final newline": CLEAN[:-1],
    "spreadsheet's booleans": CLEAN.replace(b"true", b"TRUE"),
    "a tab after each line": CLEAN.replace(b"\n", b"\t\n"),
    "a tab after the last line": CLEAN[:-1] + b"\t",
    "all at once": b"\xef\xbb\xbf" + (HEADER + b"\n" + CLEAN).replace(b"\n", b"\r\n")[:-2],
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_file_gives_the_same_rows(read, how):
    assert read(RESAVED[how]) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(b"\n", b"\tx\n"), "line 1: .* but this has 79"),
        (CLEAN.replace(b"\t", b" "), "line 1: .* but this has 1"),
        (CLEAN.replace(b"\t", b",").replace(b",7,", b',"7,'), "line 8: it has 6. columns"),
        (CLEAN[:-20], "line 9: it has 65 columns where earlier lines have 78"),
        (CLEAN + tsv(event(), width=70), "line 10: it has 70 columns"),
        (
            CLEAN + b"\n" + tsv(event(page_id="1.5")) + CLEAN,
            "line 11: page_id is '1.5', not a bigint",
        ),
        (CLEAN + tsv(event(page_is_deleted="1")), "line 10: page_is_deleted is '1', not a boolean"),
        (
            CLEAN + tsv(event(at="2020-02-30 00:00:00")),
            "line 10: event_timestamp .* not a timestamp",
        ),
        (CLEAN + tsv(event(page_title="å")).replace(b"\xc3", b""), "line 10: page_title .* UTF-8"),
        (CLEAN + tsv(event(wiki_db="sewiki")), "line 10: its wiki is 'sewiki'"),
        (CLEAN + tsv(event(event_comment="x" * MAX_LINE_BYTES)), "line 10: it is over the limit"),
        (HEADER.replace(b"\tpage_id", b"\tuser_id") + CLEAN, "header has user_id where page_id"),
        (HEADER, "holds no events"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_file_and_line(read, content, message):
    with pytest.raises(UserError, match=f"dump.tsv.*{message}"):
        read(content)


def test_real_rows_give_the_values_that_stand_in_them():
    first, bot, block = read_file(real("history/enwiki-70-columns.tsv"))
    assert (
        first.items()
        >= {
            "event_timestamp": datetime(2001, 1, 15, 19, 27, 13),
            "event_user_id": 11313587,
            "page_title": "HomePage",
            "page_is_redirect": True,
            "revision_id": 908493298,
            "revision_is_from_before_page_creation": True,
        }.items()
    )
    assert "nationality    \t= [[Israel]]\n|" in bot["event_comment"]
    assert (bot["event_user_is_bot_by"], bot["revision_tags"]) == (["name", "group"], ["AWB"])
    assert (block["event_user_id"], block["user_id"]) == (None, 44332519)
    assert block["user_groups"] == ["extendedconfirmed", "ipblock-exempt"]
    zulu = read_file(real("history/zuwiki-78-columns.tsv"))
    assert [(row["revision_id"], row["revision_text_bytes_diff"]) for row in zulu] == [
        (4, 4624),
        (5, 46),
        (6, -175),
    ]


AWKWARD = tsv(
    event(100000, event_comment='say "hi", \\n', event_user_id=2414774, page_title="1984"),
    event(2, event_comment='two "" quotes', revision_minor_edit="true", revision_tags="a\\,b,c"),
    event(3, event_comment='"Best"', page_title="Blå", page_is_deleted="false"),
)


@pytest.mark.parametrize("names", [None, LAYOUTS[78]], ids=["numbered", "named"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": "\t"},
        {"sep": "\t", "header": False, "index": False},
        {"sep": "\t", "header": False, "quoting": csv.QUOTE_ALL},
        {"sep": ";", "index": False, "quoting": csv.QUOTE_NONNUMERIC},
    ],
    ids=str,
)
def test_what_pandas_saves_gives_the_same_rows(read, tmp_path, names, options):
    frame = pd.read_csv(io.BytesIO(AWKWARD), sep="\t", header=None, names=names, quoting=3)
    assert read(frame.to_csv(**options)) == read(AWKWARD)
    assert format_of(write(tmp_path / "saved", frame.to_csv(**options))) == "tsv"


def as_r_saves(content, function):
    """As readr 2.2 and R 4 write what they have read."""

    def cell(name, text):
        if not text or text in ("true", "false"):
            return text.upper() or "NA"
        if CELL_TYPES[name] != pa.string():
            return text.replace(" ", "T").replace(":00.0", ":00Z").replace("100000", "1e+05")
        if function == "write.table":
            return '"' + text.replace('"', '\\"') + '"'
        return text.replace('"', '""')

    rows = [[*map(cell, LAYOUTS[78], line.split("\t"))] for line in content.decode().splitlines()]
    if function == "write.table":
        rows = [[f'"V{n}"' for n in range(1, 79)], *([f'"{n}"', *r] for n, r in enumerate(rows))]
    else:
        rows = [[f"X{n}" for n in range(1, 79)], *rows]
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("function", ["write_tsv", "write.table"])
def test_what_r_saves_gives_the_same_rows(read, function):
    assert read(as_r_saves(AWKWARD, function)) == read(AWKWARD)


def test_a_published_file_keeps_what_looks_like_quoting_or_na(read):
    (row,) = read(tsv(event(event_comment='"a ""b"""', page_title="NA")) + b"\n")
    assert (row["event_comment"], row["page_title"]) == ('"a ""b"""', "NA")
