"""Adds and removes followed wikis, in the lake's wikiedits.toml."""

import os

import tomlkit

from resources.action_api import login_variables
from resources.api_address import check_address
from resources.errors import UserError
from resources.gateway import is_wikimedia
from wikiedits_assets.inputs.apis import api_at, is_namesake
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import refuse_read_only
from wikiedits_assets.lakehouse.storage import replace_text
from wikiedits_assets.mediawiki.api.site_info import site_info
from wikiedits_assets.mediawiki.wikis import checked_wiki, wikimedia_domain
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed


def follow(lake: Lakehouse, wiki: str, api: str | None) -> None:
    settings = lake.settings
    if api is None and checked_wiki(wiki) not in settings.apis:
        if not wikimedia_domain(wiki) or is_namesake(lake, wiki):
            raise UserError(f"{wiki} is not a Wikimedia wiki. Give its API with --api URL.")
        _save(lake, sorted({*settings.follow, wiki}), {})
    elif api is not None:
        check_address(api)
        refuse_shared_password(lake, checked_wiki(wiki))
        with api_at(settings, api, login_as=wiki) as client:
            site_info(client)
        save_api(lake, wiki, api)


def refuse_shared_password(lake: Lakehouse, wiki: str) -> None:
    for other in lake.settings.apis:
        if other != wiki and login_variables(other) == login_variables(wiki):
            raise UserError(f"{wiki} and {other} would share one password. Choose another name.")


def save_api(lake: Lakehouse, wiki: str, url: str) -> None:
    is_outsider = has_no_wiki_yet(lake) and not is_wikimedia(url)
    on_stream = () if is_outsider else lake.settings.follow
    _save(lake, [other for other in on_stream if other != wiki], {wiki: url})


def has_no_wiki_yet(lake: Lakehouse) -> bool:
    """Returns whether the lake is empty, and follows English Wikipedia only by default."""
    is_chosen = "follow" in lake.settings.model_fields_set or lake.settings.apis
    return not (is_chosen or sources_by_wiki(lake) or events_checkpoint(lake).wikis)


def follow_none_by_default(lake: Lakehouse) -> None:
    """Keeps a lake whose first wiki is not Wikimedia's from connecting there unasked."""
    _save(lake, [], {})


def stop_following(lake: Lakehouse, wiki: str) -> None:
    if wiki not in followed(lake.settings):
        raise UserError(f"{wiki} is not followed.")
    _save(lake, [other for other in lake.settings.follow if other != wiki], {wiki: None})


def _save(lake: Lakehouse, on_stream: list[str], apis: dict[str, str | None]) -> None:
    refuse_read_only(lake.home)
    changes_stream = set(on_stream) != set(lake.settings.follow)
    if changes_stream and "WIKIEDITS_FOLLOW" in os.environ:
        raise UserError(
            "WIKIEDITS_FOLLOW is set, and overrides wikiedits.toml. Change or unset it."
        )
    path = lake.home / "wikiedits.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    spelt = {key.lower(): key for key in document}
    if changes_stream:
        document[spelt.get("follow", "follow")] = on_stream
    for wiki, url in apis.items():
        if url:
            document.setdefault(spelt.get("apis", "apis"), tomlkit.table())[wiki] = url
        else:
            document.get(spelt.get("apis", "apis"), {}).pop(wiki, None)
    mode = path.stat().st_mode if path.exists() else 0o600  # It may hold secrets.
    replace_text(path, tomlkit.dumps(document), mode)
