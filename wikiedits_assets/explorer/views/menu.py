"""All that a request can choose from. No other name or expression reaches the SQL."""

from dataclasses import dataclass, field, replace

from wikiedits_assets.lakehouse.schema import BOOLEAN, INT, STRINGS
from wikiedits_assets.mediawiki.editors import KINDS
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.wikistats_monthly.table import ACTIVITY_LEVELS, EDITOR_TYPE, PAGE_TYPE

UNKNOWN, NONE = "(unknown)", "(none)"
"""How a URL and a page spell null and the empty array."""
MAX_CHOICES = 500
"""The values that a filter's list offers."""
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
    """What the source must have for it to be known: groups, tags or links."""
    wording: dict[str, str] = field(default_factory=dict, compare=False)
    """How a page words the values whose stored spelling would puzzle a reader."""
    reads_details: bool = False
    """Whether only single edits have it, and not their counts by hour."""

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that a filter may have, if it lists any."""
        return (*self.values, UNKNOWN) if self.values and self.expression else self.values

    def worded(self, label: str) -> str:
        return self.wording.get(label, label)


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    is_percent: bool = False
    has_levels: bool = False
    """Whether Wikistats splits it by activity level."""
    has_edits: bool = True
    """Whether there are edits behind its figures."""
    needs: str = ""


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
        wording={"Undefined": "No account, or unknown"} if "Undefined" in column.labels else {},
    )


def _classes(name: str, title: str, conditions: dict[str, str]) -> Dimension:
    """The first label whose condition holds, or unknown."""
    cases = "".join(f"\n    WHEN {test} THEN '{label}'" for label, test in conditions.items())
    return Dimension(name, title, f"CASE{cases}\nEND", tuple(conditions))


IS_NEWCOMER = "user_tenure_bucket IN ('Under 1 day', '1 to 7 days', '7 to 30 days')"
_NOT_PEOPLE = {"System account": KINDS["system"], "Bot": KINDS["bot"]}
PERSON, NO_ACCOUNT = "Registered person", "Person without an account"
IMPORTED = "Imported name"

_NAMESPACE = _column("namespace_name", "Namespace")
STANDARD_NAMESPACES = _NAMESPACE.values[:16]
# Those that every wiki has keep their standard names, so that wikis can be compared.
_NAMESPACE_NAME = """coalesce((
    SELECT any_value(name) FROM (
        SELECT wiki_db AS wiki, namespace_id AS id, namespace_name AS name FROM wmf.namespaces
    ) WHERE wiki = wiki_db AND id = namespace_id AND id > 15
), namespace_name)"""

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
                "Newcomer (under 30 days)": IS_NEWCOMER,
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
        replace(_NAMESPACE, expression=_NAMESPACE_NAME, values=()),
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
_LEVELS = {level: f"{level} edits" for level in ACTIVITY_LEVELS.values()}
CATEGORY = Dimension("category", "Category", "", needs="links", reads_details=True)
FILTERS = DIMENSIONS | {
    dimension.name: replace(dimension, reads_details=True)
    for dimension in (
        Dimension("page", "Page", "page_id", is_number=True),
        Dimension("editor", "Editor", "user_text"),
        Dimension("is_revert", "A revert", "is_revert", ("yes", "no"), is_flag=True),
        # Those with no expression are in lookups.py.
        CATEGORY,
        Dimension("reverted_by", "Reverted by", ""),
        Dimension("reverts", "Reverts edits by", ""),
        Dimension("editor_status", "Editors", "", ("New", "Returning", "Active")),
        Dimension("cohort", "New editors of", ""),
        Dimension("retained", "Retained editors of", ""),
        Dimension("editor_edits", "Editor's month", "", tuple(_LEVELS), wording=_LEVELS),
        Dimension("page_edits", "Page's month", "", tuple(_LEVELS), wording=_LEVELS),
    )
}
"""The dimensions, and what a view can be filtered by but not split by."""

ORDERS = {"newest": "Newest first", "oldest": "Oldest first", "largest": "Largest first"}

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
        Measure("new_users", "New users", has_edits=False, needs="log events"),
        Measure("net_bytes", "Net bytes"),
        Measure("absolute_bytes", "Absolute bytes"),
    )
}
_TYPES_IN_WORDS = {
    "anonymous": NO_ACCOUNT,
    "group-bot": "Bot by group",
    "name-bot": "Bot by name, or system account",
    "user": PERSON,
    "content": "Articles",
    "non-content": "Other pages",
}
WIKISTATS_TYPES = {
    column.name: Dimension(column.name, title, column.name, column.labels, wording=_TYPES_IN_WORDS)
    for column, title in ((EDITOR_TYPE, "Editor type"), (PAGE_TYPE, "Page type"))
}
ACTIVITY = Dimension("activity_level", "Activity level", "", tuple(_LEVELS), wording=_LEVELS)
WIKISTATS_SPLITS = WIKISTATS_TYPES | {ACTIVITY.name: ACTIVITY}
