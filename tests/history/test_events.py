"""History from revisions and a log: rows in, rows out."""

import random
from datetime import datetime

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.dumps import HIDDEN_USER, IP, page, revision, write, xml
from tests.support.logs import item, move
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.api.log import ACCOUNT_ROWS
from wikiedits_assets.mediawiki.logs.dump import read_log_dump
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.chunks import chunks, read_header
from wikiedits_assets.mediawiki.xml.reader import read_chunk
from wikiedits_assets.tables.deleted_revisions.table import DELETED_REVISIONS
from wikiedits_assets.tables.history.xml import batches, events


@pytest.fixture(scope="module")
def sql():
    with duckdb.connect() as connection:
        yield Session(connection)


@pytest.fixture
def history(sql, tmp_path):
    """Builds it, and returns a function that selects from it."""

    def build(pages, items, accounts=()):
        path = write(tmp_path / "pages.xml", xml(*pages))
        header = read_header(path)
        rows = pa.concat_tables(read_chunk(header, chunk) for chunk in chunks(path, header))
        log = read_log_dump(write(tmp_path / "log.xml", xml(*items)), header.titles)
        sources = events.Inputs(
            sql.relation("SELECT *, 0 AS _file, 0 AS _pos FROM $rows", rows=sql.from_arrow(rows)),
            log=sql.from_arrow(pa.concat_tables(log)),
            accounts=sql.from_arrow(pa.Table.from_pylist(list(accounts), ACCOUNT_ROWS)),
            tags=sql.relation(
                "SELECT 0 AS revision_id, [''] AS revision_tags, NULL AS revision_dt"
            ),
            deleted=sql.read_parquet(DELETED_REVISIONS.schema, []),
            namespaces=sql.relation("SELECT 12 AS namespace_id, true AS namespace_is_content"),
            has_log_events=True,
            has_accounts=bool(accounts),
        )
        query, arguments = events.history_query(sql, Partition("ours", "2020-01"), sources)
        built = sql.union(
            *(sql.materialize(query, **part) for part in events.in_slices(sql, arguments))
        )
        return lambda entity, columns: sql.rows(
            f"SELECT {columns} FROM $built WHERE event_entity = '{entity}'", built=built
        )

    return build


def titled(title, page_id, *numbers, **options):
    return page(page_id, *map(revision, numbers), title=title, **options)


def at(second):
    return f"2020-01-01T00:10:{second:02}Z"


def minor(number, second, summary, text="text"):
    comment = f"<comment>{summary}</comment>" if summary else '<comment deleted="deleted"/>'
    return revision(number, text, at(second), parent=number - 1, extra=f"<minor/>{comment}")


