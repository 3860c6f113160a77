"""The filters that pick edits by a look at other rows, such as those of a month's newcomers."""

import re
from collections.abc import Callable
from dataclasses import replace
from textwrap import indent

from wikiedits_assets.explorer.queries.clauses import (
    Bind,
    condition,
    during_days,
    during_months,
    relation_of,
    scope,
    select,
    spellings,
)
from wikiedits_assets.explorer.queries.monthly_queries import EDITORS_IN_MONTH
from wikiedits_assets.explorer.views.menu import UNKNOWN
from wikiedits_assets.explorer.views.sections import EDITORS, EDITS
from wikiedits_assets.explorer.views.view import LATEST, LIVE, Filter, View
from wikiedits_assets.mediawiki.editors import IS_PERSON_BY_NAME
from wikiedits_assets.tables.link_history.table import LINK_HISTORY

_MONTH = "strftime(event_timestamp, '%Y-%m')"
_CATEGORY = "replace(substring(target, strpos(target, ':') + 1), '_', ' ')"
_OF_OTHER_EDITS = ("reverted_by", "reverts", "editor_edits", "page_edits")
_NAME_AND_DAYS = re.compile(r"(.*?)(?: from ([0-9-]{10}))?(?: to ([0-9-]{10}))?$", re.DOTALL)
_IN_LEVEL = {
    "1-4": "count(*) < 5",
    "5-24": "count(*) BETWEEN 5 AND 24",
    "25-99": "count(*) BETWEEN 25 AND 99",
    "100+": "count(*) >= 100",
}


def edit_condition(view: View, chosen: Filter, bind: Bind) -> str:
    """Returns the SQL of one of a view's filters on edits."""
    if chosen.dimension.name == "editor":
        names = tuple(spelling for name in chosen.values for spelling in spellings(name))
        return condition(replace(chosen, values=names), bind)
    if not (lookup := _LOOKUPS.get(chosen.dimension.name)):
        return condition(chosen, bind)
    key, query = lookup(replace(view, section=EDITS, subject=""), chosen, bind)
    return f"({key}) {'NOT IN' if chosen.excludes else 'IN'} (\n{indent(query, ' ' * 8)}\n    )"


def only_subject(view: View) -> tuple[str, str] | None:
    """Returns "page" and its id, or "editor" and their name, if a view reads no other's edits."""
    if any(chosen.dimension.name in _OF_OTHER_EDITS for chosen in view.filters):
        return None
    if view.subject:
        return view.section.name, view.subject
    # A page goes first, as its edits have just been read for its title.
    for chosen in sorted(view.whole, key=lambda chosen: chosen.dimension.name != "page"):
        (value, *others), name = chosen.values, chosen.dimension.name
        if name in ("page", "editor") and not (others or chosen.excludes or value == UNKNOWN):
            return name, value
    return None


def editors_view(view: View) -> View | None:
    """Returns the view of editor_month that a view's filters look editors up in, if they do."""
    if not any(_LOOKUPS.get(f.dimension.name) in (_in_month, _cohort) for f in view.filters):
        return None
    return View(EDITORS, view.wikis, snapshot=LATEST if view.snapshot == LIVE else view.snapshot)


def categories(view: View, bind: Bind) -> str:
    """Returns the SQL of each category's name and its number of pages, the largest first."""
    members = _members(view, bind, f"{_CATEGORY} AS name, count(*) AS pages")
    return f"{members}\nGROUP BY name\nORDER BY pages DESC, name"


def _members(view: View, bind: Bind, column: str, *also: str) -> str:
    conditions = ["kind = 'category'", "removed_revision_id IS NULL", *also]
    if view.wikis:
        conditions.append(f"wiki_id IN ({', '.join(map(bind, view.wikis))})")
    return select([column], LINK_HISTORY.name, conditions)


def _category(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    names = ", ".join(bind(name.replace("_", " ")) for name in chosen.values)
    members = _members(view, bind, "(wiki_id, page_id)", f"{_CATEGORY} IN ({names})")
    return "wiki_db, page_id", members


def _people(view: View, bind: Bind, key: str, condition: str) -> str:
    editors = editors_view(view)
    assert editors
    conditions = [*scope(editors, bind), IS_PERSON_BY_NAME, condition]
    return select([f"({key})"], relation_of(editors), conditions)


def _in_month(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    either = " OR ".join(EDITORS_IN_MONTH[value] for value in chosen.values)
    within = " AND ".join([*during_months(view, bind), f"({either})"])
    people = _people(view, bind, "wiki_db, user_text, month", within)
    return f"wiki_db, user_text, {_MONTH}", people


def _cohort(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    key = "wiki_db, user_text"
    began = " OR ".join(f"starts_with(min(cohort), {bind(value)})" for value in chosen.values)
    stayed = " AND sum(second_month_edits) > 0" * (chosen.dimension.name == "retained")
    people = _people(view, bind, key, "second_month_edits IS NOT NULL")
    return key, f"{people}\nGROUP BY {key}\nHAVING ({began}) AND sum(first_month_edits) > 0{stayed}"


def _reverter(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    by_them = f"user_text IN ({', '.join(map(bind, chosen.values))})"
    conditions = [*scope(view, bind), "is_revert", by_them]
    reverts = select(["(wiki_db, revision_id)"], relation_of(view), conditions)
    return "wiki_db, reverting_revision_id", reverts


def _reverted(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    """A value is a name, or such as "Ann from 2020-07-01 to 2020-07-31" for only those edits."""

    def theirs(value: str) -> str:
        name, first, last = _NAME_AND_DAYS.findall(value)[0]
        ends = ((">=", first), ("<=", last))
        days = (f"event_timestamp::DATE {sign} {bind(day)}" for sign, day in ends if day)
        return " AND ".join([f"user_text = {bind(name)}", *days])

    conditions = [*scope(view, bind), "is_reverted", f"({' OR '.join(map(theirs, chosen.values))})"]
    undone = select(["(wiki_db, reverting_revision_id)"], relation_of(view), conditions)
    return "wiki_db, revision_id", undone


def _activity(view: View, chosen: Filter, bind: Bind) -> tuple[str, str]:
    """As Wikistats does, it counts the whole month's edits of the kinds that the view has."""
    who = "user_text" if chosen.dimension.name == "editor_edits" else "page_id"
    key = f"wiki_db, {who}, {_MONTH}"
    conditions = scope(view, bind) + during_days(view.in_whole_months(), bind)
    conditions += [condition(f, bind) for f in view.whole if not f.dimension.reads_details]
    levels = " OR ".join(_IN_LEVEL[value] for value in chosen.values)
    counted = select([f"({key})"], relation_of(view), conditions)
    return key, f"{counted}\nGROUP BY {key}\nHAVING {levels}"


# Each gives some columns of an edit, and a query of the values that they must have.
_LOOKUPS: dict[str, Callable[[View, Filter, Bind], tuple[str, str]]] = {
    "category": _category,
    "editor_status": _in_month,
    "cohort": _cohort,
    "retained": _cohort,
    "reverted_by": _reverter,
    "reverts": _reverted,
    "editor_edits": _activity,
    "page_edits": _activity,
}
