"""Links and plain text against mwparserfromhell, a refresh of links, and hostile markup."""

import gc
from itertools import islice

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, Template, Wikilink

from benchmarks.authorship import ANARCHISM
from benchmarks.changes import refresh_of
from benchmarks.in_process import load_history_only, open_pipeline
from benchmarks.measure import WIKIEDITS, command, empty_home, processor_seconds, report
from benchmarks.xml_inputs import full_history
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.optional_tables import choose_links
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import Title
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.links import LinkReader
from wikiedits_assets.mediawiki.wikitext.plain_text import plain_text
from wikiedits_assets.mediawiki.wikitext.templates import templates
from wikiedits_assets.query.wiki_text import WikiText
from wikiedits_assets.tables.namespaces.sites import dialect_of

_OPENERS = [
    *(
        "[[",
        "[[a|",
        "[[a|[",
        "[[File:a.png|",
        "[[../",
        "[http://a ",
        "http://",
        "a:",
        "//a",
        "&a",
        "'",
    ),
    *(
        "{{",
        "{{a|",
        "{{{a|",
        "{{a|{{b}}",
        "{{a|[[b|",
        "\n{|",
        "\n|",
        "\n=",
        "=",
        " ",
        " (",
        "__a",
        "1",
    ),
    *("<!--", "<ref>", "<ref ", "<nowiki>", "<b ", "<b>", "<gallery>", "\n\n{{a|", "\n\n<ref>"),
]
_AROUND = [
    *(("", ""), ("{{a|", "}}"), ("[[", "]]"), ("[[File:a.png|", "]]"), ("\n=", "a"), ("#a", "[")),
    *(("http://a", ""), ("<gallery>", "</gallery>")),
]
_NESTED = [("{{a|", "}}"), ("{{", "}}"), ("[[a|", "]]"), ("{{a|[[b|", "]]}}"), ("<ref>", "</ref>")]


def against_mwparserfromhell():
    """Processor time. The peer and plain text read every 100th revision, and link_history all."""
    with empty_home() as home, open_pipeline(home) as pipeline:
        load_history_only(pipeline, ANARCHISM)
        lake, sql = pipeline.lake, pipeline.duckdb
        choose_links(lake, "enwiki", True)
        wiki, dialect = WikiText(lake, sql, "enwiki"), dialect_of(lake, "enwiki")
        size = sql.value("SELECT sum(revision_size) FROM $rows", rows=wiki.rows)
        texts = [text or "" for _, text in islice(wiki.texts(wiki.rows), 0, None, 100)]
        sample = sum(len(text.encode()) for text in texts)

        def rate(read):
            return sample / processor_seconds(lambda: list(map(read, texts))) / 1e6

        def their_links(text):
            return mwparserfromhell.parse(text).filter(forcetype=(Wikilink, Template, ExternalLink))

        built = processor_seconds(build_from_upstream, pipeline, "link_history", ("enwiki",))
        for what, ours, theirs, target in (
            ("link_history ÷ mwparserfromhell", size / built / 1e6, rate(their_links), 50),
            (
                "Plain text ÷ `strip_code`",
                rate(lambda text: plain_text(text, dialect)),
                rate(lambda text: mwparserfromhell.parse(text).strip_code()),
                10,
            ),
        ):
            detail = f"{ours:.0f} against {theirs:.1f} MB a processor second"
            report(f"{what}, in speed", ours / theirs, at_least=target, detail=detail)


def memory(size=1000 * 10**6):
    for dump, wiki in ((ANARCHISM, "enwiki"), (full_history(size), "benchwiki")):
        with empty_home() as home:
            for label, arguments in (
                ("`load --links`", ["load", dump, "--wiki", wiki, "--links"]),
                ("`corpus`", ["corpus", wiki, "--output", home / "corpus.parquet"]),
            ):
                cost = command(WIKIEDITS, *arguments, home=home)
                what = f"Peak memory of {label} on {dump.name}, MiB"
                report(what, cost.peak_mib, 2048, detail=f"{cost.seconds:.1f} s")


def refresh():
    refresh_of("link_history", "links", 300 * 10**6)


def hostile_markup(count=5000):
    """The worst of many texts, each against a quarter of itself. Quadratic time would give 16."""
    gc.freeze()  # Or a collection of all that is imported lands in one of these short times.
    site = Site().with_defaults(None)
    shapes = [(start, opener, "", end) for start, end in _AROUND for opener in _OPENERS]
    shapes += [("", opener, closer, "") for opener, closer in _NESTED]
    for name, read in (
        ("Links", lambda text, dialect: LinkReader(dialect, Title(2, "User:A")).changes(text)),
        ("Plain text", plain_text),
        ("Templates", lambda text, dialect: list(templates(text, dialect))),
    ):
        growth = {}
        for start, opener, closer, end in shapes:
            small, full = (
                processor_seconds(
                    read, start + opener * n + closer * n + end, Dialect(site.titles([]), site)
                )
                for n in (count, 4 * count)
            )
            growth[start + opener] = full / max(small, 0.005)  # Shorter times are noise.
        worst = max(growth, key=growth.get)
        detail = f"`{worst!r}`, of {len(shapes)} shapes".replace("|", "\\|")
        report(f"{name} of hostile markup ÷ of a quarter of it", growth[worst], 8, detail=detail)