MINUTE_3 = "20200101000300"
MERGE = {"4::dest": "B", "5::mergepoint": "20200101000100"}
TITLES = {
    "there and back over the redirect": (
        [titled("A", 1, 1, 2, 5), titled("B", 3, 6)],
        [move(2, "A", "B"), item(4, "delete/delete_redir", "A"), move(5, "B", "A")],
        "ABAB",
    ),
    "swapped": (
        [titled("B", 1, 1, 3, 5), titled("A", 2, 2, 4)],
        [move(3, "A", "T"), move(4, "B", "A"), move(5, "T", "B")],
        "ABTAB",
    ),
    "restored after another page passed through": (
        [titled("B", 1, 1, 2), titled("Y", 2, 4, 5, 6)],
        [
            *(move(2, "A", "B"), item(3, "delete", "B"), move(5, "X", "B"), move(6, "B", "Y")),
            item(7, "delete/restore", "B"),
        ],
        "ABXBY",
    ),
    "merged by deleting, moving and restoring": (
        [titled("B", 2, 1, 2, 4)],
        [
            *(item(1, "create", "B"), item(2, "create", "A"), item(3, "delete", "B")),
            *(move(4, "A", "B"), item(5, "delete/restore", "B")),
        ],
        "BAB",
    ),
    "two pages that were edited in turn, then made one": (
        [
            page(
                2,
                *map(revision, (1, 2)),
                *(revision(n, parent=n - 2) for n in (3, 4, 6)),
                title="B",
            )
        ],
        [
            *(item(1, "create", "B"), item(2, "create", "A"), item(5, "delete", "B")),
            *(move(6, "A", "B"), item(7, "delete/restore", "B")),
        ],
        "BABAB",
    ),
    "merged, then moved": (
        [titled("A", 1, 3), titled("C", 2, 1, 2, 4)],
        [item(3, "merge", "A", MERGE), move(4, "B", "C")],
        "ABAC",
    ),
    "merged in part": (
        [titled("A", 1, 1, 6), titled("B", 2, 2, 3, 4)],
        [item(5, "merge", "A", MERGE | {"5::mergepoint": MINUTE_3, "7::mergestart": MINUTE_3})],
        "ABABA",
    ),
    "imported from before its page": (
        [titled("B", 1, 1, 2, 3)],
        [item(2, "create", "A"), move(3, "A", "B")],
        "AAB",
    ),
    "a hidden move": (
        [titled("C", 1, 1, 2, 3), titled("B", 2, 4)],
        [move(2, "A", "B"), item(3, "move", None)],
        "CCCB",
    ),
    "a move that is logged after its own revision": (
        [
            page(1, revision(1), minor(2, 0, "moved [[A]] to [[B]]"), title="B"),
            page(2, revision(3, at=at(0)), title="A"),
        ],
        [move(2, "A", "B", at=at(1))],
        "ABA",
    ),
    "likewise, with its summary hidden": (
        [page(1, revision(1), minor(2, 0, None), title="B")],
        [move(2, "A", "B", at=at(2))],
        "AB",
    ),
    "edited, moved and protected within a second": (
        [
            page(
                1,
                revision(1, "first", at(0)),
                minor(2, 0, "before moving [[A]] to [[B]]"),
                minor(3, 0, "moved [[A]] to [[B]]"),
                minor(4, 0, "protected [[B]]"),
                minor(5, 0, "links to [[A]] now go to [[B]]", "last"),
                title="B",
            )
        ],
        [item(1, "create", "A", at=at(0)), move(2, "A", "B", at=at(0))],
        "AABBB",
    ),
    "there and back within a second": (
        [
            page(
                1,
                revision(1),
                minor(2, 0, "[[A]] to [[B]]"),
                minor(3, 0, "[[B]] to [[A]]"),
                title="A",
            )
        ],
        [move(2, "A", "B", "1", at=at(0)), move(3, "B", "A", "1", at=at(1))],
        "ABA",
    ),
    "likewise, with the way there hidden": (
        [page(1, revision(1), minor(2, 0, None), minor(3, 0, "[[B]] to [[A]]"), title="A")],
        [move(2, "A", "B", "1", at=at(0)), move(3, "B", "A", "1", at=at(0))],
        "ABA",
    ),
    "likewise, with the way back hidden": (
        [page(1, revision(1), minor(2, 0, "[[A]] to [[B]]"), minor(3, 0, None), title="A")],
        [move(2, "A", "B", "1", at=at(0)), move(3, "B", "A", "1", at=at(0))],
        "ABA",
    ),
    "moved to a title that holds the old one, and protected twice": (
        [
            page(
                1,
                revision(1, at=at(0)),
                *(
                    minor(2, 0, "[[A]] to [[AB]]"),
                    minor(3, 0, "protected [[AB]]"),
                    minor(4, 0, None),
                ),
                title="AB",
            )
        ],
        [move(2, "A", "AB", at=at(0))],
        "A" + "AB" * 3,
    ),
    "a summary that is cut off": (
        [page(1, revision(1, at=at(0)), minor(2, 0, f"[[A]] to [[{'B' * 60}..."), title="B" * 99)],
        [move(2, "A", "B" * 99, at=at(0))],
        "A" + "B" * 99,
    ),
    "edited, moved, deleted and restored within a second": (
        [page(1, revision(1, at=at(0)), minor(2, 0, "[[A]] to [[B]]"), title="B")],
        [
            move(2, "A", "B", at=at(0)),
            *(item(3, "delete", "B", at=at(0)), item(4, "delete/restore", "B", at=at(0))),
        ],
        "AB",
    ),
    "an edit just before a move that saved no revision": (
        [page(1, revision(1), minor(2, 0, "typo", "better"), title="B")],
        [move(2, "A", "B", at=at(1))],
        "AA",
    ),
    "a log that is newer than the revisions": (
        [titled("B", 1, 1, 2)],
        [move(2, "A", "B"), item(3, "delete", "B"), item(4, "create", "B"), move(5, "B", "C")],
        "AB",
    ),
}


