"""The Fandom wiki, imported into a real MediaWiki, whose link tables and pages are the answer."""

import re
from collections import Counter

import dagster as dg
import py7zr
import pytest
from lxml import etree, html

from tests.support.dumps import page as page_of
from tests.support.dumps import revision, xml
from tests.support.lake import NOWHERE, open_test_lake, real
from tests.support.mediawiki import Client, running_mediawiki
from wikiedits_assets.inputs.apis import api_at
from wikiedits_assets.mediawiki.api.site_info import site_info
from wikiedits_assets.mediawiki.interwikis import usual_interwikis
from wikiedits_assets.mediawiki.titles import Title
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.links import LinkReader
from wikiedits_assets.mediawiki.xml.chunks import read_header

pytestmark = pytest.mark.deployment

THEIR_LINKS = """
    SELECT 'page', pl_from, pl_namespace, pl_title FROM pagelinks
    UNION SELECT 'category', cl_from, 14, cl_to FROM categorylinks
    UNION SELECT 'file', il_from, 6, il_to FROM imagelinks
    UNION SELECT 'template', tl_from, lt_namespace, lt_title
        FROM templatelinks JOIN linktarget ON lt_id = tl_target_id
    UNION SELECT 'language', ll_from, NULL, ll_lang || ':' || replace(ll_title, ' ', '_')
        FROM langlinks
    UNION SELECT 'interwiki', iwl_from, NULL, iwl_prefix || ':' || iwl_title FROM iwlinks
    UNION SELECT 'external', el_from, NULL, el_to FROM externallinks"""
TRACKING_CATEGORIES = ("Páginas_con_enlaces_rotos_a_archivos", "Categorías_ocultas")
"""MediaWiki adds these itself."""
# No page of the wiki has a language link and no template, and few have any of the rest.
RARER_MARKUP = """[[en:frog pond]] [[ DE : Frosch ]] [[:fr:Grenouille]] [[caf&eacute;%20x#y|z]]
[[Imagen:a.png|miniatura|Una [[rana]] de [http://a.example/b?c&amp;d aquí]]] [[Medio:b.ogg]]
<gallery>\nc.png|[[sapo]]\n</gallery> <nowiki>[[no]]</nowiki> <!-- [[no]] --> [[[no]]]
<ref>(http://b.example/%7ec).</ref> [[:category:d]] [[ category : e |f]] [[no\n]]"""
OUR_LINKS = """SELECT kind, page_id, target_namespace_id,
    if(target_namespace_id > 0, regexp_replace(target, '^[^:]*:', ''), target) FROM links"""
