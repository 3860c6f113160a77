"""Each wiki's settings and rules for titles, as far as the lake knows them."""

from wikiedits_assets.inputs.apis import is_namesake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.wikis import wikimedia_domain
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.tables.namespaces.table import NAMESPACES, NamespacesCheckpoint


def site_of(lake: Lakehouse, wiki: str) -> Site:
    """Returns what the wiki's API or dumps have said, and else what is usual."""
    stored = lake.open(NAMESPACES).checkpoint((wiki,)) or "{}"
    site, domain = NamespacesCheckpoint.model_validate_json(stored).site, wikimedia_domain(wiki)
    if domain and (
        f"//{domain}/" not in site.article_url if site.article_url else is_namesake(lake, wiki)
    ):
        domain = None
    return site.with_defaults(domain)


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
