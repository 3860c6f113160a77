"""The lake's own record of its format and its place, checked before the catalog is opened."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.storage import replace_text

FORMAT_VERSION = 4


class LakeFolder(BaseModel):
    format: int
    home: Path
    has_sqlite_catalog: bool


def _path(settings: Settings) -> Path:
    return settings.home / "lake.json"


def check_folder(settings: Settings) -> bool:
    """Refuses a lake that opening would harm. Returns whether it was moved or copied here."""
    if not (path := _path(settings)).exists():
        return False
    try:
        known = LakeFolder.model_validate_json(path.read_bytes())
    except ValidationError:
        raise UserError(f"{path} is damaged, or from a newer wikiedits.") from None
    if known.format > FORMAT_VERSION:
        raise UserError(
            f"The lake in {settings.home} has format {known.format}, and this wikiedits reads up "
            f"to {FORMAT_VERSION}. Upgrade wikiedits."
        )
    catalog, uses_sqlite = settings.home / "catalog.db", not settings.catalog_uri.get_secret_value()
    if known.has_sqlite_catalog and uses_sqlite and not catalog.exists():
        raise UserError(
            f"{catalog} is gone. Restore it or, to start with no tables, use another folder."
        )
    if known.home != settings.home and (settings.warehouse or not uses_sqlite):
        raise UserError(
            f"This lake was in {known.home}, and its tables lie outside its folder, so a copy "
            f"would damage them. If it was moved and no other copy is in use, delete {path}."
        )
    return known.home != settings.home


def stored_format(settings: Settings) -> int | None:
    """Returns None for a folder with no record yet."""
    path = _path(settings)
    return LakeFolder.model_validate_json(path.read_bytes()).format if path.exists() else None


def record_folder(settings: Settings, version: int) -> None:
    uses_sqlite = not settings.catalog_uri.get_secret_value()
    folder = LakeFolder(format=version, home=settings.home, has_sqlite_catalog=uses_sqlite)
    record = folder.model_dump_json()
    if not (path := _path(settings)).exists() or path.read_text(encoding="utf-8") != record:
        replace_text(path, record)
