"""Random histories, and who each row's editor is, for counting by hand."""

from datetime import datetime, timedelta

from hypothesis import strategies as st

from tests.support.history_rows import edit

START = datetime(2020, 1, 1)
SYSTEM = ("Maintenance script", "imported>MediaWiki default")
IMPORTED = ("imported>Ada", "Fay")
# Each is a name, an id, and what history says of it.
EDITORS = [
    ("Ada", 1, {}),
    ("Bo", 2, {"event_user_registration_timestamp": START + timedelta(days=5)}),
    ("Cy", 3, {"event_user_creation_timestamp": START, "event_user_is_created_by_system": True}),
    ("Di", 4, {"event_user_creation_timestamp": START + timedelta(days=35)}),
    ("Tidybot", 5, {"event_user_is_bot_by_historical": ["name"]}),
    (
        "Ed",
        6,
        {"event_user_is_bot_by_historical": ["group"], "event_user_groups_historical": ["bot"]},
    ),
    ("~2020-1", 7, {"event_user_is_temporary": True}),
    (SYSTEM[0], 8, {}),
    (SYSTEM[1], None, {"event_user_is_anonymous": True}),
    *((name, None, {"event_user_is_anonymous": True}) for name in IMPORTED),
    ("192.0.2.1", None, {"event_user_is_anonymous": True}),
    ("Hidden", 9, {"event_user_is_anonymous": None, "revision_deleted_parts": ["user"]}),
]
# On and beside the edges of months, and of the 30th and 60th days.
TIMES = [
    START + timedelta(days=days, seconds=seconds)
    for days in (0, 5, 30, 31, 35, 60, 65, 95, 130)
    for seconds in (0, 1, 86399)
]
_EDITS = st.tuples(
    st.sampled_from(TIMES),
    st.sampled_from(EDITORS),
    st.integers(1, 4),
    st.sampled_from([None, -7, 20]),
    st.sampled_from([None, [], ["mobile web edit"], ["ios app edit", "visualeditor"]]),
    st.booleans(),
    st.sampled_from([1, 1, 5]),
)


@st.composite
def histories(draw):
    """Page 3 is a talk page, and page 4 is deleted. A revert undoes the page's last two edits."""
    rows, first_edits = [], {}
    for time, (name, user, facts), page, size, tags, is_revert, times in sorted(
        draw(st.lists(_EDITS, max_size=30)), key=lambda drawn: drawn[0]
    ):
        for _ in range(times):
            undone = [row for row in rows if row["page_id"] == page][-2:] * is_revert
            columns = {
                "wiki_db": "nnwiki",
                "snapshot": "2026-07",
                "event_timestamp": time,
                "event_user_text": name,
                "event_user_id": user,
                "event_user_is_anonymous": False,
                "event_user_first_edit_timestamp": (user and first_edits.setdefault(user, time))
                or None,
                "page_id": page,
                "page_title": f"Page_{page}",
                "page_namespace": int(page == 3),
                "page_namespace_historical": int(page == 3),
                "page_namespace_is_content": page != 3,
                "page_namespace_is_content_historical": page != 3,
                "revision_id": len(rows) + 1,
                "revision_text_bytes_diff": size,
                "revision_tags": tags,
                "revision_is_deleted_by_page_deletion": page == 4,
                "revision_is_identity_revert": bool(undone),
                "revision_is_identity_reverted": False,
            }
            rows.append(edit(**columns | facts))
            for row in undone:
                row["revision_is_identity_reverted"] = True
                row.setdefault("revision_first_identity_reverting_revision_id", len(rows))
    return rows


def name_of(row):
    return None if row.get("revision_deleted_parts") else row["event_user_text"]


def kind_of(row):
    if name_of(row) is None:
        return None
    if name_of(row) in SYSTEM:
        return "system"
    if row.get("event_user_is_bot_by_historical"):
        return "bot"
    if name_of(row) in IMPORTED:
        return "imported"
    if row.get("event_user_is_temporary"):
        return "temporary"
    return "anonymous" if row["event_user_is_anonymous"] else "person"


def month_of(row):
    return f"{row['event_timestamp']:%Y-%m}"


def grouped(rows, key):
    groups = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def net_bytes(rows):
    sizes = [size for row in rows if (size := row["revision_text_bytes_diff"]) is not None]
    return sum(sizes) if sizes else None
