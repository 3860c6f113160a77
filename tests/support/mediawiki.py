"""A real MediaWiki on loopback, from Debian's package."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.support.lake import PROJECT, eventually
from tests.support.servers import free_port

SOURCES = {
    "1.39": Path("/usr/share/mediawiki"),
    "1.43": PROJECT / ".tools/mediawiki/usr/share/mediawiki",
}
PASSWORD = "only-for-this-test"
_SETTINGS = """
$wgPingback = false;
$wgUseInstantCommons = false;
$wgRateLimits = [];
$wgCacheDirectory = __DIR__ . '/cache';
$wgGroupPermissions['sysop']['deleterevision'] = true;
"""
_NEWER_SETTINGS = """
$wgMiserMode = true;
$wgAutoCreateTempUser['enabled'] = true;
$wgTempAccountCreationThrottle = [];
$wgTempAccountNameAcquisitionThrottle = [];
"""


class Client:
    """One user's session with the Action API."""

    def __init__(self, api, name=None):
        self.api, self.session = api, requests.Session()
        if name:
            token = self.token("login")
            result = self.call(action="login", lgname=name, lgpassword=PASSWORD, lgtoken=token)
            assert result["login"]["result"] == "Success", result

    def call(self, **parameters):
        answer = self.session.post(self.api, {"format": "json", "formatversion": 2, **parameters})
        assert "error" not in answer.json(), answer.text
        return answer.json()

    def token(self, kind):
        return self.call(action="query", meta="tokens", type=kind)["query"]["tokens"][
            f"{kind}token"
        ]

    def act(self, action, token="csrf", **parameters):
        return self.call(action=action, token=self.token(token), **parameters)[action]

    def edit(self, title, text, **parameters):
        return self.act("edit", title=title, text=text, **parameters)["newrevid"]

    def move(self, source, target, **parameters):
        self.act("move", to=target, **{"from": source}, **parameters)

    def hide(self, revision_id, **parameters):
        self.act("revisiondelete", type="revision", ids=revision_id, **parameters)


class MediaWiki:
    def __init__(self, folder, version):
        self.folder, self.port, self.version = folder, free_port(), version
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = f"{self.url}/api.php"
        self.config = folder / "LocalSettings.php"
        self.environment = os.environ | {"MW_CONFIG_FILE": str(self.config)}

    def script(self, name, *arguments, given=None):
        scripts = SOURCES[self.version] / "maintenance"
        start = [scripts / f"{name}.php"] if self.version == "1.39" else [scripts / "run.php", name]
        command = ["php", *start, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, input=given, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def configure(self, php):
        with self.config.open("a") as file:
            file.write(php)

    def user(self, name, *flags):
        self.script("createAndPromote", name, PASSWORD, *flags)
        return Client(self.api, name)

    def dump(self, path, kind="--full"):
        path.write_bytes(self.script("dumpBackup", kind, "--quiet"))
        return path

    def select(self, query):
        with closing(sqlite3.connect(self.folder / "testsite.sqlite")) as database, database:
            database.text_factory = lambda text: text.decode()
            return database.execute(query).fetchall()

    def pages(self):
        """The wiki's own `page` table, with each page's text unless it is hidden."""
        return self.select(
            """SELECT page_id, page_namespace, CAST(page_title AS TEXT), page_latest,
                CASE WHEN rev_deleted & 1 = 0 THEN CAST(old_text AS TEXT) END
            FROM page JOIN revision ON rev_id = page_latest JOIN slots ON slot_revision_id = rev_id
            JOIN content ON content_id = slot_content_id
            JOIN text ON 'tt:' || old_id = CAST(content_address AS TEXT) ORDER BY page_id"""
        )

    def is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(self.api, {"action": "query", "format": "json"}).ok


PAGES_AS_MEDIAWIKI_HAS_THEM = """
    SELECT page_id, page_namespace_id,
        if(page_namespace_id = 0, page_title, page_title[strpos(page_title, ':') + 1:]),
        revision_id, text
    FROM wmf_content.pages ORDER BY page_id"""


@contextmanager
def running_mediawiki(folder, version="1.39"):
    """Installs the wiki, unless `folder` has one from an earlier run."""
    if not (shutil.which("php") and SOURCES[version].exists()):
        pytest.skip(f"MediaWiki {version} is not installed (.ci/run installs it)")
    wiki = MediaWiki(folder, version)
    if not folder.exists():
        folder.mkdir()
        wiki.script(
            "install",
            *("--dbtype=sqlite", "--dbname=testsite", f"--dbpath={folder}", f"--confpath={folder}"),
            *("--scriptpath=", f"--pass={PASSWORD}", "Test site", "Admin"),
        )
        # So that the folder can be copied.
        wiki.config.write_text(wiki.config.read_text().replace(f'"{folder}"', "__DIR__"))
        wiki.configure(_SETTINGS + _NEWER_SETTINGS * (version != "1.39"))
    wiki.configure(f"$wgServer = '{wiki.url}';\n")
    command = ["php", "-d", "opcache.enable_cli=1", "-d", "opcache.revalidate_freq=0"]
    command += ["-S", f"127.0.0.1:{wiki.port}", "-t", SOURCES[version]]
    with subprocess.Popen(command, env=wiki.environment, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(wiki.is_up)
            yield wiki
        finally:
            server.kill()
