from datetime import timedelta

from resources.action_api import ActionApi
from tests.support.mediawiki import Client
from wikiedits_assets.mediawiki.api.recent_changes import RecentChanges
from wikiedits_assets.mediawiki.api.site_info import site_info


def test_polled_log_events_have_their_kind_and_their_user(wiki):
    wiki.configure(
        "$wgEnableUploads = true;\n$wgUploadDirectory = __DIR__ . '/images';\n"
        "$wgFileExtensions[] = 'txt';\n"
    )
    admin = Client(wiki.api, "Admin")
    form = {"action": "upload", "filename": "Frog.txt", "token": admin.token("csrf")}
    admin.session.post(wiki.api, form | {"format": "json"}, files={"file": ("Frog.txt", "Croak.")})
    for action in ("delete", "undelete"):
        admin.act(action, title="Main Page")
    with ActionApi(wiki.api, "") as api:
        site = site_info(api)
        replies = RecentChanges(api, "ours", site).pages(site.now - timedelta(hours=1))
        events = [event for found, _ in replies for event in found if event.event_kind != "create"]
    assert [(event.event_kind, event.user_text, bool(event.revision_id)) for event in events] == [
        ("upload", "Admin", True),
        ("delete", "Admin", False),
        ("undelete", "Admin", False),
    ]
