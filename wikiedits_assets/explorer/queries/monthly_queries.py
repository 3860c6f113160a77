"""The SQL of the charts that read monthly tables. No count of editors is summed across wikis."""

from resources.errors import UserError
from wikiedits_assets.explorer.queries.clauses import (
    Bind,
    condition,
    during_months,
    named,
    relation_of,
    scope,
    select,
)
from wikiedits_assets.explorer.views.menu import ACTIVITY, WIKISTATS_TYPES
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.lakehouse.duckdb.session import literal
from wikiedits_assets.mediawiki.editors import IS_PERSON_BY_NAME
from wikiedits_assets.tables.wikistats_monthly.table import ACTIVITY_LEVELS

IS_NEW = "strftime(first_edit_dt, '%Y-%m') >= month"
"""Whether a row of editor_month is of the month of its editor's first edit."""
EDITORS_IN_MONTH = {
    "New": IS_NEW,
    "Returning": f"NOT {IS_NEW}",
    "Active": "edits - deleted_edits >= 5",
}


def wikistats(view: View, bind: Bind) -> str:
    """Picks rows and sums none: an editor may be in several months, types and wikis."""
    measure, split = view.measure, view.split
    if measure.name == "new_users" and (split or view.filters):
        raise UserError("New users have no editor type, page type or activity level. Clear those.")
    conditions = scope(view, bind) + during_months(view, bind)
    conditions += [condition(chosen, bind) for chosen in view.filters]
    filtered = [chosen.dimension for chosen in view.filters]
    conditions += [
        f"{name} {'IS DISTINCT FROM' if dimension == split else '='} 'all'"
        for name, dimension in WIKISTATS_TYPES.items()
        if dimension not in filtered
    ]
    columns = [split.name, measure.name] if split else [measure.name]
    if split == ACTIVITY:
        if not measure.has_levels:
            raise UserError("Only editors and edited pages have activity levels. Choose one.")
        counts = ", ".join(f"{measure.name}_{suffix}" for suffix in ACTIVITY_LEVELS)
        columns = [
            f"unnest([{', '.join(map(literal, ACTIVITY.values))}]) AS {ACTIVITY.name}",
            f"unnest([{counts}]) AS {measure.name}",
        ]
    return select(["month", "wiki_db", *columns], relation_of(view), conditions) + "\nORDER BY ALL"


def editors(view: View, bind: Bind) -> str:
    counts = {
        f"{kind.lower()}_editors": f"count_if({test})" for kind, test in EDITORS_IN_MONTH.items()
    }
    conditions = [*scope(view, bind), *during_months(view, bind), IS_PERSON_BY_NAME]
    counted = select(["month", "wiki_db", *named(counts)], relation_of(view), conditions)
    return f"{counted}\nGROUP BY ALL\nORDER BY ALL"


def retention(view: View, bind: Bind) -> str:
    columns = {
        "cohort": "left(cohort, 4)" if view.grain == "year" else "cohort",
        "wiki_db": "wiki_db",
        "new_editors": "sum(new_editors)",
        "retained": "sum(retained)",
        "retention_percent": "round(100 * sum(retained) / sum(new_editors), 2)",
    }
    conditions = scope(view, bind) + during_months(view, bind, "cohort")
    counted = select(named(columns), relation_of(view), conditions)
    return f"{counted}\nGROUP BY 1, 2\nORDER BY 1 DESC, 2"
