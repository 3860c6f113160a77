"""Decides which files a run brings to a partition: from the dump site, or from its own record."""

from pathlib import Path

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.notices import notices
from wikiedits_assets.core.snapshots import Partition
from wikiedits_assets.dumps.accepted import staged_dumps, staged_dumps_of_wiki, staged_files
from wikiedits_assets.dumps.downloads import download_all, site_paths
from wikiedits_assets.dumps.names import xml_name
from wikiedits_assets.dumps.records import BuildOptions, Delivery, Span, XmlDump
from wikiedits_assets.dumps.site_content import newest_xml_dump
from wikiedits_assets.dumps.site_history import SiteHistory
from wikiedits_assets.dumps.survey import tsv_file, xml_file
from wikiedits_assets.dumps.unpack import discarding_damaged_downloads
from wikiedits_assets.history.record import build_options, history_records


def download(
    lake: Lakehouse, site: DumpSite, partition: Partition, options: BuildOptions
) -> Delivery:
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
        return Delivery(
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


def redeliver(lake: Lakehouse, site: DumpSite, partition: Partition) -> Delivery | None:
    """For a run with no configuration: what the partition was made from, or would be."""
    record = history_records(lake).get(partition)
    recorded = Delivery(
        tsv=record.files if record else (),
        # Downloaded XML is deleted once it is staged.
        xml=() if record and record.build else tuple(staged_dumps(lake, partition)),
        scope=record.scope if record else None,
        build=record.build if record else None,
        insists=True,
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


def refuse_another_site(lake: Lakehouse, wiki: str, delivery: Delivery) -> None:
    if delivery.insists:
        return
    records = [record for key, record in history_records(lake).items() if key.wiki == wiki]
    dumps = staged_dumps_of_wiki(lake, wiki)
    stored = [record.origin for record in records[-1:]] + [d.files[0].origin for d in dumps[-1:]]
    way_out = f"Give it a name of its own with --wiki, or insist with --wiki {wiki}."
    for file in delivery.files:
        if stored and all(map(file.origin.contradicts, stored)):
            raise UserError(
                f"{file.path} is from {file.origin}, but the lake's {wiki} is from {stored[-1]}. "
                + ("Use another lake for one of them." if delivery.build else way_out)
            )
