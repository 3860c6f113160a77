"""All that a request can choose from. No other name or expression reaches the SQL."""

from dataclasses import dataclass

from wikiedits_assets.lakehouse.schema import BOOLEAN, INT, STRINGS
from wikiedits_assets.mediawiki.editors import KINDS
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.wikistats_monthly.table import ACTIVITY_LEVELS, EDITOR_TYPE, PAGE_TYPE

UNKNOWN, NONE = "(unknown)", "(none)"
"""How a URL and a page spell null and the empty array."""
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Dimension:
    name: str
    title: str
    expression: str
    values: tuple[str, ...] = ()
    """In the order to show them. Empty where only the data can tell."""
    is_flag: bool = False
    is_number: bool = False
    is_array: bool = False
    needs: str = ""
    """What the source must have for it to be known: groups or tags."""


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    is_percent: bool = False
    has_levels: bool = False
    """Whether Wikistats splits it by activity level."""


def label_of(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return UNKNOWN if value is None else str(value)


def _column(name: str, title: str, needs: str = "") -> Dimension:
    (column,) = (column for column in EDIT_HOURLY.columns if column.name == name)
    return Dimension(
        name,
        title,
        expression=name,
        values=("yes", "no") if column.type == BOOLEAN else column.labels,
        is_flag=column.type == BOOLEAN,
        is_number=column.type == INT,
        is_array=column.type == STRINGS,
        needs=needs,
    )


def _classes(name: str, title: str, conditions: dict[str, str]) -> Dimension:
    """The first label whose condition holds, or unknown."""
    cases = "".join(f"\n    WHEN {test} THEN '{label}'" for label, test in conditions.items())
    return Dimension(name, title, f"CASE{cases}\nEND", tuple(conditions))


_FIRST_MONTH = "('Under 1 day', '1 to 7 days', '7 to 30 days')"
_NOT_PEOPLE = {"System account": KINDS["system"], "Bot": KINDS["bot"]}
PERSON, NO_ACCOUNT = "Registered person", "Person without an account"
IMPORTED = "Imported name"

GROUPS = {
    "Who": (
        _classes(
            "editor_kind",
            "Bot or person",
            {
                **_NOT_PEOPLE,
                IMPORTED: KINDS["imported"],
                NO_ACCOUNT: f"{KINDS['temporary']} OR {KINDS['anonymous']}",
                PERSON: KINDS["person"],
            },
        ),
        _classes(
            "experience",
            "Experience",
            {
                **_NOT_PEOPLE,
                IMPORTED: KINDS["imported"],
                "Temporary account": KINDS["temporary"],
                "IP address": KINDS["anonymous"],
                "Newcomer (under 30 days)": f"user_tenure_bucket IN {_FIRST_MONTH}",
                "Established": "user_tenure_bucket != 'Undefined'",
            },
        ),
        _column("user_tenure_bucket", "Account age"),
        _column("user_edit_count_bucket", "Edits so far"),
        _column("user_groups", "User group", needs="groups"),
        _column("user_is_anonymous", "Anonymous"),
        _column("user_is_temporary", "Temporary account"),
        _column("user_is_permanent", "Permanent account"),
        _column("user_is_imported", IMPORTED),
        _column("user_is_administrator", "Administrator", needs="groups"),
        _column("user_is_bot", "Bot by group", needs="groups"),
        _column("user_is_bot_by_name", "Bot by name"),
        _column("user_is_system", "System account"),
    ),
    "Where": (
        _column("wiki_db", "Wiki"),
        _column("project", "Project"),
        _column("namespace_name", "Namespace"),
        _column("namespace_id", "Namespace number"),
        _column("namespace_is_content", "Content page"),
        _column("namespace_is_talk", "Talk page"),
        _column("is_redirect_currently", "Redirect now"),
    ),
    "When": (
        Dimension("weekday", "Weekday", "dayname(left(ts, 10)::DATE)", WEEKDAYS),
        Dimension("hour_of_day", "Hour of day", "substr(ts, 12, 2)::INT", is_number=True),
    ),
    "How": (
        Dimension(
            "is_mobile", "Mobile", "(platform != 'Other')", ("yes", "no"), True, needs="tags"
        ),
        _column("platform", "Platform", needs="tags"),
        _column("interface", "Editing interface", needs="tags"),
        _column("revision_tags", "Tag", needs="tags"),
        _column("creates_new_page", "Creates a page"),
        _column("is_reverted", "Reverted"),
        _column("is_deleted", "Deleted since"),
    ),
}
DIMENSIONS = {dimension.name: dimension for group in GROUPS.values() for dimension in group}

MEASURES = {
    measure.name: measure
    for measure in (
        Measure("edits", "Edits"),
        Measure("share", "Share of edits", is_percent=True),
        Measure("net_bytes", "Net bytes"),
        Measure("revert_rate", "Revert rate", is_percent=True),
    )
}

WIKISTATS_MEASURES = {
    measure.name: measure
    for measure in (
        Measure("edits", "Edits"),
        Measure("editors", "Editors", has_levels=True),
        Measure("active_editors", "Active editors"),
        Measure("edited_pages", "Edited pages", has_levels=True),
        Measure("new_pages", "New pages"),
        Measure("new_users", "New users"),
        Measure("net_bytes", "Net bytes"),
        Measure("absolute_bytes", "Absolute bytes"),
    )
}
WIKISTATS_TYPES = {
    column.name: Dimension(column.name, title, column.name, column.labels)
    for column, title in ((EDITOR_TYPE, "Editor type"), (PAGE_TYPE, "Page type"))
}
ACTIVITY = Dimension("activity_level", "Activity level", "", tuple(ACTIVITY_LEVELS.values()))
WIKISTATS_SPLITS = WIKISTATS_TYPES | {ACTIVITY.name: ACTIVITY}