@pytest.mark.parametrize("case", TITLES)
def test_each_revision_has_the_title_of_its_time(history, case):
    pages, items, titles = TITLES[case]
    select = history(pages, items)
    assert "".join(title for (title,) in select("revision", "page_title_historical")) == titles
    kinds = select("page", "event_type, page_is_deleted")
    assert kinds.count(("create", False)) == len(pages)


def test_page_events(history):
    select = history(
        [
            titled("Help:B", 1, 1, 2, namespace=12),
            titled("A", 2, 3),
            page(4, revision(7, user=HIDDEN_USER), title="Secret"),
        ],
        [
            *(item(1, "create", "A"), move(2, "A", "Help:B", comment="better", user=2)),
            *(item(4, "create", "Talk:Spam"), item(5, "delete", "Talk:Spam")),
            *(item(6, "protect", "A"), item(7, "create", "Secret")),
        ],
    )
    assert select(
        "page",
        "event_log_id, event_type, event_user_id, page_id, page_title_historical, page_title, "
        "page_namespace_historical, page_namespace_is_content, page_is_deleted",
    ) == [
        (1, "create-page", 1, 1, "A", "B", 0, True, False),
        (None, "create", 1, 1, "A", "B", 0, True, False),
        (2, "move", 2, 1, "B", "B", 12, True, False),
        (None, "create", 1, 2, "A", "A", 0, True, False),
        (4, "create", 1, None, "Spam", "Spam", 1, False, True),
        (4, "create-page", 1, None, "Spam", "Spam", 1, False, True),
        (5, "delete", 1, None, "Spam", "Spam", 1, False, True),
        (7, "create-page", None, 4, "Secret", "Secret", 0, True, False),
        (None, "create", None, 4, "Secret", "Secret", 0, True, False),
    ]


def test_each_revision_has_its_editors_name_groups_and_blocks_of_the_time(history):
    for_a_while = {"4::oldgroups": [], "5::newgroups": ["bot"]}
    for_a_while["newmetadata"] = [{"expiry": "20200101000500"}]
    edits = [revision(number, user=2) for number in (2, 4, 6, 8, 10, 12)]
    select = history(
        [page(1, *edits, revision(13, user=IP))],
        [
            item(1, "newusers/create", "User:Old", user=2),
            item(3, "rights", "User:Old", for_a_while),
            item(7, "block", "User:Old", "90 seconds\nnocreate"),
            item(9, "renameuser", "User:Old", {"4::olduser": "Old", "5::newuser": "User 2"}),
            item(11, "rights", "User:User 2", "\nsysop"),
            item(14, "block", "User:192.0.2.1", "infinite\nanononly"),
        ],
    )
    then = "event_user_text_historical, event_user_is_bot_by_historical"
    assert select("revision", f"{then}, event_user_blocks_historical, event_user_groups") == [
        ("Old", [], [], ["sysop"]),
        ("Old", ["group"], [], ["sysop"]),
        ("Old", [], [], ["sysop"]),
        ("Old", [], ["nocreate"], ["sysop"]),
        ("User 2", [], [], ["sysop"]),
        ("User 2", [], [], ["sysop"]),
        ("192.0.2.1", [], [], []),
    ]
    assert select(
        "user",
        "event_type, user_id, user_text_historical, user_text, user_groups_historical, "
        "user_blocks, user_is_created_by_self, user_is_anonymous",
    ) == [
        ("create", 2, "Old", "User 2", [], [], True, False),
        ("altergroups", 2, "Old", "User 2", ["bot"], [], True, False),
        ("alterblocks", 2, "Old", "User 2", [], [], True, False),
        ("alterblocks", 2, "Old", "User 2", [], [], True, False),
        ("rename", 2, "User 2", "User 2", [], [], True, False),
        ("altergroups", 2, "User 2", "User 2", ["sysop"], [], True, False),
    ]


