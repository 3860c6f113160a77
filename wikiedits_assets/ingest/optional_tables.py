"""Starts or stops keeping the tables that a wiki must ask for, with `--changes` or `--links`."""

from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.maintenance.drop import clear
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.texts import how_to_get_old_texts
from wikiedits_assets.tables.link_history.table import LINK_HISTORY
from wikiedits_assets.tables.revision_changes.merge import is_wanted
from wikiedits_assets.tables.revision_changes.table import REVISION_CHANGES


def choose_changes(lake: Lakehouse, wiki: str, changes: bool | None) -> None:
    """Remembers the choice, and removes rows that would go stale. None leaves it as it was."""
    if changes is None:
        return
    with changing_options(lake, wiki) as options:
        options.changes = changes
    dumps, request = sources_of(lake, wiki).dumps(), options.api_request
    gets_texts = any(dump.has_text and not dump.is_current_only for dump in dumps)
    if not changes:
        clear(lake, [REVISION_CHANGES], (wiki,))
    elif not (is_wanted(lake, wiki) or gets_texts or (request and request.is_crawl)):
        notices.warning(
            f"{wiki} has no old revisions' text, so revision_changes waits for it. "
            + how_to_get_old_texts(wiki)
        )


def choose_links(lake: Lakehouse, wiki: str, links: bool | None) -> None:
    """Remembers the choice, and removes rows that would go stale. None leaves it as it was."""
    if links is None:
        return
    with changing_options(lake, wiki) as options:
        options.links = links
    gets_texts = options.api_request or any(d.has_text for d in sources_of(lake, wiki).dumps())
    if not links:
        clear(lake, [LINK_HISTORY], (wiki,))
    elif not (gets_texts or content_checkpoint(lake, wiki)):
        notices.warning(
            f"{wiki} has no page text, so link_history waits for it. Load an XML dump, or run "
            f"wikiedits build {wiki} with --content or --current-only."
        )
