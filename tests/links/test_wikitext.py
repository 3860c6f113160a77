"""The reader's rules, on pages of a Spanish wiki that is known only from a dump."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import Title
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.links import LinkReader
from wikiedits_assets.mediawiki.wikitext.plain_text import (
    plain_text,
    plain_text_of_revisions,
    sections,
)
from wikiedits_assets.mediawiki.wikitext.templates import templates
from wikiedits_assets.tables.content_history.texts import Revision
from wikiedits_assets.tables.link_history.compute import Stretches

SITE = Site().with_defaults("es.wikipedia.org")
NAMES = {6: "Archivo", 10: "Plantilla", 14: "Categoría"}
SPANISH = Dialect(SITE.titles(Namespace(n, NAMES[n], None, None, None) for n in NAMES), SITE)
RANA = Title(0, "Rana")


def links(text, page=RANA):
    found = LinkReader(SPANISH, page).links(text)
    return ", ".join(
        sorted(f"{'cited' if x.is_in_reference else x.kind} {x.target}" for x in found)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[a b|c]]s [[a_b#c]] [[rana]] [[#c]] [[Special:Log]] {{Special:Log}}", "page A_b"),
        ("[[category:a|k]] [[:Categoría:b]]", "category Categoría:A, page Categoría:B"),
        ("[[en:frog]] [[:fr:x]] [[wikt:y]]", "interwiki fr:x, interwiki wikt:y, language en:frog"),
        ("[[Imagen:a.png|thumb|[[b]] c|link=d]]", "file Archivo:A.png, page B, page D"),
        (
            "[[Media:a.ogg]]<gallery>\nb.png|[[c]]\n</gallery>",
            "file Archivo:A.ogg, file Archivo:B.png, page C",
        ),
        ("<!--[[a]]--><nowiki>[[b]]</nowiki><PRE>[[c]]</pre><includeonly>[[d]]", ""),
        ("<nowiki><!--</nowiki>[[a<!-- -->b]] [<nowiki/>[c]] <nowiki>[[d]]", "page Ab, page D"),
        ("[[a|b [[c]] d]] [[[e]]] [[f\n]] [[{{{1}}}]]", "page C"),
        (
            "{{a|{{ b\n|[[c]]}}}} {{:d}} {{e|",
            "page C, template D, template Plantilla:A, template Plantilla:B",
        ),
        ("{{PAGENAME}} {{#if:a}} {{lc:A}} {{ORDENAR:a}} {{{a}}} {{!}} {{subst:a}}", ""),
        ("#REDIRECCIÓN [[Categoría:a]] [[Categoría:b]]", "category Categoría:B, page Categoría:A"),
        (
            "(http://a.es/b_c?d&amp;e=%7e). [//f.es g]",
            "external //f.es, external http://a.es/b_c?d&e=~",
        ),
        (
            "<ref name=a>{{c|url=http://a.es|b}}</ref><ref name=a/>",
            "cited http://a.es, template Plantilla:C",
        ),
        (
            '[[a|http://b.es]] <div title="http://c.es"> {{{x|http://d.es/{{{1}}}}}} xhttp://e',
            "page A",
        ),
        (
            "[[http://a.es b]] [[File:c.png|[http://d.es e]]]",
            "external http://a.es, external http://d.es, file Archivo:C.png",
        ),
    ],
)
def test_links(text, expected):
    assert links(text) == expected


def test_a_talk_page_has_subpages_and_no_language_links():
    assert links("[[/c/]] [[../d]] [[../../e]] [[en:f]]", Title(1, "Talk:A/b")) == (
        "interwiki en:f, page Talk:A/b/c, page Talk:A/d"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'''La [[anuro|rana]]s''' ({{IPA|x}}) salta.<ref>No.</ref>", "La ranas salta."),
        ("[[Imagen:a.png|miniatura|200px|Una [[rana]]|derecha]]Texto", "Una rana\nTexto"),
        (
            "[[File:a.png|left|Not shown]][[File:{{x}}|thumb]][[Category:B]][[en:C]] [[:en:D]]",
            "en:D",
        ),
        ("==A==\n* b [http://c.es d] [http://e.es]\n__NOTOC__ __init__", "A\nb d\n__init__"),
        ('{| class="x"\n! a !! b\n|-\n| align=left | [[c|d]] || e\n|}', "a\tb\n\nd\te"),
        (
            "<nowiki>[[a]] ''&lt;</nowiki> &amp;lt; 1 < 2<br>b{{-}}c<math>x</math>",
            "[[a]] ''< &lt; 1 < 2\nb c",
        ),
        ("''[[Titanic]]'''s\nY '''de''' l'''amour''", "Titanic's\nY de l'amour"),
        ("l''''a''' '''''b''' c''", "l'a b c"),
        ("-{zh-hans:软件; zh-hant:軟體;}- -{H|zh-cn:a}--{b: c}-", "软件 b: c"),
        ("<translate>a <tvar name=1>b</tvar></translate><createbox>c=d</createbox>", "a b"),
        ("#REDIRECT [[a]]", ""),
        ("#Redirect [[a]]\n#b", "b"),
        ("#one [[a]]\n#two", "one a\ntwo"),
    ],
)
def test_plain_text(text, expected):
    assert plain_text(text, SPANISH) == plain_text_of_revisions(SPANISH)(text) == expected


def test_sections_have_the_headings_that_they_stand_under():
    text = "Lead\n== [[A]] ==\n=== B ===\nb\n<nowiki>\n== no ==</nowiki>\n==C==<!---->\nc\n=D="
    assert list(sections(text, SPANISH)) == [
        ([], "Lead"),
        (["A", "B"], "b\n\n== no =="),
        (["C"], "c"),
    ]


def test_templates_give_their_parameters_as_written():
    text = (
        "{{ficha_de rana<!-- -->\n| a = [[b|c=d]]<ref name=e>{{f|g}}</ref>\n|{{#if:|{{h}}}}}} {{i"
    )
    values = {"a": "[[b|c=d]]<ref name=e>{{f|g}}</ref>", "1": "{{#if:|{{h}}}}"}
    assert list(templates(text, SPANISH)) == [
        ("Ficha de rana", "Plantilla:Ficha_de_rana", values),
        ("H", "Plantilla:H", {}),
        ("F", "Plantilla:F", {"1": "g"}),
    ]


def test_deep_nesting_overflows_no_stack():
    text = "{{a|" * 3000 + "[[b]]" + "}}" * 3000
    assert (links(text), plain_text(text, SPANISH)) == ("page B, template Plantilla:A", "")
    assert len(list(templates(text[4 * 2500 : -2 * 2500], SPANISH))) == 20


PIECES = st.sampled_from(
    [
        *("[[a]]", "[[b|", "[[File:c.png|", "[[", "]]", "[", "]", "|", "{{d", "{{", "}}", "{", "}"),
        *("<!--", "-->", "<nowiki>", "</nowiki>", "<ref>", "<ref ", ">", "</ref>", "<includeonly>"),
        *("<gallery>", "</gallery>", "<div ", "<noinclude>", "http://e.es", "#REDIRECT", "f", " "),
        *["\n\n"] * 8,
        "\n",
    ]
)
EDITS = st.tuples(st.integers(0, 40), st.integers(0, 6), st.lists(PIECES, max_size=12))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(EDITS, min_size=1, max_size=8))
def test_the_rows_give_each_revision_the_links_of_a_fresh_reading(edits):
    pieces, texts = [], []
    for start, length, new in edits:
        pieces[start : start + length] = new
        texts.append("".join(pieces))
    texts.append(texts[0])
    revisions = [
        Revision(1, 0, "Rana", 1, "", n, None, None, True, None) for n in range(len(texts))
    ]
    rows = list(Stretches("", SPANISH, True).of_page(zip(revisions, texts, strict=True)))
    for number, text in enumerate(texts):
        held = [row[2:7] for row in rows if row[7] <= number < (row[9] or len(texts))]
        assert len(held) == len(set(held))
        assert set(held) == LinkReader(SPANISH, RANA).links(text)
