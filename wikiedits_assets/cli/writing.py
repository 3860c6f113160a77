"""The commands that fill the lake."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from resources.errors import UserError
from wikiedits_assets.inputs.checksums import start_checksums

if TYPE_CHECKING:
    from wikiedits_assets.mediawiki.snapshots import Partition

_DEMO_SETTINGS = """\
follow = []  # The demo stays offline,
self_contained = true  # apart from your own catalog and warehouse,
event_retention_days = 36500  # and keeps its events.
"""
_Changes = Annotated[
    bool | None, Option(help="Keep what each edit added and removed. Needs every revision's text.")
]
_Links = Annotated[
    bool | None, Option(help="Keep pages' links and categories over time. Needs page text.")
]
_Replace = Annotated[
    bool,
    Option(
        "--replace", help="Take it in though it contradicts the stored wiki, or lacks much of it."
    ),
]


def demo() -> None:
    """Try it all offline, on a synthetic wiki in a lake of its own."""
    from resources.settings import demo_home, load_settings
    from wikiedits_assets.defs.runner import open_runner
    from wikiedits_assets.demo.questions import QUESTIONS
    from wikiedits_assets.query.output import show
    from wikiedits_assets.query.run import open_lake, run_query
    from wikiedits_assets.query.status import print_status

    (home := demo_home(load_settings().home)).mkdir(parents=True, exist_ok=True)
    (home / "wikiedits.toml").write_text(_DEMO_SETTINGS)
    with open_runner(settings := load_settings(home)) as runner:
        runner.build_demo()
    with open_lake(settings) as (lake, session):
        print("The tables of madewiki, a synthetic wiki:\n")
        print_status(lake, sys.stdout)
        for question, query in QUESTIONS.items():
            print(f"\n{question}\n")
            if (rows := run_query(lake, session, query)) is not None:
                show(rows, sys.stdout)
    prefix = f"WIKIEDITS_HOME={shlex.quote(str(settings.home))} wikiedits"
    print(f"\nAsk your own:  {prefix} sql 'FROM wmf.edit_hourly_latest LIMIT 5'")
    print(f"Open the UI:   {prefix} up")


def build(
    wikis: Annotated[
        list[str], Argument(metavar="WIKI...", help="Names, as nnwiki, or any wiki's address.")
    ],
    snapshot: Annotated[str | None, Option(metavar="YYYY-MM", help="Default: the newest.")] = None,
    from_month: Annotated[
        str | None, Option("--from", metavar="YYYY-MM", help="Keep events from this month on.")
    ] = None,
    content: Annotated[bool | None, Option(help="Add the text of every revision.")] = None,
    current_only: Annotated[
        bool, Option("--current-only", help="Add only each page's current text.")
    ] = False,
    changes: _Changes = None,
    links: _Links = None,
    wiki: Annotated[
        str | None, Option(metavar="NAME", help="For an address. Default: its host.")
    ] = None,
    deep: Annotated[bool, Option("--deep", help="Compare all of a wiki with its API.")] = False,
    replace: _Replace = False,
) -> None:
    """Build a wiki from Wikimedia's dumps, or from its own API. Later builds reuse the options."""
    from resources.settings import load_settings
    from wikiedits_assets.defs.runner import open_runner
    from wikiedits_assets.inputs.manifest import Content

    if current_only and content is False:
        raise UserError("Pass --current-only or --no-content, not both.")
    by_flag: dict[bool | None, Content | None] = {True: "history", False: "none", None: None}
    with open_runner(load_settings()) as runner:
        built = runner.build(
            wikis,
            snapshot,
            from_month,
            "current" if current_only else by_flag[content],
            changes,
            wiki,
            deep,
            replace,
            links,
        )
        _print_status(built)


