"""The pieces that the explorer's queries are written from."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from textwrap import indent

from wikiedits_assets.explorer.views.menu import NONE, UNKNOWN, Dimension
from wikiedits_assets.explorer.views.sections import EDITOR, PAGE
from wikiedits_assets.explorer.views.view import LATEST, LIVE, Filter, View
from wikiedits_assets.lakehouse.duckdb.session import literal

Value = str | int | bool
Bind = Callable[[Value], str]


def as_literal(value: Value) -> str:
    return literal(value) if isinstance(value, str) else str(value).lower()


def relation_of(view: View) -> str:
    name = view.section.table.name
    if view.reads_details:
        name = "wmf.edit_details"
    elif view.chart == "retention":
        name = "wmf.editor_retention"
    return name + {LATEST: "_latest", LIVE: "_now"}.get(view.snapshot, "")


def scope(view: View, bind: Bind) -> list[str]:
    conditions = [] if view.snapshot in (LATEST, LIVE) else [f"snapshot = {bind(view.snapshot)}"]
    if view.wikis:
        conditions.append(f"wiki_db IN ({', '.join(map(bind, view.wikis))})")
    if view.section is PAGE:
        conditions.append(f"page_id = {bind(int(view.subject))}")
    if view.section is EDITOR:
        conditions.append(f"user_text IN ({', '.join(map(bind, spellings(view.subject)))})")
    return conditions


def spellings(name: str) -> list[str]:
    """Returns what an editor's name may stand for: in a wiki's URL it has underscores."""
    return list(dict.fromkeys([name, name.replace("_", " ")]))


def during_days(view: View, bind: Bind) -> list[str]:
    """The column is compared as it is stored, so that row groups outside the range are skipped."""
    column = "event_timestamp" if view.reads_details else "ts"
    conditions = [f"{column} >= {bind(str(view.first_day))}"] if view.first_day else []
    if view.last_day:
        conditions.append(f"{column} < {bind(str(view.last_day + timedelta(days=1)))}")
    return conditions


def during_months(view: View, bind: Bind, column: str = "month") -> list[str]:
    ends = ((">=", view.first_day), ("<=", view.last_day))
    return [f"{column} {sign} {bind(f'{day:%Y-%m}')}" for sign, day in ends if day]


def condition(chosen: Filter, bind: Bind) -> str:
    dimension, column = chosen.dimension, chosen.dimension.expression
    marks = {UNKNOWN: f"{column} IS NULL"} | (
        {NONE: f"{column} = []"} if dimension.is_array else {}
    )
    tests = [marks[value] for value in chosen.values if value in marks]
    if values := [bind(_typed(dimension, v)) for v in chosen.values if v not in marks]:
        form = "list_has_any({}, [{}])" if dimension.is_array else "{} IN ({})"
        tests.insert(0, form.format(column, ", ".join(values)))
    either = " OR ".join(tests)
    if chosen.excludes:
        return f"({either}) IS NOT TRUE"  # Unknown values stay, unless they are ticked too.
    return f"({either})" if len(tests) > 1 else either


def _typed(dimension: Dimension, value: str) -> Value:
    if dimension.is_flag:
        return value == "yes"
    return int(value) if dimension.is_number else value


def named(expressions: dict[str, str]) -> list[str]:
    return [sql if sql == name else f"{sql} AS {name}" for name, sql in expressions.items()]


def select(columns: Sequence[str], relation: str, conditions: Sequence[str] = ()) -> str:
    listed = indent(",\n".join(columns), "    ")
    where = "\nWHERE " + "\n    AND ".join(conditions) if conditions else ""
    return f"SELECT\n{listed}\nFROM {relation}{where}"


def with_steps(steps: dict[str, str], result: str) -> str:
    ctes = ",\n".join(f"{name} AS (\n{indent(step, '    ')}\n)" for name, step in steps.items())
    return f"WITH {ctes}\n{result}"
