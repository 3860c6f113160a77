"""The real wikiteam3 dumps a real MediaWiki, in each of its modes."""

import os
import subprocess
import time

import pytest

from tests.support.lake import NOWHERE, PROJECT
from tests.support.mediawiki import Client, running_mediawiki

WIKITEAM = PROJECT / ".tools/wikiteam3/bin/wikiteam3dumpgenerator"
MODES = {"export": [], "allrevisions": ["--xmlrevisions"], "apiexport": ["--xmlapiexport"]}
# The API does not give a slot's origin, nor always its format or the size of a hidden text.
QUERIES = [
    """SELECT page_id, page_namespace_id, page_title, page_redirect_target, revision_id,
        revision_dt, user_id, user_text, user_is_visible, revision_comment, revision_sha1,
        revision_comment_is_visible, revision_content_is_visible,
        revision_content_slots['main'].content_body
    FROM mediawiki_content_history_v1""",
    "SELECT page_id, page_title, page_redirect_target, revision_id, text FROM wmf_content.pages",
    """SELECT * EXCLUDE (
        wiki_db, revision_content_format, revision_text_bytes, revision_text_bytes_diff
    ) FROM mediawiki_history""",
    "SELECT * EXCLUDE (wiki_db, project, text_bytes_diff) FROM edit_hourly",
    "SELECT month, editor_type, page_type, edits, edited_pages, new_pages FROM wikistats_monthly",
]


def wikiteam_dump(wiki, folder, flags):
    """--force stops it asking the Internet Archive, and the proxy would stop any other request."""
    offline = {"http_proxy": NOWHERE, "https_proxy": NOWHERE, "no_proxy": "127.0.0.1"}
    command = [WIKITEAM, "--api", wiki.api, "--index", wiki.api.replace("api.php", "index.php")]
    command += ["--xml", *flags, "--force", "--failfast", "--delay", "0", "--path", folder]
    done = subprocess.run(
        command, env=os.environ | offline, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.mark.deployment
def test_each_of_wikiteams_modes_gives_the_tables_that_dumpbackup_gives(lake, tmp_path):
    if not WIKITEAM.exists():
        pytest.skip("wikiteam3 is not installed: run `make wikiteam`")
    with running_mediawiki(tmp_path / "wiki") as wiki:
        wiki.configure("$wgLanguageCode = 'de';")
        admin, visitor = Client(wiki.api, "Admin"), Client(wiki.api)
        admin.edit("Frosch", "Frösche <b>&amp;</b> Kröten\n\n quaken", summary="neu & <gut>")
        secret = visitor.edit("Frosch", "ein Geheimnis", summary="grob")
        visitor.edit("Frosch", "")
        admin.act("rollback", token="rollback", title="Frosch", user="127.0.0.1")
        admin.edit("Molch", "#REDIRECT [[Frosch]]")
        admin.edit("Frösche", "noch keine Weiterleitung")
        time.sleep(1.1)
        admin.edit("Molch", "keine Weiterleitung mehr", minor=1)
        admin.edit("Frösche", "#redirect [[frosch#Laich]]")
        admin.edit("Help:Teich", "Hilfe")
        admin.move("Help:Teich", "Project:Großer Teich")
        admin.hide(secret, hide="content|comment|user")
        dumps = {mode: wikiteam_dump(wiki, tmp_path / mode, flags) for mode, flags in MODES.items()}
        dumps["backup"] = wiki.dump(tmp_path / "dump.xml")

    def rows(query, name):
        column = "wiki_id" if "page_redirect_target" in query else "wiki_db"
        return lake.rows(f"{query} WHERE {column} = '{name}' ORDER BY ALL")

    for name, path in dumps.items():
        lake.load(path, wiki=name)
    targets = {title: target for _, title, target, *_ in rows(QUERIES[1], "backup") if target}
    assert targets == {"Frösche": "Frosch", "Hilfe:Teich": "Test_site:Großer_Teich"}
    for query in QUERIES:
        for mode in MODES:
            assert rows(query, mode) == rows(query, "backup"), mode
