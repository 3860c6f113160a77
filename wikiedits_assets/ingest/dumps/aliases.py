"""Works out a wiki's namespace aliases, which its log uses and no dump lists."""

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.notices import counted, notices

_RESOLVED = """
    SELECT items.* REPLACE (
        coalesce(alias.namespace, new_namespace) AS new_namespace,
        substring(new_name, coalesce(length(prefix) + 2, 1)) AS new_name
    )
    FROM $items AS items LEFT JOIN (FROM $prefixes WHERE namespace > 0) AS alias
        ON if(new_namespace = 0, regexp_extract(new_name, '^([^:]+):[^_]', 1), NULL) = prefix"""


def with_aliases_resolved(sql: Session, log: str, items: Relation, revisions: Relation) -> Relation:
    """Returns the items of the dump called `log`, with each target in its true namespace."""
    query = sql_beside(__file__, "aliases.sql").replace("$name", NAME_IN_TITLE)
    prefixes = sql.materialize(query, items=items, revisions=revisions, delay=LOG_DELAY.seconds)
    found = sql.rows("FROM $prefixes ORDER BY prefix", prefixes=prefixes)
    if aliases := [f"{prefix} for {namespace}" for prefix, namespace, _ in found if namespace]:
        notices.info(f"{log} has other names for some namespaces: {', '.join(aliases)}.")
    # These are not named, as they may be parts of titles that the wiki later hides.
    if unknown := sum(moves for _, namespace, moves in found if namespace is None):
        notices.warning(
            f"{log}: no page has the target of {counted(unknown, 'move')} with a prefix, so each "
            "is taken for an article. If that prefix is a namespace's alias, load the log again "
            "after all of the wiki's pages."
        )
    return sql.relation(_RESOLVED, items=items, prefixes=prefixes)
