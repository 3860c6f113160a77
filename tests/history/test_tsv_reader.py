import csv
from datetime import datetime

import pyarrow as pa
import pytest

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import real, shared
from wikiedits_assets.lakehouse.schema import type_name
from wikiedits_assets.mediawiki import unpack
from wikiedits_assets.mediawiki.history_columns import LAYOUTS
from wikiedits_assets.mediawiki.tsv_reader import MAX_LINE_BYTES, TsvReader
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
    "all at once": b"\xef\xbb\xbf" + (HEADER + b"\n" + CLEAN).replace(b"\n", b"\r\n")[:-2],
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_resaved_file_gives_the_same_rows(read, how):
    assert read(RESAVED[how]) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(b"\n", b"\tx\n"), "line 1: .* but this has 79"),
        (CLEAN.replace(b"\t", b","), "line 1: .* but this has 1"),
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
