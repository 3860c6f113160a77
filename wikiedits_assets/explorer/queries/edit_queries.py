"""The SQL of the charts and lists that count edits."""

from wikiedits_assets.explorer.queries.clauses import (
    Bind,
    during_days,
    named,
    relation_of,
    scope,
    select,
    with_steps,
)
from wikiedits_assets.explorer.queries.lookups import edit_condition
from wikiedits_assets.explorer.queries.totals import (
    KIND_LABELS,
    edits_column,
    totals_name,
    totals_table,
)
from wikiedits_assets.explorer.views.menu import DIMENSIONS, NONE, Dimension
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.explorer.views.view import LIVE, View

MAX_LISTED = 1000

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
_HOUR_OF_WEEK = {
    "weekday": "isodow(left(ts, 10)::DATE)",
    "hour": DIMENSIONS["hour_of_day"].expression,
}


def _at_last_edit(expression: str) -> str:
    return f"arg_max({expression}, event_timestamp)"


OF_PAGE = {
    "namespace_id": _at_last_edit("page_namespace_id"),
    "page_title": _at_last_edit("page_title"),
}
OF_EDITOR = {"editor_kind": _at_last_edit(DIMENSIONS["editor_kind"].expression)}
# A recording of recent changes has no page ids, so there the title tells pages apart.
_IF_NO_ID = {"title_if_no_id": "if(page_id IS NULL, namespace_id || ':' || page_title, NULL)"}
_KINDS = "".join(f"\n    WHEN '{kind}' THEN '{label}'" for kind, label in KIND_LABELS.items())
_IN_TOTALS = {
    "editor_kind": f"CASE editor_kind{_KINDS}\nEND",
    "reverted": "reverted_edits",
    "judged": "judged_edits",
}


def chart(view: View, bind: Bind, wikis: str) -> str:
    """A time series, a ranking or a heat map. `wikis` labels the rows, unless wikis split them."""
    split, facet = view.shown_split, view.shown_facet
    keys = {"series": _period(view), "heat": _HOUR_OF_WEEK}.get(view.chart, {})
    keys = keys | {dimension.name: dimension.expression for dimension in (facet,) if dimension}
    # A share is of the edits in its period and its panel.
    within = f"PARTITION BY {', '.join(keys)}" if view.chart == "series" else ""
    keys |= {split.name: split.expression} if split else {}
    label = [] if "wiki_db" in keys else [f"{bind(wikis)} AS wiki_db"]
    order = ", ".join(keys)
    if view.chart == "ranking":
        order = f"{view.measure.name} DESC NULLS LAST, {order}"

    sums = counts = _SUMS[view.measure.name]
    whole = f"sum(edits) OVER ({within})"
    if view.part:
        tests = [edit_condition(view, chosen, bind) for chosen in view.part]
        # With no split to show them as unknown, edits that cannot be judged are left out.
        known = " AND ".join(f"({test}) IS NOT NULL" for test in tests)
        counts = {
            "edits": f"sum(if({' AND '.join(tests)}, edit_count, 0))",
            "all_edits": "sum(edit_count)" if split else f"sum(if({known}, edit_count, NULL))",
        }
        whole = f"sum(all_edits) OVER ({within})"
    if not (view.measure.is_percent or (split and split.is_array)):
        counted = select_edits(view, bind, named(keys | counts) + label)
        return f"{counted}\nGROUP BY ALL\nORDER BY {order}"

    steps = {"counted": f"{select_edits(view, bind, named(keys | counts))}\nGROUP BY ALL"}
    if split and split.is_array:
        # Equal arrays are counted first, so few are unnested. A share is of edits, not of items.
        steps["by_item"] = (
            f"SELECT * REPLACE (\n    {_items(split)} AS {split.name}\n), {whole} AS whole\n"
            "FROM counted"
        )
        totals = {name: f"sum({name})" for name in sums} | {"whole": "any_value(whole)"}
        steps["recounted"] = select([*keys, *named(totals)], "by_item") + "\nGROUP BY ALL"
        whole = "whole"
    result = select([*keys, "edits", *_measure(view, whole), *label], list(steps)[-1])
    if view.part and split:
        result += f"\n{'WHERE' if split.is_array else 'QUALIFY'} edits > 0"
    return with_steps(steps, f"{result}\nORDER BY {order}")


def top_list(view: View, bind: Bind) -> str:
    """Where no totals serve, only those that are listed are described, as that is slow."""
    key, keys, shown = _listed_by(view)
    order = [*dict.fromkeys([f"{view.measure.name} DESC", "edits DESC", *keys])]
    measure = _measure(view, "(SELECT sum(edits) FROM counted)")
    if totals_table(view):
        result = select(["wiki_db", key, *shown, "edits", *measure], "counted", ["edits > 0"])
        steps = _from_totals(view, bind)
        return with_steps(steps, f"{result}\nORDER BY {', '.join(order)}\n{_limit(view)}")
    counted = select_edits(view, bind, named(keys | _SUMS[view.measure.name]))
    # Unlike single values, rows with a null in the same place are equal.
    is_listed = f"({', '.join(keys.values())}) IN (SELECT ({', '.join(keys)}) FROM listed)"
    steps = {
        "counted": f"{counted}\nGROUP BY ALL",
        "listed": select([*keys, "edits", *measure], "counted")
        + f"\nORDER BY {', '.join(order)}\n{_limit(view)}",
        "described": f"{select_edits(view, bind, named(keys | shown), is_listed)}\nGROUP BY ALL",
    }
    columns = ["listed.wiki_db", f"listed.{key}", *shown]
    columns += dict.fromkeys(["edits", *[view.measure.name] * bool(measure)])
    same = " AND ".join(f"listed.{name} IS NOT DISTINCT FROM described.{name}" for name in keys)
    result = select(columns, f"listed JOIN described ON {same}")
    return with_steps(steps, f"{result}\nORDER BY listed.{', listed.'.join(order)}")


