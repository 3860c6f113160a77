"""Each wiki's settings and rules for titles, as far as the lake knows them."""

from wikiedits_assets.inputs.apis import is_namesake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.wikis import wiki_at, wikimedia_domain
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.tables.namespaces.table import NAMESPACES, NamespacesCheckpoint


def sites_of(lake: Lakehouse, *wikis: str) -> dict[str, Site]:
    """Maps each wiki to what its API or dumps have said, and else to what is usual."""
    stored, sites = lake.open(NAMESPACES), {}
    for wiki in wikis:
        site = NamespacesCheckpoint.model_validate_json(stored.checkpoint((wiki,)) or "{}").site
        # Its address tells whether it is Wikimedia's, under whatever name it was loaded.
        host = (site.article_url or "").partition("//")[2].partition("/")[0]
        domain = wikimedia_domain(wiki_at(host) if host else wiki)
        is_wikimedias = domain and (domain == host if host else not is_namesake(lake, wiki))
        sites[wiki] = site.with_defaults(domain if is_wikimedias else None)
    return sites


def site_of(lake: Lakehouse, wiki: str) -> Site:
    return sites_of(lake, wiki)[wiki]


def titles_of(lake: Lakehouse, wiki: str) -> Titles:
    """Returns the wiki's rules for titles. `linked_by` spells one as `page_title` does."""
    return site_of(lake, wiki).titles(namespaces_of(lake, wiki))


def dialect_of(lake: Lakehouse, wiki: str) -> Dialect:
    """Returns the wiki's rules for reading its text."""
    return Dialect(titles_of(lake, wiki), site_of(lake, wiki))


def namespaces_of(lake: Lakehouse, wiki: str) -> list[Namespace]:
    """Returns the stored namespaces. It needs no session, so a running query can call it."""
    found = []
    for path in lake.open(NAMESPACES).paths((wiki,)):
        with lake.storage.parquet(path.location) as file:
            rows = file.read(NAMESPACES.schema.names[1:], use_threads=False).to_pylist()
        found += [Namespace(*row.values()) for row in rows]
    return sorted(found, key=lambda space: space.id)
