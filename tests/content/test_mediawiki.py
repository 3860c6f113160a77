import time

import pytest

from tests.support.dumps import page, revision, xml
from tests.support.mediawiki import PAGES_AS_MEDIAWIKI_HAS_THEM, Client, running_mediawiki
from wikiedits_assets.times import utc_now


@pytest.mark.deployment
def test_after_each_load_content_current_equals_the_wikis_page_table(lake, tmp_path):
    def load_and_compare():
        lake.load(wiki.dump(tmp_path / "dump.xml"), scope="complete", as_of=utc_now())
        assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
        assert lake.rows(
            "SELECT revision_id, page_id, NOT revision_content_is_visible "
            "FROM mediawiki_content_history_v1 ORDER BY 1"
        ) == wiki.select("SELECT rev_id, rev_page, rev_deleted & 1 FROM revision ORDER BY 1")

    with running_mediawiki(tmp_path / "wiki") as wiki:
        admin, visitor = Client(wiki.api, "Admin"), Client(wiki.api)
        admin.edit("Older", "to be merged")
        time.sleep(1.1)  # Only revisions older than a page can be merged into it.
        for title in ("Alpha", "Beta", "Gamma", "Newer", "Help:Blå & b"):
            admin.edit(title, f"About {title} <b>&amp;</b>")
        secret = visitor.edit("Alpha", "a secret", summary="rude")
        admin.act("rollback", token="rollback", title="Alpha", user="127.0.0.1")
        load_and_compare()

        admin.move("Beta", "Project:Beta two")
        admin.act("delete", title="Gamma")
        admin.hide(secret, hide="content|comment|user")
        load_and_compare()
        assert "a secret" not in str(lake.rows("FROM mediawiki_content_history_v1"))

        admin.act("undelete", title="Gamma")
        admin.act("mergehistory", to="Newer", **{"from": "Older"})
        old = page(9, revision(99, "imported", at="2010-01-01T00:00:00Z"), title="Alpha")
        wiki.script("importDump", "--username-prefix=old", given=xml(old))
        admin.hide(secret, show="content")
        load_and_compare()

        admin.move("Project:Beta two", "Beta", noredirect=1)
        admin.act("delete", title="Alpha")
        admin.edit("Alpha", "made again")
        load_and_compare()