def load(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="TSV or XML dumps, or folders.")],
    wiki: Annotated[str | None, Option(metavar="NAME", help="Default: from the file.")] = None,
    snapshot: Annotated[str | None, Option(metavar="YYYY-MM", help="Default: likewise.")] = None,
    as_of: Annotated[str | None, Option(metavar="TIME", help="When the dump was made.")] = None,
    complete: Annotated[
        bool, Option("--complete", help="The files are the whole wiki: remove what they lack.")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="The files are a part: keep what they lack.")
    ] = False,
    changes: _Changes = None,
    links: _Links = None,
    replace: _Replace = False,
) -> None:
    """Build a wiki from dump files that you have."""
    if complete and partial:
        raise UserError("Pass --complete or --partial, not both.")
    from wikiedits_assets.mediawiki.packing.bzip2 import unpacking_ahead

    start_checksums(paths)
    with unpacking_ahead(paths):
        from resources.settings import load_settings
        from wikiedits_assets.defs.runner import open_runner
        from wikiedits_assets.inputs.discovery import LoadOptions
        from wikiedits_assets.times import parsed_time

        options = LoadOptions(
            wiki,
            snapshot,
            as_of=None if as_of is None else parsed_time(as_of),
            scope="complete" if complete else "partial" if partial else None,
            changes=changes,
            links=links,
            replaces=replace,
        )
        with open_runner(load_settings()) as runner:
            _print_status(runner.load(paths, options))


def replay(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="SSE or JSON Lines, packed or not.")
    ],
) -> None:
    """Feed recorded events through the live path."""
    from resources.settings import load_settings
    from wikiedits_assets.defs.runner import open_runner

    with open_runner(load_settings()) as runner:
        runner.replay(files)


def follow(
    wiki: Annotated[str, Argument(help="A Wikimedia database name, or any name with --api.")],
    api: Annotated[str | None, Option(metavar="URL", help="Poll this MediaWiki's api.php.")] = None,
    stop: Annotated[bool, Option("--stop", help="Stop following. Its tables stay.")] = False,
) -> None:
    """Add a wiki to those that `up` keeps live, or remove it."""
    from resources.settings import load_settings
    from wikiedits_assets.ingest.live import follow_list
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.tables.edit_events.following import followed

    with open_lake(load_settings()) as (lake, _):
        if stop:
            follow_list.stop_following(lake, wiki)
        else:
            follow_list.follow(lake, wiki, api)
    print(f"Following: {', '.join(followed(load_settings())) or 'no wiki'}.")


def editors(
    wiki: Annotated[str, Argument(help="The wiki's name in this lake.")],
    bot: Annotated[
        list[str] | None, Option(metavar="NAME", help="Count as a bot. May be repeated.")
    ] = None,
    person: Annotated[
        list[str] | None, Option(metavar="NAME", help="Count as a person. May be repeated.")
    ] = None,
    forget: Annotated[
        list[str] | None, Option(metavar="NAME", help="Take off the list. May be repeated.")
    ] = None,
) -> None:
    """Mark a wiki's editors as bots or as people."""
    from resources.settings import load_settings
    from wikiedits_assets.ingest.editors import checked_name, listed_editors
    from wikiedits_assets.query.output import print_table
    from wikiedits_assets.query.run import open_lake

    if bot or person or forget:
        from wikiedits_assets.defs.runner import open_runner

        changes = [list(map(checked_name, names or ())) for names in (bot, person, forget)]
        with open_runner(load_settings()) as runner:
            runner.list_editors(wiki, *changes)
        print(f"The counts of {wiki} now follow this list.\n")
    with open_lake(load_settings()) as (lake, _):
        listed = listed_editors(lake, wiki)
    if listed:
        print_table(sys.stdout, ["editor", "counts as"], list(listed.items()), [False, False])
    else:
        print(f"{wiki} lists no editors. Add one with --bot NAME or --person NAME.")


def _print_status(partitions: "list[Partition]") -> None:
    from resources.settings import load_settings
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.query.status import MAX_WIKIS_LISTED, print_status

    wikis = {partition.wiki for partition in partitions}
    with open_lake(load_settings()) as (lake, _):
        print_status(lake, sys.stdout, wikis if len(wikis) <= MAX_WIKIS_LISTED else None)
