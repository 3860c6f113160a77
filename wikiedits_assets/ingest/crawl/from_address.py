"""`build` for a wiki that is read through its API: which wiki it is, and whether to read it."""

import os
import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

from resources.action_api import IDS_PER_REQUEST, ActionApi, login_variables
from resources.api_address import find_api, is_address, with_scheme
from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.gateway import is_wikimedia, requests_per_minute
from resources.settings import load_settings
from wikiedits_assets.ingest.crawl.wiki_sample import judge_wiki
from wikiedits_assets.ingest.lineage import Overlap, noting_refusal
from wikiedits_assets.ingest.live.follow_list import refuse_shared_password, save_api
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_at
from wikiedits_assets.inputs.site.content import newest_xml_dump
from wikiedits_assets.inputs.sources.table import sources_by_wiki, sources_of
from wikiedits_assets.inputs.wiki_options import ApiRequest, changing_options
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.api.site_info import SiteInfo, site_info
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import checked_wiki, named_after
from wikiedits_assets.notices import in_words, notices
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.times import month_of, utc_now

_LARGE_AT_WIKIMEDIA, _LARGE_ELSEWHERE = 100_000, 1_000_000


def request_crawl(
    pipeline: Pipeline,
    given: str,
    name: str | None,
    snapshot: str | None,
    deep: bool,
    replaces: bool,
) -> Partition:
    """Asks content_history's step to read a wiki, given by its address or by a known name."""
    # An earlier wiki of the same command may have saved its address.
    lake = replace(pipeline.lake, settings=load_settings(pipeline.lake.home))
    if is_address(given):
        wiki, url = _wiki_at(lake, given, name)
    else:
        wiki, url = given, str(lake.settings.apis[given])
    held, this_month = (
        {key.snapshot for key in history_checkpoints(lake, wiki)},
        month_of(utc_now()),
    )
    if snapshot and snapshot not in {*held, this_month}:
        raise UserError(f"{wiki} has no snapshot {snapshot}, and its API gives only this month's.")
    request = ApiRequest(command=pipeline.command, deep=deep, replaces=replaces, snapshot=snapshot)
    # A wrong address is refused here, where it is not saved and turns no asset red.
    if (is_new := url != str(lake.settings.apis.get(wiki))) or not content_checkpoint(lake, wiki):
        with api_at(lake.settings, url, wiki, patient=True) as api:
            admit_wiki(lake, pipeline.duckdb, api, wiki, request)
    if is_new:
        save_api(lake, wiki, url)
        notices.info(f"Following {wiki} at {url}.")
    pipeline.claim(wiki)
    with changing_options(lake, wiki) as options:
        options.api_request = request
    return Partition(wiki, snapshot or this_month)


def admit_wiki(
    lake: Lakehouse, sql: Session, api: ActionApi, wiki: str, request: ApiRequest
) -> tuple[SiteInfo, Overlap]:
    """Refuses a wiki that is too old, too large or another than the stored one."""
    site, replaces = site_info(api), request.replaces
    site.refuse_if_too_old()
    _point_to_dumps(lake, wiki, api.url, site, request.deep)
    with noting_refusal(lake, wiki, is_build=api.url == str(lake.settings.apis.get(wiki))):
        overlap = judge_wiki(lake, sql, api, wiki, replaces)
    if not replaces:
        _refuse_another_host(lake, wiki, site, overlap)
    return site, overlap


def _wiki_at(lake: Lakehouse, address: str, name: str | None) -> tuple[str, str]:
    """Its name, and its API."""
    name = name and checked_wiki(name)
    url = find_api(lake.settings, address)
    refuse_shared_password(lake, wiki := name or _name_for(lake, url))
    is_elsewhere = urlsplit(url).hostname != urlsplit(with_scheme(address)).hostname
    is_new = url != str(lake.settings.apis.get(wiki))
    if is_elsewhere and is_new and login_variables(wiki)[1] in os.environ:
        raise UserError(
            f"{address} leads to {url}, on another host. To send the password of {wiki} there, "
            "give that address."
        )
    return wiki, url


def _name_for(lake: Lakehouse, url: str) -> str:
    """A name says which password is sent. So no wiki but Wikimedia's may choose its own."""
    for wiki, known in lake.settings.apis.items():
        if str(known) == url:
            return wiki
    parts = urlsplit(url)
    if is_wikimedia(url):
        with api_at(lake.settings, url) as api:
            return checked_wiki(site_info(api).origin.database or "")
    loaded = {
        wiki
        for wiki, sources in sources_by_wiki(lake).items()
        if any(dump.origin.host == parts.hostname for dump in sources.dumps())
    }
    if len(loaded := loaded - lake.settings.apis.keys()) == 1:
        return loaded.pop()
    place = f"{parts.hostname}{re.sub(r'(/w|/wiki|/mediawiki)?/api.php$', '', parts.path)}"
    wiki = named_after(place)
    if not wiki or wiki in lake.settings.apis:
        raise UserError(f"The lake has another wiki from {place}. Name this one with --wiki.")
    return wiki


def _point_to_dumps(lake: Lakehouse, wiki: str, url: str, site: SiteInfo, deep: bool) -> None:
    size = f"{site.domain} has about {site.edits:,} revisions"
    if is_wikimedia(url) and site.edits > _LARGE_AT_WIKIMEDIA and not _was_crawled(lake, wiki):
        name = site.origin.database or wiki
        minutes = site.edits / IDS_PER_REQUEST / requests_per_minute(lake.settings.contact)
        size += (
            f", which its API would take at least {in_words(timedelta(minutes=minutes))} to give"
        )
        if not deep:
            raise UserError(
                f"{size}. Wikimedia asks that so many be read from its dumps: wikiedits build "
                f"{name} --content. If the dump site has its history but not its text, as for a "
                "closed wiki, --deep reads the API all the same."
            )
        if newest_xml_dump(DumpSite(lake.settings), name, "history", set()):
            raise UserError(
                f"{size}, and the dump site has their text: wikiedits build {name} --content"
            )
        notices.info(f"{size}. The dump site has no text of it.")
    elif site.edits > _LARGE_ELSEWHERE and not content_checkpoint(lake, wiki):
        notices.warning(
            f"{size}. A dump is quicker, and spares its server: look at Special:Statistics, "
            "Special:DataDump or archive.org. Load that, and this command goes on from it."
        )


def _was_crawled(lake: Lakehouse, wiki: str) -> bool:
    checkpoint = content_checkpoint(lake, wiki)
    return bool((checkpoint and checkpoint.crawl) or sources_of(lake, wiki).kept("crawl"))


def _refuse_another_host(lake: Lakehouse, wiki: str, site: SiteInfo, overlap: Overlap) -> None:
    """With no revision to compare, as after a log alone, only the host tells."""
    hosts = {source.origin.host for source in sources_of(lake, wiki).kept()} - {None}
    if hosts and site.origin.host not in hosts and not overlap.shared:
        raise UserError(
            f"The lake's {wiki} is from {min(map(str, hosts))}, not {site.origin.host}. "
            "Give this one a name of its own with --wiki, or pass --replace."
        )
