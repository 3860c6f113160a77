"""Sorts a user's files into partitions: by the options, else their names, else their contents."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.inputs.manifest import (
    DumpFile,
    InputManifest,
    Scope,
    TsvFile,
    XmlDump,
    checksum,
)
from wikiedits_assets.inputs.xml_scope import scope_of
from wikiedits_assets.inputs.xml_staging import profile_dump
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.mediawiki.dump_names import month_span, tsv_name, xml_name
from wikiedits_assets.mediawiki.origin import Origin, Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.tsv_reader import TsvReader
from wikiedits_assets.mediawiki.unpack import PACKED_SUFFIXES, text_blocks
from wikiedits_assets.mediawiki.wikis import checked_wiki, wikimedia_domain
from wikiedits_assets.mediawiki.xml_chunks import read_header
from wikiedits_assets.notices import notices
from wikiedits_assets.times import checked_month, month_of


@dataclass(frozen=True)
class LoadOptions:
    wiki: str | None = None
    snapshot: str | None = None
    as_of: datetime | None = None
    scope: Scope | None = None

    def __post_init__(self) -> None:
        if self.wiki is not None:
            checked_wiki(self.wiki)
        if self.snapshot is not None:
            checked_month(self.snapshot)


def discover_inputs(
    lake: Lakehouse, sql: AnySession, paths: Iterable[Path], options: LoadOptions
) -> dict[Partition, InputManifest]:
    """By wiki, oldest snapshot first."""
    is_xml = {path: _is_xml(path) for path in _dump_files(paths)}
    tsv = _sort_tsv([path for path in is_xml if not is_xml[path]], options)
    xml = _sort_xml(lake, sql, [path for path in is_xml if is_xml[path]], options)
    manifests = {
        partition: InputManifest(
            tsv=tuple(tsv.get(partition, ())),
            xml=tuple(xml.get(partition, ())),
            scope=options.scope,
            allow_site_change=options.wiki is not None,
        )
        for partition in sorted(tsv.keys() | xml.keys())
    }
    _refuse_mixed_sites(manifests)
    return manifests


def tsv_file(path: Path) -> TsvFile:
    database = TsvReader(path).database
    origin = Origin(database=database, host=wikimedia_domain(database))
    span = tsv_name(path.name).span
    return TsvFile(path=path, sha256=checksum(path), origin=origin, named_span=span)


def xml_file(path: Path) -> DumpFile:
    return DumpFile(path=path, origin=read_header(path).origin, sha256=checksum(path))


def _dump_files(paths: Iterable[Path]) -> list[Path]:
    files = []
    for path in (path.expanduser().absolute() for path in paths):
        if path.is_dir():
            if not (found := sorted(filter(_is_named_like_a_dump, path.rglob("*")))):
                raise UserError(f"{path} holds no .tsv or .xml files.")
            files += found
        elif path.is_file():
            files.append(path)
        else:
            raise UserError(
                f"{path} is not a file." if path.exists() else f"{path} does not exist."
            )
    for file in files:
        if re.search("[\ud800-\udfff]", str(file)):
            raise UserError(f"The name {str(file)!r} is not UTF-8. Rename the file.")
    return list(dict.fromkeys(files))


def _is_named_like_a_dump(path: Path) -> bool:
    name = path.name.lower()
    if path.suffix.lower() in PACKED_SUFFIXES:
        name = path.stem.lower()
    is_dump = name.endswith((".tsv", ".xml")) or xml_name(path.name).kind is not None
    return is_dump and not name.startswith(".") and path.is_file()


def _is_xml(path: Path) -> bool:
    with closing(text_blocks(path)) as blocks:
        for block in blocks:
            if start := block.lstrip():
                return start.startswith(b"<")
    raise UserError(f"{path} is empty.")


def _sort_tsv(paths: list[Path], options: LoadOptions) -> dict[Partition, list[TsvFile]]:
    groups: dict[tuple[str, str | None], list[TsvFile]] = defaultdict(list)
    for path in paths:
        name, file = tsv_name(path.name), tsv_file(path)
        if file.named_span is None:
            file = file.model_copy(update={"event_span": TsvReader(path).scan()})
        wiki = _wiki(path, options.wiki or name.wiki or file.origin.database)
        if not options.wiki and wiki != file.origin.database:
            notices.warning(f"{path} is named for {wiki}, but its rows say {file.origin.database}.")
        groups[wiki, options.snapshot or name.snapshot].append(file)
    sorted_files: dict[Partition, list[TsvFile]] = defaultdict(list)
    for (wiki, snapshot), files in groups.items():
        newest = max((file.event_span.last for file in files if file.event_span), default=None)
        sorted_files[Partition(wiki, snapshot or _month(files[0].path, newest))] += files
    return sorted_files


def _sort_xml(
    lake: Lakehouse, sql: AnySession, paths: list[Path], options: LoadOptions
) -> dict[Partition, list[XmlDump]]:
    groups: dict[tuple[str, str], list[DumpFile]] = defaultdict(list)
    for path in paths:
        name, file = xml_name(path.name), xml_file(path)
        wiki = _wiki(path, options.wiki or name.wiki or file.origin.database)
        groups[wiki, name.series].append(file)
    dumps = defaultdict(list)
    for (wiki, _), files in groups.items():
        name = xml_name(files[0].path.name)
        dump = XmlDump(
            files=tuple(files),
            scope=scope_of([file.path for file in files], options.scope),
            is_named_current=name.is_current or "mediawiki_content_current" in files[0].path.parts,
            made=_made(options) or name.day or Span(),
        )
        snapshot = options.snapshot or name.snapshot
        snapshot = snapshot or _month(files[0].path, profile_dump(lake, sql, dump).last_edit)
        dumps[Partition(wiki, snapshot)].append(dump)
    return dumps


def _made(options: LoadOptions) -> Span | None:
    if options.as_of:
        return Span(first=options.as_of, last=options.as_of)
    return month_span(options.snapshot, options.snapshot) if options.snapshot else None


def _wiki(path: Path, name: str | None) -> str:
    if name is None:
        raise UserError(f"{path} does not say which wiki it is from. Name it with --wiki.")
    try:
        return checked_wiki(name)
    except UserError as error:
        raise UserError(f"{path}: {error} Name it with --wiki.") from None


def _month(path: Path, newest_event: datetime | None) -> str:
    if newest_event is None:
        raise UserError(f"{path} has no plausible date. Name its month with --snapshot.")
    return month_of(newest_event)


def _refuse_mixed_sites(manifests: dict[Partition, InputManifest]) -> None:
    for partition, manifest in manifests.items():
        first, *others = manifest.files
        for other in others:
            if other.origin.contradicts(first.origin):
                raise UserError(
                    f"{first.path} ({first.origin}) and {other.path} ({other.origin}) are from "
                    f"different sites, yet both would be {partition.wiki}. "
                    "Load each with a --wiki of its own."
                )
