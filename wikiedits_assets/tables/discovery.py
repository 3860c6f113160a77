"""Finds the tables, so that no list of them is kept by hand."""

from difflib import get_close_matches
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules
from shlex import quote

from resources.errors import UserError
from resources.settings import demo_home
from wikiedits_assets import tables
from wikiedits_assets.inputs.sources.table import SOURCES
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.edit_events.following import events_checkpoint


@cache
def declarations() -> dict[str, Declaration]:
    """By name, each after those upstream of it."""
    found: dict[str, Declaration] = {
        folder.name: import_module(f"{tables.__name__}.{folder.name}.declaration").DECLARATION
        for folder in iter_modules(tables.__path__)
        if folder.ispkg
    }
    order = TopologicalSorter({name: found[name].upstream for name in found}).static_order()
    return {name: found[name] for name in order if name in found}


def public_tables() -> list[Table]:
    return [declared.table for declared in declarations().values() if declared.is_public]


def stored_wikis(lake: Lakehouse) -> list[str]:
    """Those of which any table holds anything."""
    events = events_checkpoint(lake)
    wikis = {*events.wikis, *events.problems}
    for declared in declarations().values():
        if declared.table.wiki_column and declared.table != SOURCES:  # That lists dropped ones too.
            wikis |= {wiki for wiki, *_ in lake.open(declared.table).checkpoints()}
    return sorted(wikis)


def refuse_unknown_wiki(lake: Lakehouse, wiki: str) -> None:
    tables = (lake.open(d.table) for d in declarations().values() if d.table.wiki_column)
    if any(stored.checkpoints((wiki,)) for stored in tables) or wiki in (
        known := stored_wikis(lake)
    ):
        return
    nearest = get_close_matches(wiki, known, n=5, cutoff=0)
    hint = f"{'The nearest are' if len(known) > 5 else 'It has'} {', '.join(nearest) or 'none'}."
    if wiki == "madewiki" and lake.is_whole:  # Not to a published wiki's visitors.
        demo = demo_home(lake.home)
        builds = "" if demo.is_dir() else "run wikiedits demo, and "
        hint += f" The demo has a lake of its own: {builds}set WIKIEDITS_HOME={quote(str(demo))}"
    raise UserError(f"The lake has no wiki called {wiki!r}. {hint}")
