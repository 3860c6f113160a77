"""Building and refreshing revision_changes, and texts that are hard to compare."""

import json
import random
from datetime import datetime

from benchmarks.authorship import ANARCHISM
from benchmarks.measure import (
    WIKIEDITS,
    command,
    empty_home,
    processor_seconds,
    report,
    seconds,
)
from benchmarks.xml_inputs import HEADER, full_history
from resources.settings import load_settings
from tests.support.building import load
from tests.support.dumps import page, revision, write
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.mediawiki.text.authorship import Authorship
from wikiedits_assets.mediawiki.text.changes import change_of
from wikiedits_assets.query.run import open_lake, run_query

WIKI = "benchwiki"


def large_page():
    with empty_home() as home:
        for label, arguments in (
            ("`load --changes`", ["load", ANARCHISM, "--changes"]),
            ("`blame`", ["blame", "enwiki", "Anarchism"]),
            ("`pages_at`", ["sql", "SELECT length(text) FROM pages_at('2006-01-01')"]),
        ):
            cost = command(WIKIEDITS, *arguments, home=home)
            what = f"Peak memory of {label} on the 1.05 GB page, MiB"
            report(what, cost.peak_mib, 2048, detail=f"{cost.seconds:.1f} s")


def refresh():
    refresh_of("revision_changes", "changes", 100 * 10**6)


def refresh_of(table, option, size):
    with empty_home() as home, open_lake(load_settings(home)) as (lake, sql):
        pipeline = Pipeline(lake, sql, sql)

        def changes_after(dump, **options):
            """The table's own time, apart from that of the load."""
            with changing_options(lake, WIKI) as chosen:
                setattr(chosen, option, False)
            load(pipeline, [dump], LoadOptions(WIKI, **options))
            with changing_options(lake, WIKI) as chosen:
                setattr(chosen, option, True)
            return seconds(build_from_upstream, pipeline, table, (WIKI,))

        first = changes_after(full_history(size))
        query = """SELECT page_id, page_title, page_namespace_id, revision_id, text
            FROM pages WHERE page_id % 100 = 0"""
        edited = [
            page(
                n,
                revision(10**9 + n, f"{text} More.", "2026-01-15T00:00:00Z", parent),
                title=title,
                namespace=namespace,
            )
            for n, title, namespace, parent, text in run_query(lake, sql, query).fetchall()
        ]
        dump = write(home / "edited.xml", HEADER + "".join([*edited, "</mediawiki>"]).encode())
        again = changes_after(dump, scope="partial", as_of=datetime(2026, 2, 1))
    detail = f"{again:.2f} s against {first:.1f} s"
    report(f"Refresh of {table} for 1% of pages ÷ its build", again / first, 0.1, detail=detail)


def hard_texts():
    """Each history at its full size, against a quarter of that size."""

    def table(size):
        rows = [f"|-\n| Pond {n} || {n % 97} || yes" for n in range(70_000 * size // 4)]
        shuffled = random.Random(1).sample(rows, len(rows))
        versions = rows, [], rows, ["top", *rows, "end"], [f"{row} || no" for row in rows], shuffled
        return ["\n".join(version) for version in versions]

    def one_word(size):
        half = "frog " * (125_000 * size)
        return [half * 2, f"{half}toad {half}", f"newt {half * 2}eft", "", half * 2]

    def as_json(size):
        claims = {f"P{n}": {"value": n % 50} for n in range(20_000 * size)}
        return list(map(json.dumps, (claims, {"a": 1, **claims, "z": 2}, {}, claims)))

    def follow(texts):
        authorship = Authorship()
        for number, text in enumerate(texts):
            change_of(authorship.add(number, text))
        authorship.runs()

    for name, make in (
        ("a 2 MB table", table),
        ("a line of a million equal words", one_word),
        ("2 MB of JSON", as_json),
    ):
        small, full = (processor_seconds(follow, make(size)) for size in (1, 4))
        detail = f"{full:.1f} s against {small:.1f} s"
        report(f"Edits to {name} ÷ to a quarter of it", full / small, 6, detail=detail)