# What MediaWiki adds to a page of its own accord, and what plain text is meant to lack.
NOT_THE_PAGES_WORDS = """//*[@id="toc" or contains(@class, "reference")
    or contains(@class, "autonumber") or contains(@class, "mw-editsection")
    or contains(@class, "redirectMsg")] | //a[contains(@href, "wpDestFile")] | //style"""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Gives the lake, the wiki, and each page's id in the lake by its id in the wiki."""
    folder, archive = tmp_path_factory.mktemp("fandom"), real("xml/eslagunanegra_pages_full.xml.7z")
    with py7zr.SevenZipFile(archive) as packed:
        packed.extractall(folder)
    dump = etree.parse(folder / archive.stem)
    for page in dump.iterfind("{*}page"):
        for old in [*page.findall("{*}revision")[:-1], *page.findall("{*}sha1")]:
            page.remove(old)
    dump.getroot().append(
        etree.fromstring(xml(page_of(9999, revision(99999, RARER_MARKUP)), version="0.6"))[1]
    )
    dump.write(current := folder / "current.xml", encoding="utf-8")
    extra = {n: name for name, n in read_header(current).titles.namespaces.items() if n >= 100}
    with (
        running_mediawiki(folder / "wiki") as wiki,
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        wiki.configure(
            "$wgLanguageCode = 'es'; $wgMetaNamespace = 'Laguna_Negra_Wiki';"
            "$wgEnableUploads = true; $wgJobRunRate = 0; $wgDisableSearchUpdate = true;"
            "$wgUseDatabaseMessages = false; wfLoadExtension('Cite');"
            + "".join(f"$wgExtraNamespaces[{n}] = '{name}';" for n, name in extra.items())
        )
        prefixes = "w", *usual_interwikis(None).languages  # As Fandom had them.
        rows = ", ".join(f"('{prefix}', '{NOWHERE}/$1', '', '', 0, 0)" for prefix in prefixes)
        wiki.select(f"INSERT OR IGNORE INTO interwiki VALUES {rows}")
        wiki.script("importDump", "--quiet", current)
        lake.load(current, wiki="laguna", links=True)
        ours = lake.rows("SELECT page_namespace_id, page_name, page_id FROM pages")
        by_title = {(namespace, name): page for namespace, name, page in ours}
        ids = {page: by_title.get((namespace, name)) for page, namespace, name, *_ in wiki.pages()}
        yield lake, wiki, ids


def without_templates(lake):
    return set(lake.column("SELECT page_id FROM pages WHERE '{{' NOT IN text"))


def test_links_of_every_kind_equal_its_link_tables(both):
    lake, wiki, ids = both
    plain = without_templates(lake) & set(ids.values())
    theirs = {
        (kind, ids[page], namespace, name.decode() if isinstance(name, bytes) else name)
        for kind, page, namespace, name in wiki.select(THEIR_LINKS)
    }
    ours = set(lake.rows(OUR_LINKS))
    theirs -= {link for link in theirs if link[3] in TRACKING_CATEGORIES}
    for kind in ("page", "category", "file", "language", "interwiki", "external"):
        a, b = ({x for x in side if x[0] == kind and x[1] in plain} for side in (ours, theirs))
        print(f"{kind}: {len(a & b)} in both, of our {len(a)} and its {len(b)}")
        assert len(a & b) >= 0.995 * max(len(a), len(b), 1), (a - b, b - a)
    # It also lists the templates that templates use.
    assert (
        set()
        < {link for link in ours if link[0] == "template" and link[1] in ids.values()}
        <= theirs
    )


def test_plain_text_has_the_words_of_its_rendered_pages(both):
    lake, wiki, ids = both
    plain, client = without_templates(lake), Client(wiki.api)
    texts = dict(
        lake.rows(
            "SELECT page_id, plain_text(text, wiki_id) FROM pages WHERE page_namespace_id = 0"
        )
    )
    ours = theirs = same = 0
    for their_id, page in ids.items():
        if page in plain and page in texts:
            reply = client.call(action="parse", pageid=their_id, prop="text")["parse"]["text"]
            rendered = html.fromstring(re.sub(r"<(br|td|th|li|div|p)\b", r" \g<0>", reply))
            for element in rendered.xpath(NOT_THE_PAGES_WORDS):
                element.drop_tree()
            a, b = (
                Counter(re.findall(r"\w+", text)) for text in (texts[page], rendered.text_content())
            )
            ours, theirs, same = ours + a.total(), theirs + b.total(), same + (a & b).total()
    print(f"{same} words in both, of our {ours} and its {theirs}")
    assert same >= 0.98 * max(ours, theirs, 20_000)


def test_its_api_gives_the_rules_that_a_dump_lacks(both):
    lake, wiki, _ = both
    site = site_info(api_at(lake.house.settings, wiki.api))
    dialect = Dialect(site.settings.titles(site.namespaces), site.settings)
    text = "[[usuaria:ana]] [[phab:x]] [[de:y]] {{NOMBREDEPAGINA}} {{minus:A}} {{ficha:b}} [[/c]]"
    links = LinkReader(dialect, Title(3, "Usuario_discusión:Eva")).links(text)
    assert {link.target for link in links} == {
        *("Usuario:Ana", "Phab:x", "de:y", "Plantilla:Ficha:b", "Usuario_discusión:Eva/c")
    }
