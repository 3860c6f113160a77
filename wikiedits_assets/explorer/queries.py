"""Writes a view's SQL twice: with parameters to run, and with their values to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from textwrap import indent

from resources.errors import UserError
from wikiedits_assets.explorer.menu import ACTIVITY, NONE, UNKNOWN, WIKISTATS_TYPES, Dimension
from wikiedits_assets.explorer.periods import GRAINS
from wikiedits_assets.explorer.view import LATEST, LIVE, Filter, View
from wikiedits_assets.lakehouse.duckdb_session import literal
from wikiedits_assets.tables.wikistats_monthly.table import ACTIVITY_LEVELS

Value = str | int | bool
Bind = Callable[[Value], str]

_EDITS = {"edits": "sum(edit_count)"}
_SUMS = {
    "edits": _EDITS,
    "share": _EDITS,
    "net_bytes": _EDITS | {"net_bytes": "sum(text_bytes_diff)"},
    "revert_rate": _EDITS
    | {
        "reverted": "sum(edit_count * is_reverted::INT)",
        "judged": "sum(CASE WHEN is_reverted IS NOT NULL THEN edit_count END)",
    },
}
_HOUR_OF_WEEK = {"weekday": "isodow(left(ts, 10)::DATE)", "hour": "substr(ts, 12, 2)::INT"}


@dataclass(frozen=True)
class Query:
    """Its columns are the keys, then the edits behind each row if any, and last the measure."""

    text: str
    parameters: dict[str, Value]
    shown: str
    """The same query as `wikiedits sql` takes it."""


def relation_of(view: View) -> str:
    table = "wmf.wikistats_monthly" if view.is_wikistats else "wmf.edit_hourly"
    return table + {LATEST: "_latest", LIVE: "_now"}.get(view.snapshot, "")


def query_for(view: View) -> Query:
    """A time series must have its grain by now."""
    parameters: dict[str, Value] = {}

    def as_parameter(value: Value) -> str:
        parameters[name := f"p{len(parameters)}"] = value
        return f"${name}"

    def as_literal(value: Value) -> str:
        return literal(value) if isinstance(value, str) else str(value).lower()

    write = _wikistats if view.is_wikistats else _edits
    return Query(write(view, as_parameter), parameters, write(view, as_literal))


def _edits(view: View, bind: Bind) -> str:
    split = None if view.chart == "heat" else view.split
    keys = _time_keys(view) | ({split.name: split.expression} if split else {})
    sums = _SUMS[view.measure.name]
    counted = _select(_named(keys | sums), relation_of(view), _edits_conditions(view, bind))
    counted += "\nGROUP BY ALL"
    order = ", ".join(keys)
    if view.chart == "ranking":
        order = f"{view.measure.name} DESC NULLS LAST, {order}"
    if not (view.measure.is_percent or (split and split.is_array)):
        return f"{counted}\nORDER BY {order}"

    steps = {"counted": counted}
    whole = f"sum(edits) OVER ({f'PARTITION BY {view.grain}' if view.chart == 'series' else ''})"
    if split and split.is_array:
        # Equal arrays are counted first, so few are unnested. A share is of edits, not of items.
        steps["by_item"] = (
            f"SELECT * REPLACE (\n    {_items(split)} AS {split.name}\n), {whole} AS whole\n"
            "FROM counted"
        )
        totals = {name: f"sum({name})" for name in sums} | {"whole": "any_value(whole)"}
        steps["recounted"] = _select([*keys, *_named(totals)], "by_item") + "\nGROUP BY ALL"
        whole = "whole"
    measures = {
        "edits": [],
        "net_bytes": ["net_bytes"],
        "share": [f"round(100 * edits / {whole}, 2) AS share"],
        "revert_rate": ["round(100 * reverted / judged, 2) AS revert_rate"],
    }
    result = _select([*keys, "edits", *measures[view.measure.name]], list(steps)[-1])
    ctes = ",\n".join(f"{name} AS (\n{indent(step, '    ')}\n)" for name, step in steps.items())
    return f"WITH {ctes}\n{result}\nORDER BY {order}"


def _time_keys(view: View) -> dict[str, str]:
    if view.chart == "series":
        return {view.grain: GRAINS[view.grain].expression}
    return _HOUR_OF_WEEK if view.chart == "heat" else {}


def _edits_conditions(view: View, bind: Bind) -> list[str]:
    conditions = _scope(view, bind)
    # Compared as text, so that row groups outside the range are skipped by their statistics.
    if view.first_day:
        conditions.append(f"ts >= {bind(str(view.first_day))}")
    if view.last_day:
        conditions.append(f"ts < {bind(str(view.last_day + timedelta(days=1)))}")
    return conditions + [_condition(chosen, bind) for chosen in view.filters if chosen.values]


def _items(array: Dimension) -> str:
    """An unknown or empty array still gives a row."""
    return f"unnest(if({array.name} = [], ['{NONE}'], coalesce({array.name}, [NULL])))"


def _condition(chosen: Filter, bind: Bind) -> str:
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


def _wikistats(view: View, bind: Bind) -> str:
    """Picks rows and sums none: an editor may be in several months, types and wikis."""
    measure, split = view.measure, view.split
    if measure.name == "new_users" and (split or view.filters):
        raise UserError("New users have no editor type, page type or activity level. Clear those.")
    conditions = _scope(view, bind)
    if view.first_day:
        conditions.append(f"month >= {bind(f'{view.first_day:%Y-%m}')}")
    if view.last_day:
        conditions.append(f"month <= {bind(f'{view.last_day:%Y-%m}')}")
    conditions += [_condition(chosen, bind) for chosen in view.filters]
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
    return _select(["month", "wiki_db", *columns], relation_of(view), conditions) + "\nORDER BY ALL"


def _scope(view: View, bind: Bind) -> list[str]:
    conditions = [] if view.snapshot in (LATEST, LIVE) else [f"snapshot = {bind(view.snapshot)}"]
    if view.wikis:
        conditions.append(f"wiki_db IN ({', '.join(map(bind, view.wikis))})")
    return conditions


def _named(expressions: dict[str, str]) -> list[str]:
    return [sql if sql == name else f"{sql} AS {name}" for name, sql in expressions.items()]


def _select(columns: Sequence[str], relation: str, conditions: Sequence[str] = ()) -> str:
    listed = indent(",\n".join(columns), "    ")
    where = "\nWHERE " + "\n    AND ".join(conditions) if conditions else ""
    return f"SELECT\n{listed}\nFROM {relation}{where}"
