"""The dumps among the files and folders that a user names."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.mediawiki.dump_names import tsv_name, xml_name
from wikiedits_assets.mediawiki.packing.archives import mention_passed_over
from wikiedits_assets.mediawiki.packing.formats import format_of
from wikiedits_assets.mediawiki.packing.signatures import Format, is_aside, is_named_like_a_dump

_CHECKSUM_LISTS = ("SHA256SUMS", "dumpstatus.json")
_NO_DUMP = "is neither MediaWiki's XML nor Wikimedia's history, by its content."


def dump_files(paths: Iterable[Path]) -> dict[Path, Format]:
    dumps: dict[Path, Format] = {}
    for path in (path.expanduser().absolute() for path in paths):
        if path.is_dir():
            dumps |= _dumps_in(path)
        elif re.search("/https?:/", str(path)) and not path.exists():
            raise UserError("load takes files. For a wiki's address, use build.")
        elif not path.is_file():
            raise UserError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        elif file_format := _format_of(path):
            dumps[path] = file_format
        else:
            raise UserError(f"{path} {_NO_DUMP} For recorded events, use replay.")
    # A file that is named twice counts once, under its own name rather than a link's.
    names = {path.resolve(): path for path in sorted(dumps, key=Path.is_symlink, reverse=True)}
    return {path: found for path, found in dumps.items() if names[path.resolve()] == path}


def _dumps_in(folder: Path) -> dict[Path, Format]:
    """Names narrow the search, so that backups, exports and unfinished downloads stay out of it."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    candidates = [path for path in files if not is_aside(path.relative_to(folder))]
    dumps: dict[Path, Format] = {}
    for path in filter(_is_likely, candidates):
        if found := _format_of(path):
            dumps[path] = found
        elif xml_name(path.name).kind or tsv_name(path.name).span:
            raise UserError(f"{path} is named as a dump, but {_NO_DUMP} Download it again.")
    for path in [] if {*dumps.values()} - {"log"} else candidates:
        with suppress(UserError):
            if not _is_likely(path) and (found := _format_of(path)):
                dumps[path] = found
    if not dumps:
        raise UserError(f"{folder} holds no dump of pages or history.")
    others = (path for path in files if path not in dumps and path.name not in _CHECKSUM_LISTS)
    mention_passed_over(folder, [str(path.relative_to(folder)) for path in others])
    return dumps


def _is_likely(path: Path) -> bool:
    return is_named_like_a_dump(path) or xml_name(path.name).kind is not None


def _format_of(path: Path) -> Format | None:
    if re.search("[\ud800-\udfff]", str(path)):
        raise UserError(f"The name {str(path)!r} is not UTF-8. Rename the file.")
    return format_of(path)
