"""Refuses a query that could sum across snapshots, each of which repeats all history."""

from collections.abc import Collection, Iterator

import sqlglot
from sqlglot import exp

from resources.errors import UserError


def refuse_mixed_snapshots(query: str, guarded: Collection[str]) -> None:
    """Call this only for a query that names a guarded table."""
    by_short_name = {name.partition(".")[2]: name for name in guarded}
    try:
        statements = [tree for tree in sqlglot.parse(query, read="duckdb") if tree]
    except sqlglot.errors.SqlglotError:
        raise _refusal(next(iter(guarded)), "wikiedits could not tell which this reads") from None
    for statement in statements:
        own_names = {cte.alias.lower() for cte in statement.find_all(exp.CTE)}
        for node in statement.walk():
            if isinstance(node, exp.Table) and (name := by_short_name.get(node.name.lower())):
                is_ours = (
                    node.db.lower() in ("memory", name.partition(".")[0])
                    if node.db
                    else node.name.lower() not in own_names or node.find_ancestor(exp.CTE)
                )
                if is_ours and not _is_safe(node, statement):
                    raise _refusal(name, "this query would mix them")
            elif _hides_a_name(node, by_short_name):
                raise _refusal(next(iter(guarded)), "wikiedits could not tell which this reads")


def _refusal(table: str, reason: str) -> UserError:
    return UserError(
        f"Each snapshot of {table} repeats all history, and {reason}. Read {table}_latest, "
        "or add WHERE snapshot = 'YYYY-MM' or GROUP BY snapshot, or pass --all-snapshots."
    )


def _hides_a_name(node: exp.Expr, names: Collection[str]) -> bool:
    """Such as query_table('wmf.edit_hourly'), or a statement that sqlglot leaves unparsed."""
    is_opaque = isinstance(node, exp.Command) or (
        isinstance(node, exp.Anonymous) and node.name.lower() in ("query", "query_table")
    )
    return is_opaque and any(name in node.sql().lower() for name in names)


def _is_safe(source: exp.Expr, statement: exp.Expr) -> bool:
    """Whether the SELECT that reads `source`, or those around it, keep snapshots apart."""
    select = source.parent_select
    if isinstance(statement, exp.Describe) and not statement.args.get("style"):
        return True
    if select is None or source.args.get("pivots"):
        return False
    alias = source.alias_or_name.lower()
    if _is_pinned(select, alias) or _groups_by_snapshot(select, alias):
        return True
    if _only_lists_snapshots(select):
        return True
    if any(
        _own(select, exp.AggFunc, exp.Window, exp.Group, exp.Distinct, exp.Limit, exp.Anonymous)
    ):
        return False
    readers = _readers(select, statement)
    return bool(readers) and all(_is_safe(reader, statement) for reader in readers)


def _readers(select: exp.Expr, statement: exp.Expr) -> list[exp.Expr]:
    """Where a subquery's or a CTE's rows go next."""
    parent = select.parent
    if isinstance(parent, exp.Subquery) and isinstance(parent.parent, exp.From | exp.Join):
        return [parent]
    if isinstance(parent, exp.CTE):
        return [
            table
            for table in statement.find_all(exp.Table)
            if table.name.lower() == parent.alias.lower()
            and not table.db
            and table.find_ancestor(exp.CTE) is not parent
        ]
    return []


def _own(select: exp.Select, *kinds: type[exp.Expr]) -> Iterator[exp.Expr]:
    return (node for node in select.find_all(*kinds) if node.parent_select is select)


def _is_snapshot(node: exp.Expr, alias: str | None = None) -> bool:
    node = node.unalias().unnest()
    if not isinstance(node, exp.Column) or node.name.lower() != "snapshot":
        return False
    return alias is None or node.table.lower() in ("", alias)


def _conditions(select: exp.Select, alias: str) -> list[exp.Expr]:
    """Those that the source's rows must meet. An outer join keeps rows that fail its own."""
    where = select.args.get("where")
    pending = [where.this] if where else []
    for join in _own(select, exp.Join):
        side, is_joined = join.text("side").upper(), join.alias_or_name.lower() == alias
        if join.args.get("on") and (not side or (side == "LEFT" and is_joined)):
            pending.append(join.args["on"])
    conditions = []
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Paren | exp.And):
            pending += node.iter_expressions()
        else:
            conditions.append(node)
    return conditions


def _tied_aliases(select: exp.Select, alias: str) -> set[str]:
    """The sources that are joined on snapshot with this one, and so stand or fall with it."""
    joins = list(_own(select, exp.Join))
    tied = {alias}
    for _ in joins:
        for condition in _conditions(select, alias):
            sides = list(condition.iter_expressions())
            if isinstance(condition, exp.EQ) and all(map(_is_snapshot, sides)):
                pair = {side.unnest().text("table").lower() for side in sides}
                tied |= pair if pair & tied else set()
        for join in joins:
            if any(name.name.lower() == "snapshot" for name in join.args.get("using") or ()):
                pair = {join.alias_or_name.lower(), select.args["from_"].alias_or_name.lower()}
                tied |= pair if pair & tied else set()
    return tied


def _is_pinned(select: exp.Select, alias: str) -> bool:
    aliases = _tied_aliases(select, alias)
    for condition in _conditions(select, alias):
        sides = list(condition.iter_expressions())
        is_single = isinstance(condition, exp.EQ) or (
            isinstance(condition, exp.In) and len(condition.expressions) == 1
        )
        for column, value in (sides, sides[::-1]) if is_single else ():
            if _is_constant(value, aliases) and any(_is_snapshot(column, name) for name in aliases):
                return True
    return False


def _is_constant(value: exp.Expr, aliases: set[str]) -> bool:
    if not isinstance(value, exp.Subquery):
        return not value.find(exp.Column, exp.Any)
    # A subquery that looks at the row can pick each wiki's snapshot, but not the row's own.
    columns = [column for column in value.find_all(exp.Column) if column.table.lower() in aliases]
    return not any(map(_is_snapshot, columns))


def _groups_by_snapshot(select: exp.Select, alias: str) -> bool:
    if not (group := select.args.get("group")):
        return False
    keys = list(select.expressions) if group.args.get("all") else []
    for key in group.expressions:
        if key.is_int:
            keys += select.expressions[int(key.name) - 1 : int(key.name)]
        else:
            keys += [key, *(item for item in select.expressions if item.alias == key.name != "")]
    return any(_is_snapshot(key, name) for key in keys for name in _tied_aliases(select, alias))


def _only_lists_snapshots(select: exp.Select) -> bool:
    """Such as SELECT DISTINCT wiki_db, snapshot, or SELECT max(snapshot)."""
    items = [item.unalias() for item in select.expressions]
    if select.args.get("distinct") and any(map(_is_snapshot, items)):
        return not any(_own(select, exp.AggFunc))
    extremes = [i for i in items if isinstance(i, exp.Min | exp.Max) and _is_snapshot(i.this)]
    return bool(extremes) and all(i in extremes or isinstance(i, exp.Column) for i in items)
