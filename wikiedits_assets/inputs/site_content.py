"""Finds a wiki's newest finished XML dump on the dump site."""

import re
from collections.abc import Iterator

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.checksum_lists import parse_dumpstatus, parse_sha256sums
from wikiedits_assets.inputs.downloads import RemoteFile
from wikiedits_assets.inputs.manifest import Content

_LEGACY_JOBS = {"history": "metahistorybz2dump", "current": "metacurrentdump"}


def newest_xml_dump(site: DumpSite, wiki: str, content: Content) -> list[RemoteFile]:
    """The content export or, for a wiki that has none, the legacy dump."""
    if content == "none":
        return []
    found = next(_exports(site, wiki, content), None) or next(_legacy(site, wiki, content), None)
    if not found:
        raise UserError(f"The dump site has no finished XML dump of {wiki}.")
    return found


def _dated_folders(site: DumpSite, parent: str) -> list[str]:
    names = [name for name in site.listing(parent) if re.fullmatch(r"\d{4}-?\d\d-?\d\d", name)]
    return [f"{parent}/{name}" for name in sorted(names, reverse=True)]


def _exports(site: DumpSite, wiki: str, content: Content) -> Iterator[list[RemoteFile]]:
    for dated in _dated_folders(site, f"other/mediawiki_content_{content}/{wiki}"):
        folder = f"{dated}/xml/bzip2"
        if (sums := site.text(f"{folder}/SHA256SUMS")) is None:
            continue  # Written last, so this export is unfinished.
        sizes = site.listing(folder)
        listed = parse_sha256sums(sums, site.url(f"{folder}/SHA256SUMS"))
        if missing := [file.name for file in listed if file.name not in sizes]:
            raise UserError(f"{site.url(folder)}/ lacks {missing[0]}, which SHA256SUMS names.")
        if unlisted := {n for n in sizes if n.endswith(".xml.bz2")} - {f.name for f in listed}:
            raise UserError(f"{site.url(folder)}/SHA256SUMS is cut off: it lacks {min(unlisted)}.")
        yield [RemoteFile(f"{folder}/{file.name}", sizes[file.name], file) for file in listed]


def _legacy(site: DumpSite, wiki: str, content: Content) -> Iterator[list[RemoteFile]]:
    for folder in _dated_folders(site, wiki):
        path = f"{folder}/dumpstatus.json"
        status = site.text(path)
        jobs = parse_dumpstatus(status, site.url(path)) if status else {}
        if listed := jobs.get(_LEGACY_JOBS[content]):
            yield [RemoteFile(f"{folder}/{file.name}", file.size, file) for file in listed]
