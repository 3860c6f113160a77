"""Decides which files a run brings to a partition: from the dump site, or from the lake."""

from pathlib import Path

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.accepted import staged_dumps, staged_dumps_of_wiki, staged_files
from wikiedits_assets.inputs.discovery import tsv_file, xml_file
from wikiedits_assets.inputs.downloads import download_all, site_paths
from wikiedits_assets.inputs.manifest import BuildOptions, InputManifest, XmlDump
from wikiedits_assets.inputs.site_content import newest_xml_dump
from wikiedits_assets.inputs.site_history import SiteHistory
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.dump_names import xml_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.unpack import discarding_damaged_downloads
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import build_options, history_checkpoints


def download(
    lake: Lakehouse, site: DumpSite, partition: Partition, options: BuildOptions
) -> InputManifest:
    tsv = SiteHistory(site, partition.wiki).files(partition.snapshot, options.from_month)
    if (options.from_month or "") > partition.snapshot:
        raise UserError(f"{partition} ends before --from {options.from_month}.")
    xml = newest_xml_dump(site, partition.wiki, options.content)
    home = lake.home
    read = site_paths(staged_files(lake, partition.wiki))
    if all(file.path in read for file in xml):
        xml = []
    download_all(site, str(partition), tsv + xml)
    with discarding_damaged_downloads(home):
        return InputManifest(
            tsv=tuple(tsv_file(file.local_path(home)) for file in tsv),
            xml=(_whole_dump([file.local_path(home) for file in xml], options),) if xml else (),
            build=options,
        )


def _whole_dump(paths: list[Path], options: BuildOptions) -> XmlDump:
    return XmlDump(
        files=tuple(map(xml_file, paths)),
        scope="complete",
        is_named_current=options.content == "current",
        made=xml_name(paths[0].name).day or Span(),
    )


def redeliver(lake: Lakehouse, site: DumpSite, partition: Partition) -> InputManifest | None:
    """For a run with no configuration: what the partition was made from, or would be."""
    checkpoint = history_checkpoints(lake).get(partition)
    recorded = InputManifest(
        tsv=checkpoint.files if checkpoint else (),
        # Downloaded XML is deleted once it is staged.
        xml=() if checkpoint and checkpoint.build else tuple(staged_dumps(lake, partition)),
        scope=checkpoint.scope if checkpoint else None,
        build=checkpoint.build if checkpoint else None,
        allow_site_change=True,
        is_rebuild=True,
    )
    if recorded.build and any(file.problem() for file in recorded.files):
        again = download(
            lake, site, partition, recorded.build.model_copy(update={"content": "none"})
        )
        return again.model_copy(update={"build": recorded.build, "is_rebuild": True})
    if recorded.files:
        return recorded
    if (options := build_options(lake, partition.wiki)) is None:
        notices.info(f"{partition} is skipped: no dump of it has been loaded.")
    elif partition.snapshot not in SiteHistory(site, partition.wiki).listings:
        notices.info(f"{partition} is skipped: the dump site does not have it.")
    else:
        return download(lake, site, partition, options)
    return None


def refuse_another_site(lake: Lakehouse, wiki: str, manifest: InputManifest) -> None:
    if manifest.allow_site_change:
        return
    records = [
        checkpoint for key, checkpoint in history_checkpoints(lake).items() if key.wiki == wiki
    ]
    dumps = staged_dumps_of_wiki(lake, wiki)
    stored = [checkpoint.origin for checkpoint in records[-1:]] + [
        d.files[0].origin for d in dumps[-1:]
    ]
    way_out = f"Give it a name of its own with --wiki, or insist with --wiki {wiki}."
    for file in manifest.files:
        if stored and all(map(file.origin.contradicts, stored)):
            raise UserError(
                f"{file.path} is from {file.origin}, but the lake's {wiki} is from {stored[-1]}. "
                + ("Use another lake for one of them." if manifest.build else way_out)
            )
