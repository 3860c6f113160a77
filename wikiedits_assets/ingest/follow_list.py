"""Adds and removes followed wikis, in the lake's wikiedits.toml."""

import os
from urllib.parse import urlsplit

import tomlkit

from resources.action_api import ActionApi, login_variables
from resources.errors import UserError
from wikiedits_assets.inputs.apis import is_namesake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import replace_text
from wikiedits_assets.mediawiki.site_info import site_info
from wikiedits_assets.mediawiki.wikis import checked_wiki, wikimedia_domain
from wikiedits_assets.tables.edit_events.following import followed


def follow(lake: Lakehouse, wiki: str, api: str | None) -> None:
    settings = lake.settings
    if api is None and checked_wiki(wiki) not in settings.apis:
        if not wikimedia_domain(wiki) or is_namesake(lake, wiki):
            raise UserError(f"{wiki} is not a Wikimedia wiki. Give its API with --api URL.")
        _save(lake, sorted({*settings.follow, wiki}), {})
    elif api is not None:
        address = urlsplit(api.replace("[", "") if "]" not in api else api)
        if address.scheme not in ("http", "https") or not address.hostname or address.username:
            raise UserError(
                "--api needs an address with no login in it, such as https://example.org/w/api.php."
            )
        twins = [
            other
            for other in settings.apis
            if login_variables(other) == login_variables(checked_wiki(wiki))
        ]
        if twins not in ([], [wiki]):
            raise UserError(f"{wiki} and {twins[0]} would share one password. Choose another name.")
        with ActionApi(api, settings.contact, login_as=checked_wiki(wiki)) as client:
            site_info(client)
        _save(lake, [other for other in settings.follow if other != wiki], {wiki: api})


def stop_following(lake: Lakehouse, wiki: str) -> None:
    if wiki not in followed(lake.settings):
        raise UserError(f"{wiki} is not followed.")
    _save(lake, [other for other in lake.settings.follow if other != wiki], {wiki: None})


def _save(lake: Lakehouse, on_stream: list[str], apis: dict[str, str | None]) -> None:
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
