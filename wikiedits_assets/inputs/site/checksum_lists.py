"""The lists in which Wikimedia says which files make up a finished XML dump."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from resources.errors import UserError
from wikiedits_assets.inputs.checksums import checksum
from wikiedits_assets.inputs.classifier import ADD_THE_PART
from wikiedits_assets.mediawiki.dump_names import xml_name


@dataclass(frozen=True)
class ListedFile:
    name: str
    algorithm: str
    digest: str
    size: int | None = None

    def verify(self, path: Path) -> None:
        if checksum(path, self.algorithm) != self.digest.lower():
            raise UserError(f"{path} does not match its published {self.algorithm} checksum.")


class _File(BaseModel):
    size: int | None = None
    sha1: str = ""
    md5: str = ""


class _Job(BaseModel):
    status: str
    files: dict[str, _File] = {}


class _DumpStatus(BaseModel):
    jobs: dict[str, _Job]


def parse_sha256sums(text: str, source: object) -> list[ListedFile]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    matches = [re.fullmatch(r"([0-9a-fA-F]{64}) [ *](?:.*/)?([\w.-]+)", line) for line in lines]
    if not lines or not all(matches):
        raise UserError(f"{source} is cut off, or is no list of checksums.")
    return [ListedFile(match[2], "sha256", match[1]) for match in matches if match]


def parse_dumpstatus(text: str, source: object) -> dict[str, list[ListedFile]]:
    """The files of each finished job."""
    try:
        jobs = _DumpStatus.model_validate_json(text).jobs
    except ValidationError:
        raise UserError(f"{source} is cut off, or is no dump status.") from None
    return {
        job_name: [
            ListedFile(name, "sha1" if file.sha1 else "md5", file.sha1 or file.md5, file.size)
            for name, file in job.files.items()
        ]
        for job_name, job in jobs.items()
        if job.status == "done"
    }


def verify_set(paths: Sequence[Path], may_lack_parts: bool) -> bool:
    """Holds one dump's files to the lists beside them. Returns whether any list names them."""
    if not (name := xml_name(paths[0].name)).kind:
        return False
    listed = {
        file.name: file
        for folder in {path.parent for path in paths}
        for file in _listed_in(folder)
        if xml_name(file.name).series == name.series
    }
    if not may_lack_parts and (missing := sorted(listed.keys() - {path.name for path in paths})):
        raise UserError(
            f"{missing[0]} is missing from its set, by the checksum list. {ADD_THE_PART}"
        )
    for path in paths:
        if path.name in listed:
            listed[path.name].verify(path)
    return bool(listed)


def _listed_in(folder: Path) -> list[ListedFile]:
    """What the lists that were downloaded into a folder name."""
    sums, status = folder / "SHA256SUMS", folder / "dumpstatus.json"
    listed = parse_sha256sums(_read(sums), sums) if sums.exists() else []
    jobs = parse_dumpstatus(_read(status), status) if status.exists() else {}
    return listed + [file for files in jobs.values() for file in files]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