def test_the_list_of_accounts_gives_what_the_log_lacks(history):
    long_ago = datetime(2004, 1, 1)
    founder = {"user_id": 1, "user_text": "User 1", "registration_dt": long_ago}
    select = history(
        [page(1, revision(1), revision(2, user=2))], [], [founder | {"user_groups": ["sysop"]}]
    )
    assert select(
        "revision", "event_user_groups_historical, event_user_registration_timestamp"
    ) == [(["sysop"], long_ago), (None, None)]
    assert select("user", "event_timestamp, user_is_created_by_self") == [
        (long_ago, None),
        (minute(2), None),
    ]


def minute(number):
    return datetime(2020, 1, 1, 0, number)


def test_a_page_is_created_by_its_first_revision_even_if_that_was_imported(history):
    select = history([titled("A", 1, 1, 3)], [item(3, "create", "A")])
    assert select("page", "event_type, event_timestamp, page_creation_timestamp") == [
        ("create", minute(1), minute(3)),
        ("create-page", minute(3), minute(3)),
    ]
    assert select("revision", "revision_is_from_before_page_creation") == [(True,), (False,)]


def test_a_merge_is_one_event_of_the_page_that_it_took_from(history):
    twin = item(4, "merge/merge-into", "B", {"4::src": "A", "5::mergepoint": "20200101000100"})
    select = history(
        [titled("A", 1, 3), titled("B", 2, 1, 2)], [item(3, "merge", "A", MERGE), twin]
    )
    events = select("page", "event_type, page_id, page_title_historical")
    assert [row for row in events if row[0] != "create"] == [("merge", 1, "A")]


def test_an_item_that_is_logged_twice_counts_once(history):
    moves = [move(number, "A", "B", at="2020-01-01T00:02:00Z") for number in (2, 3)]
    select = history([titled("B", 1, 1, 4)], moves)
    assert select("page", "event_type, event_log_id") == [("create", None), ("move", 2)]
    assert select("revision", "page_title_historical") == [("A",), ("B",)]


def test_an_account_is_created_at_the_first_sign_of_it(history):
    registered = {"user_id": 2, "user_text": "User 2", "registration_dt": minute(4)}
    select = history(
        [page(1, revision(1, user=3), revision(2, user=4), revision(9, user=2))],
        [
            item(5, "newusers/create", "User:User 2", user=2),
            item(6, "newusers/autocreate", "User:User 3", user=3),
            item(7, "newusers/forcecreatelocal", "User:User 5", {"4::userid": 5}, user=2),
            item(8, "renameuser", "User:Old", "User 4", user=2),
        ],
        [registered | {"user_groups": []}],
    )
    by = "[user_is_created_by_self, user_is_created_by_system, user_is_created_by_peer]"
    columns = f"event_timestamp, user_id, user_text_historical, user_creation_timestamp, {by}"
    assert select("user", columns)[:4] == [
        (minute(1), 3, "User 3", minute(6), [False, True, False]),
        (minute(2), 4, "Old", None, [None] * 3),
        (minute(4), 2, "User 2", minute(5), [True, False, False]),
        (minute(7), 5, "User 5", minute(7), [False] * 3),
    ]


def block(number, action, block_id=None, flags="", length="infinite"):
    terms = {"5::duration": length, "6::flags": flags} if action != "unblock" else {}
    return item(number, f"block/{action}", "User:B", terms | {"blockId": block_id})


