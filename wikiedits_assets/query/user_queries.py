"""Reads the files tables/NAME.sql in the lake's folder, each of which defines a table my.NAME."""

import re
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.query.views import views
from wikiedits_assets.tables.user_tables import NAMESPACE
from wikiedits_assets.tables.versions import sql_tokens

ALL_SNAPSHOTS = "-- all-snapshots"
"""A line that lets a query mix snapshots, as the option of that name does."""


@dataclass(frozen=True)
class UserQuery:
    name: str
    path: Path
    text: str = ""
    reads: tuple[str, ...] = ()
    """The tables and views that it names. It is run with these alone, so none is overlooked."""
    problem: str | None = None

    @property
    def asset(self) -> str:
        return f"{NAMESPACE}.{self.name}"

    @property
    def upstream(self) -> list[str]:
        """The assets that it reads, directly or through a view."""
        assets = (views()[name].reads if name in views() else (name,) for name in self.reads)
        return sorted(set[str]().union(*assets))

    @property
    def code_version(self) -> str:
        return digest(sql_tokens(self.text), self.problem, ALL_SNAPSHOTS in self.text)[:8]


def user_queries(home: Path) -> dict[str, UserQuery]:
    """Returns them by asset, each after those that it reads. A broken one says why it is."""
    files = [path for path in sorted(home.glob("tables/[!.]*")) if path.suffix.lower() == ".sql"]
    names = [re.sub(r"^(?=\d)|\W", "_", path.stem.lower(), flags=re.ASCII) for path in files]
    known = [*views(), *(f"{NAMESPACE}.{name}" for name in names)]
    queries: dict[str, UserQuery] = {}
    for name, path in zip(names, files, strict=True):
        query = _read(name, path, known)
        if rival := queries.get(query.asset):
            query = UserQuery(name, path, problem=f"{rival.path.name} defines the same table.")
        queries[query.asset] = query
    return _in_order(queries)


def _read(name: str, path: Path, known: list[str]) -> UserQuery:
    try:
        text = b"".join(text_blocks(path)).decode(errors="replace")
    except UserError as error:
        return UserQuery(name, path, problem=str(error))
    tokens = [token.strip('"').lower() for token in sql_tokens(text)]
    if ";" in " ".join(token[0] for token in tokens if token).rstrip("; "):
        return UserQuery(
            name, path, text, problem="It must hold one SELECT query, and nothing else."
        )
    starts = {"from", "join", ",", "(", "pivot", "unpivot", "table", "summarize"}
    bare = {word for before, word in pairwise(tokens) if before in starts}
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    qualified = {f"{schema}.{word}" for schema, dot, word in triples if dot == "."}

    def is_named(view: str) -> bool:
        schema, word, *_ = re.findall(r"\w+", view)
        return f"{schema}.{word}" in qualified or (schema != NAMESPACE and word in bare)

    return UserQuery(name, path, text, tuple(filter(is_named, dict.fromkeys(known))))


def _in_order(queries: dict[str, UserQuery]) -> dict[str, UserQuery]:
    try:
        order = list(TopologicalSorter({a: q.reads for a, q in queries.items()}).static_order())
    except CycleError as error:
        circle = error.args[1]
        problem = f"It reads itself: {' reads '.join(reversed(circle))}."
        broken = {asset: replace(queries[asset], reads=(), problem=problem) for asset in circle}
        return _in_order(queries | broken)
    return {asset: queries[asset] for asset in order if asset in queries}
