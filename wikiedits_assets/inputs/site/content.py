"""Finds a wiki's newest finished XML dump on the dump site."""

import re
from collections.abc import Iterator

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.manifest import Content
from wikiedits_assets.inputs.site.checksum_lists import parse_dumpstatus, parse_sha256sums
from wikiedits_assets.inputs.site.downloads import RemoteFile

_LEGACY_JOBS = {"history": "metahistorybz2dump", "current": "metacurrentdump"}


def newest_xml_dump(
    site: DumpSite, wiki: str, content: Content, read: set[str]
) -> list[RemoteFile] | None:
    """The content export, else a legacy dump. `read` has the paths that the lake has read."""
    if export := next(_exports(site, wiki, content), None):
        return export
    articles = None
    for jobs in _legacy_runs(site, wiki):
        if _is_served(site, whole := jobs.get(_LEGACY_JOBS[content], []), read):
            # A mirror may keep the last whole dump for ever, while articles go on being dumped.
            return articles if articles and is_read(whole, read) else whole
        if content == "current" and not articles:
            part = jobs.get("articlesdump", [])
            articles = part if _is_served(site, part, read) else None
    return articles


def is_read(files: list[RemoteFile], read: set[str]) -> bool:
    return all(file.path in read for file in files)


def why_no_xml(wiki: str, content: Content) -> str:
    legacy, way_out = "pages-meta-history", "try --current-only"
    if content == "current":
        legacy, way_out = "pages-meta-current or pages-articles", "load a dump of your own"
    return (
        f"{wiki} gets history but no new text. The dump site has no finished content export of it "
        f"(closed wikis have none), and serves no {legacy} dump. "
        f"Set DUMPS_URL to a mirror that still has one, or {way_out}."
    )


def _dated_folders(site: DumpSite, parent: str) -> list[str]:
    names = [name for name in site.listing(parent) if re.fullmatch(r"\d{4}-?\d\d-?\d\d", name)]
    return [f"{parent}/{name}" for name in sorted(names, reverse=True)]


def _exports(site: DumpSite, wiki: str, content: Content) -> Iterator[list[RemoteFile]]:
    for dated in _dated_folders(site, f"other/mediawiki_content_{content}/{wiki}"):
        folder = f"{dated}/xml/bzip2"
        if (sums := site.text(f"{folder}/SHA256SUMS")) is None:
            continue  # Written last, so this export is unfinished.
        sizes = {name: entry.size for name, entry in site.listing(folder).items()}
        listed = parse_sha256sums(sums, site.url(f"{folder}/SHA256SUMS"))
        if missing := [file.name for file in listed if file.name not in sizes]:
            raise UserError(f"{site.url(folder)}/ lacks {missing[0]}, which SHA256SUMS names.")
        if unlisted := {n for n in sizes if n.endswith(".xml.bz2")} - {f.name for f in listed}:
            raise UserError(f"{site.url(folder)}/SHA256SUMS is cut off: it lacks {min(unlisted)}.")
        yield [RemoteFile(f"{folder}/{file.name}", sizes[file.name], file) for file in listed]


def _legacy_runs(site: DumpSite, wiki: str) -> Iterator[dict[str, list[RemoteFile]]]:
    """The files of each run's finished jobs, newest run first."""
    for folder in _dated_folders(site, wiki):
        if status := site.text(path := f"{folder}/dumpstatus.json"):
            yield {
                job: [RemoteFile(f"{folder}/{file.name}", file.size, file) for file in listed]
                for job, listed in parse_dumpstatus(status, site.url(path)).items()
            }


def _is_served(site: DumpSite, files: list[RemoteFile], read: set[str]) -> bool:
    """A status file goes on listing dumps that have been withdrawn."""
    unread = [f for f in files if f.path not in read and not f.is_in(site.settings.home)]
    # A sensor has no time to ask about hundreds of files.
    asked = unread if site.patient else unread[:1] + unread[1:][-1:]
    return bool(files) and all(site.has(file.path) for file in asked)