def all_totals(view: View, bind: Bind) -> str:
    """Returns the SQL for every row of a top list of all time, in no order."""
    return with_steps(_from_totals(view, bind), "FROM counted")


def _listed_by(view: View) -> tuple[str, dict[str, str], dict[str, str]]:
    """Returns a top list's main key, all its keys, and the columns that describe a row."""
    if view.chart == "pages":
        return "page_id", {"wiki_db": "wiki_db", "page_id": "page_id"} | _IF_NO_ID, OF_PAGE
    return "user_text", {"wiki_db": "wiki_db", "user_text": "user_text"}, OF_EDITOR


def _from_totals(view: View, bind: Bind) -> dict[str, str]:
    """Returns the steps that give `counted` from stored totals, with any live edits added."""
    (_, keys, shown), table = _listed_by(view), totals_table(view)
    assert table
    sums = _SUMS[view.measure.name]
    stored = _IN_TOTALS | {"edits": str(edits_column(view))}
    columns = keys | {name: stored.get(name, name) for name in (*shown, *sums)}
    past = select(named(columns), totals_name(view, table), scope(view, bind))
    if view.snapshot != LIVE:
        return {"counted": past}
    live = select_edits(view, bind, named(keys | shown | sums), "snapshot = 'live'")
    both = {name: f"coalesce(live.{name}, past.{name})" for name in (*keys, *shown)} | {
        name: f"coalesce(live.{name} + past.{name}, live.{name}, past.{name})" for name in sums
    }
    same = " AND ".join(f"past.{name} IS NOT DISTINCT FROM live.{name}" for name in keys)
    counted = select(named(both), f"past FULL JOIN live ON {same}")
    return {"past": past, "live": f"{live}\nGROUP BY ALL", "counted": counted}


def reverts(view: View, bind: Bind) -> str:
    """The range is that of the reverted edits. Their reverts may come later."""
    relation, during = relation_of(view), during_days(view, bind)
    steps = {
        "undone": select(
            ["wiki_db", "user_text AS reverted", "reverting_revision_id AS revision_id"],
            relation,
            [*scope(view, bind), *during, "is_reverted"],
        ),
        "undoing": select(
            ["wiki_db", "user_text AS reverter", "revision_id"],
            relation,
            [*scope(view, bind), *during[: bool(view.first_day)], "is_revert"],
        ),
    }
    counts = {"reverts": "count(DISTINCT revision_id)", "reverted_edits": "count(*)"}
    result = select(
        ["wiki_db", "reverter", "reverted", *named(counts)],
        "undone JOIN undoing USING (wiki_db, revision_id)",
        ["reverter != reverted"],
    )
    order = "reverts DESC, reverted_edits DESC, wiki_db, reverter, reverted"
    return with_steps(steps, f"{result}\nGROUP BY ALL\nORDER BY {order}\n{_limit(view)}")


def sorted_edits(view: View, bind: Bind, columns: list[str], order: str) -> str:
    """Returns the SQL of a list's edits, from the first that it does not skip."""
    # Their times are found first, as sorting whole edits keeps every title and summary.
    times = select_edits(view, bind, ["event_timestamp"])
    first = f"{times}\nORDER BY {order}\nLIMIT {view.skip + MAX_LISTED}"
    edits = select_edits(view, bind, columns, "event_timestamp IN (FROM times)")
    return with_steps({"times": first}, f"{edits}\nORDER BY {order}\n{_limit(view)}")


def _limit(view: View) -> str:
    return f"LIMIT {MAX_LISTED}" + f" OFFSET {view.skip}" * bool(view.skip)


def select_edits(view: View, bind: Bind, columns: list[str], *also: str) -> str:
    filters = [*(edit_condition(view, chosen, bind) for chosen in view.whole), *also]
    return select(columns, relation_of(view), scope(view, bind) + during_days(view, bind) + filters)


def _period(view: View) -> dict[str, str]:
    return {view.grain: GRAINS[view.grain].expression} if view.grain else {}


def _measure(view: View, whole: str) -> list[str]:
    return {
        "edits": [],
        "net_bytes": ["net_bytes"],
        "share": [f"round(100 * edits / {whole}, 2) AS share"],
        "revert_rate": ["round(100 * reverted / judged, 2) AS revert_rate"],
    }[view.measure.name]


def _items(array: Dimension) -> str:
    """An unknown or empty array still gives a row."""
    return f"unnest(if({array.name} = [], ['{NONE}'], coalesce({array.name}, [NULL])))"
