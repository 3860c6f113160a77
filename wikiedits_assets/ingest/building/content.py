"""Builds a wiki's partition of content_history: from staged dumps, and from the wiki's API."""

from wikiedits_assets.ingest.crawl.gaps import repair_from_api
from wikiedits_assets.ingest.crawl.passes import crawl_wiki
from wikiedits_assets.ingest.dumps.merging import merge_dumps
from wikiedits_assets.ingest.dumps.taking_back import take_back
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.wiki_options import ApiRequest, api_request, changing_options
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.versions import Version, code_version


def build_content_history(pipeline: Pipeline, wiki: str, if_stale: bool = False) -> None:
    """Merges what waits, and reads what `build` asked for. Unless `if_stale`, it also repairs."""
    lake, version = pipeline.lake, Version(code_version("content_history"))

    def with_version() -> Draft | None:
        (draft := Draft(lake.open(CONTENT_HISTORY), (wiki,))).source_version = str(version)
        return draft if draft.checkpoint else None

    with lake.lock(f"xml-{wiki}"):
        take_back(pipeline, wiki)
        request = api_request(lake, wiki, pipeline.command)
        is_outdated = Version.of(lake.open(CONTENT_HISTORY), (wiki,)).code not in ("", version.code)
        try:
            if (request and request.is_crawl) or (not if_stale and _is_half_read(lake, wiki)):
                with api_of(lake, wiki, patient=True) as api:
                    crawl_wiki(pipeline, api, wiki, request or ApiRequest())
            else:
                merge_dumps(pipeline, wiki, repairs=is_outdated or not if_stale)
                if request:
                    repair_from_api(pipeline, wiki)
        finally:
            # A request is tried once, so that no later run contacts the wiki unasked.
            with changing_options(lake, wiki) as options:
                if options.api_request == request:
                    options.api_request = None
        write_audit_publish(with_version, lambda _: ())


def _is_half_read(lake: Lakehouse, wiki: str) -> bool:
    """Returns whether a crawl of the wiki has failed or was stopped, and can go on."""
    if wiki not in lake.settings.apis:
        return False
    if checkpoint := content_checkpoint(lake, wiki):
        return checkpoint.crawl is not None and not checkpoint.crawl.read_until
    return not sources_of(lake, wiki).dumps()
