"""`--changes`: starts or stops keeping a wiki's revision_changes."""

from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import how_to_get_old_texts
from wikiedits_assets.tables.revision_changes.merge import is_wanted
from wikiedits_assets.tables.revision_changes.table import REVISION_CHANGES


def choose_changes(pipeline: Pipeline, wiki: str, changes: bool | None) -> None:
    """None leaves the choice as it was. Rows that would no longer be kept right are removed."""
    if changes is None:
        return
    lake = pipeline.lake
    with changing_options(lake, wiki) as options:
        options.changes = changes

    def cleared() -> Draft:
        (draft := Draft(lake.open(REVISION_CHANGES), (wiki,))).clear()
        return draft

    if not changes:
        write_audit_publish(cleared, lambda _: ())
    elif is_wanted(lake, wiki):
        pipeline.follow_sources(wiki, of=CONTENT_HISTORY)
    else:
        notices.warning(
            f"{wiki} has no old revisions' text, so revision_changes waits for it. "
            + how_to_get_old_texts(wiki)
        )
