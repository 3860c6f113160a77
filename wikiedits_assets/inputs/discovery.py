"""Sorts a user's files by wiki and snapshot: by the options, else name, else contents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.inputs.checksums import checksum
from wikiedits_assets.inputs.classifier import Labels, Scope, refuse_missing_part
from wikiedits_assets.inputs.dump_files import dump_files
from wikiedits_assets.inputs.manifest import DumpFile, TsvFile, XmlDump
from wikiedits_assets.inputs.site.checksum_lists import verify_set
from wikiedits_assets.mediawiki.dump_names import tsv_name, xml_name
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.tsv.reader import TsvReader
from wikiedits_assets.mediawiki.wikis import checked_wiki, wiki_at, wikimedia_domain
from wikiedits_assets.mediawiki.xml.chunks import read_header
from wikiedits_assets.notices import notices
from wikiedits_assets.times import checked_month, month_of, tomorrow, utc_now

_MISNAMED = "{} is named for it: give the right month with --snapshot."


@dataclass(frozen=True)
class LoadOptions:
    wiki: str | None = None
    snapshot: str | None = None
    as_of: datetime | None = None
    scope: Scope | None = None
    changes: bool | None = None
    replaces: bool = False
    links: bool | None = None

    def __post_init__(self) -> None:
        if self.wiki is not None:
            checked_wiki(self.wiki)
        if self.snapshot is not None:
            refuse_future(checked_month(self.snapshot), "Check --snapshot.")
        if self.as_of and self.as_of > tomorrow():
            raise UserError(f"{self.as_of:%Y-%m-%d} is in the future. Check --as-of.")


@dataclass
class WikiInputs:
    tsv: dict[str, list[TsvFile]] = field(default_factory=dict)
    """By snapshot."""
    xml: list[XmlDump] = field(default_factory=list)
    """An undated dump's snapshot shows only once it is read."""
    logs: list[XmlDump] = field(default_factory=list)

    @property
    def files(self) -> list[DumpFile]:
        return [*chain(*self.tsv.values()), *chain(*(dump.files for dump in self.xml + self.logs))]


def discover_inputs(paths: Iterable[Path], options: LoadOptions) -> dict[str, WikiInputs]:
    """By wiki."""
    formats = dump_files(paths)
    inputs: dict[str, WikiInputs] = defaultdict(WikiInputs)
    for partition, files in _sort_tsv([p for p in formats if formats[p] == "tsv"], options).items():
        inputs[partition.wiki].tsv[partition.snapshot] = files
    for wiki, dump in _sort_xml([path for path in formats if formats[path] == "xml"], options):
        inputs[wiki].xml.append(dump)
    for wiki, dump in _sort_xml([path for path in formats if formats[path] == "log"], options):
        inputs[wiki].logs.append(dump)
    for wiki, found in inputs.items():
        _refuse_mixed_sites(wiki, found.files)
    return dict(sorted(inputs.items()))


def refuse_future(snapshot: str, advice: str) -> None:
    """It would stand as the wiki's latest for as long as it lies ahead."""
    if snapshot > month_of(utc_now()):
        raise UserError(f"The snapshot {snapshot} is in the future. {advice}")


def snapshot_by_events(path: Path, newest_event: datetime | None) -> str:
    if newest_event is None:
        raise UserError(f"{path} has no plausible date. Name its month with --snapshot.")
    return month_of(min(newest_event, utc_now()))  # A server's clock may be early.


def tsv_file(path: Path) -> TsvFile:
    database = TsvReader(path).database
    origin = Origin(database=database, host=wikimedia_domain(database))
    span = tsv_name(path.name).span
    return TsvFile(path=path, sha256=checksum(path), origin=origin, named_span=span)


def xml_file(path: Path) -> DumpFile:
    return DumpFile(path=path, origin=read_header(path).origin, sha256=checksum(path))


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
        refuse_future(snapshot or "", _MISNAMED.format(files[0].path))
        snapshot = snapshot or snapshot_by_events(files[0].path, newest)
        sorted_files[Partition(wiki, snapshot)] += files
    return sorted_files


def _sort_xml(paths: list[Path], options: LoadOptions) -> Iterator[tuple[str, XmlDump]]:
    groups: dict[tuple[str, str], list[DumpFile]] = defaultdict(list)
    for path in paths:
        name, file = xml_name(path.name), xml_file(path)
        by_contents = file.origin.database or wiki_at(file.origin.host or "")
        wiki = _wiki(path, options.wiki or name.wiki or by_contents)
        groups[wiki, name.series].append(file)
    for (wiki, _), files in groups.items():
        of_dump = [file.path for file in files]
        is_listed = verify_set(of_dump, may_lack_parts=options.scope == "partial")
        stated = options.scope, options.as_of, options.snapshot
        labels = Labels(tuple(map(str, of_dump)), *stated, is_listed)
        refuse_missing_part(labels)
        refuse_future(labels.snapshot or "", _MISNAMED.format(of_dump[0]))
        yield wiki, XmlDump(files=tuple(files), labels=labels)


def _wiki(path: Path, name: str | None) -> str:
    if not name:
        raise UserError(f"{path} does not say which wiki it is from. Load it alone, with --wiki.")
    try:
        return checked_wiki(name)
    except UserError as error:
        raise UserError(f"{path}: {error} Name it with --wiki.") from None


def _refuse_mixed_sites(wiki: str, files: list[DumpFile]) -> None:
    first, *others = files
    for other in others:
        if other.origin.contradicts(first.origin):
            raise UserError(
                f"{first.path} ({first.origin}) and {other.path} ({other.origin}) are from "
                f"different sites, yet both would be {wiki}. Load each with a --wiki of its own."
            )