BLOCKS = {
    "one runs out, and one will": (
        [block(1, "block", None, "a", "2 minutes"), block(5, "block", None, "b", "1 hour")],
        {1: "a", 3: "", 5: "b"},
    ),
    "with no options": ([block(1, "block", None, "", "2 minutes")], {1: "", 3: ""}),
    "lifted before it runs out": (
        [block(1, "block", None, "a", "5 minutes"), block(2, "unblock")],
        {1: "a", 2: ""},
    ),
    "several": (
        [
            *(block(1, "block", 1, "a,b"), block(2, "block", 2, "b,c", "3 minutes")),
            *(block(3, "unblock", 1), block(4, "block", 3, "d"), block(6, "reblock", 3, "e")),
        ],
        {1: "a,b", 2: "a,b,c", 3: "b,c", 4: "b,c,d", 5: "d", 6: "e"},
    ),
    "one from before ids": (
        [block(1, "block", None, "a"), block(2, "block", 8, "b"), block(3, "unblock", 7)],
        {1: "a", 2: "a,b", 3: "b"},
    ),
    "materialized": (
        [block(1, "block", 1, "deferred", "3 minutes"), item(2, "block/materialize", "User:B")],
        {1: "deferred", 4: ""},
    ),
}


@pytest.mark.parametrize("case", BLOCKS)
def test_each_change_of_a_users_blocks_is_an_event(history, case):
    items, expected = BLOCKS[case]
    select = history([page(1, revision(30, user=IP))], items)
    found = select("user", "minute(event_timestamp), user_blocks_historical")
    assert [(at, ",".join(flags)) for at, flags in found] == list(expected.items())


def first_reverts(texts, parents):
    """By the definition, one position at a time."""
    found, bases = {}, {}
    for position, text in enumerate(texts):
        if text and text in bases and text != texts[parents[position]]:
            for passed in range(bases[text] + 1, position):
                found.setdefault(passed, position)
            bases[text] = position
        bases.setdefault(text, position)
    return [found.get(position) for position in range(len(texts))]


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(1, 60))
def test_reverts_equal_their_definition(sql, random, different):
    texts = random.choices([None, *map(str, range(different))], k=200)
    parents = [max(0, position - random.choice([1, 1, 1, 2])) for position in range(len(texts))]
    rows = pa.table({"n": range(len(texts)), "revision_sha1": texts, "parent": parents})
    revisions = sql.relation(
        """SELECT *, 1 AS page_id, 1 AS user_id, 1 AS revision_size, n + 1 AS revision_id,
        parent + 1 AS revision_parent_id, TIMESTAMP '2020-01-01' AS revision_dt FROM $rows""",
        rows=sql.from_arrow(rows),
    )
    edits = sql_beside(events.__file__, "edits.sql")
    query = f"SELECT revert_id - 1 FROM ({edits}) ORDER BY position"
    found = sql.rows(query, revisions=revisions, is_whole=False, names_parents=True)
    assert [position for (position,) in found] == first_reverts(texts, parents)


def test_a_log_in_batches_gives_the_same_rows(history, monkeypatch):
    chance, items = random.Random(1), []
    for number in range(20, 220):
        title, user = (f"{kind}{chance.randrange(60)}" for kind in ("P", "U"))
        kinds = [
            item(number, "newusers/create", f"User:{user}", user=number % 5 + 1),
            move(number, title, f"P{chance.randrange(60)}"),
            item(number, chance.choice(["delete", "delete/restore", "create"]), title),
            item(number, "renameuser", f"User:{user}", f"U{chance.randrange(60)}"),
            item(number, "rights", f"User:{user}", "\nbot"),
            item(number, "block", f"User:{user}", "2 days\nnocreate"),
        ]
        items.append(chance.choice(kinds).replace("2020-01-01", f"2020-01-{number // 10:02}"))

    def rows():
        built = history([titled(f"P{n}", n, n) for n in range(1, 20)], items)
        return [sorted(built(entity, "*"), key=repr) for entity in ("revision", "page", "user")]

    whole = rows()
    monkeypatch.setattr(batches, "ITEMS_PER_BATCH", 20)
    monkeypatch.setattr(events, "EVENTS_PER_SLICE", 50)
    assert rows() == whole
