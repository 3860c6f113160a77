"""Where each followed wiki's API is."""

from resources.action_api import ActionApi
from resources.errors import UserError
from resources.gateway import rate_limit
from resources.settings import Settings
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.wikis import wikimedia_domain


def api_of(lake: Lakehouse, wiki: str, patient: bool = False) -> ActionApi:
    """Returns a client of the wiki. A `patient` one waits minutes for a server that fails."""
    settings = lake.settings
    if wiki in settings.apis:
        return api_at(settings, str(settings.apis[wiki]), wiki, patient)
    if not (domain := wikimedia_domain(wiki)) or is_namesake(lake, wiki):
        raise UserError(f"{wiki} is not a Wikimedia wiki. Follow it with --api URL.")
    return api_at(settings, settings.api_url.replace("{domain}", domain), patient=patient)


def api_at(
    settings: Settings, url: str, login_as: str | None = None, patient: bool = False
) -> ActionApi:
    return ActionApi(url, settings.contact, login_as, rate_limit(settings, url), patient)


def is_namesake(lake: Lakehouse, wiki: str) -> bool:
    """Whether the lake's wiki of this name was loaded from a site that isn't Wikimedia's."""
    hosts = [dump.origin.host for dump in sources_of(lake, wiki).dumps()]
    return bool(hosts) and hosts[-1] not in (None, wikimedia_domain(wiki))
