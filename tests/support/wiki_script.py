"""Random acts on a real MediaWiki, with a record of how things stood at each."""

import random
from collections import Counter
from datetime import timedelta

from tests.support.dumps import page, revision, xml
from tests.support.mediawiki import PASSWORD, Client
from wikiedits_assets.times import utc_now

_SETTINGS = """
$wgContentNamespaces[] = NS_HELP;
$wgGroupPermissions['sysop']['deletelogentry'] = true;
$wgPasswordConfig['pbkdf2']['cost'] = '1';
$wgJobRunRate = 0;
$clock = Wikimedia\\Timestamp\\ConvertibleTimestamp::class;
$clock::setFakeTime(file_get_contents(__DIR__ . '/clock'));
$wgHooks['RevisionFromEditComplete'][] = function () use ($clock) {
    $clock::setFakeTime($clock::time() + 1);
};
"""
_TITLES = (
    "Alpha",
    "Beta",
    "Gamma: 2",
    "Delta",
    "Help:Epsilon",
    "Talk:Alpha",
    "Project:Zeta",
    "Éta",
)
_PREFIXES = {0: "", 1: "Talk:", 4: "Project:", 12: "Help:"}
# Tables of 1.39, as views of those that took their place.
_OLD_TABLES = (
    """ipblocks AS SELECT bt_user AS ipb_user, bt_user_text AS ipb_address,
        bl_create_account AS ipb_create_account
        FROM block JOIN block_target ON bt_id = bl_target""",
    """revision_comment_temp AS SELECT rev_id AS revcomment_rev,
        rev_comment_id AS revcomment_comment_id FROM revision""",
)
_REVISIONS = """
    SELECT rev_id, page_namespace, CAST(page_title AS TEXT), CAST(actor_name AS TEXT),
        (SELECT group_concat(ug_group) FROM user_groups WHERE ug_user = actor_user),
        EXISTS (SELECT 1 FROM ipblocks WHERE ipb_user = actor_user AND ipb_create_account)
    FROM revision JOIN page ON page_id = rev_page JOIN actor ON actor_id = rev_actor"""


class WikiScript:
    """The wiki's clock moves a minute with each act, and a second with each revision saved."""

    def __init__(self, wiki, seed):
        self.wiki, self.random, self.done = wiki, random.Random(seed), Counter()
        self.clock = utc_now() - timedelta(days=1)
        wiki.select(f"UPDATE revision SET rev_timestamp = '{self.clock:%Y%m%d%H%M%S}'")
        wiki.select(f"UPDATE logging SET log_timestamp = '{self.clock:%Y%m%d%H%M%S}'")
        self.tick()
        wiki.configure(_SETTINGS)
        if wiki.version == "1.39":
            wiki.configure("wfLoadExtension('Renameuser');\n")
        for view in _OLD_TABLES if wiki.version != "1.39" else ():
            wiki.select(f"CREATE VIEW {view}")
        self.admin = Client(wiki.api, "Admin")
        self.admin.act("managetags", operation="create", tag="visualeditor")
        self.users = {}
        self.then = {}
        """By revision: its namespace and title, and its editor's name, groups and blocks."""
        self._last_revision = 1

    def play(self):
        """Each kind of act at least once, if any state that the round passes allows it."""
        acts = [self._sign_up, self._rights, self._block, self._rename, self._hide, self._tag]
        acts += [self._merge, self._import, self._import_by_script, self._hide_log_item]
        acts += [self._move] * 4 + [self._delete, self._restore, self._move_back] * 2
        waiting = [self._sign_up, *[self._edit] * 4, *self.random.sample(acts, len(acts))]
        for _ in range(3):
            acts, waiting = waiting, []
            for act in acts:
                if not self._try(act):
                    waiting.append(act)
                elif self.random.random() < 0.7:
                    self._try(self._edit)
        self.tick()

    def _try(self, act):
        self.tick()
        try:
            act()
        except (AssertionError, IndexError):  # The wiki refused, or has nothing to act on.
            return False
        self.done[act.__name__] += 1
        for row in self.wiki.select(f"{_REVISIONS} WHERE rev_id > {self._last_revision}"):
            number, namespace, title, name, groups, is_blocked = row
            self._last_revision = max(self._last_revision, number)
            if ">" not in name:
                groups = sorted(groups.split(",")) if groups else []
                self.then[number] = (
                    namespace,
                    title,
                    name,
                    groups,
                    ["nocreate", "noautoblock"] * is_blocked,
                )
        return True

    def tick(self):
        self.clock += timedelta(minutes=1)
        (self.wiki.folder / "clock").write_text(f"{self.clock:%Y%m%d%H%M%S}")

    def _choose(self, query):
        return self.random.choice(self.wiki.select(f"{query} ORDER BY 1"))

    def _title(self, of="page", where="true"):
        prefix = {"page": "page", "archive": "ar"}[of]
        namespace, title = self._choose(
            f"""SELECT DISTINCT {prefix}_namespace, CAST({prefix}_title AS TEXT) FROM {of}
            WHERE {where} AND {prefix}_namespace IN (0, 1, 4, 12)"""
        )
        return _PREFIXES[namespace] + title

    def _user(self):
        return self.random.choice(sorted(self.users))

    def _edit(self):
        editor = self.random.choice([self.admin, Client(self.wiki.api), *self.users.values()])
        text = self.random.choice(["one", "two & <three>", "fjögur", "", "#REDIRECT [[Alpha]]"])
        editor.act("edit", title=self.random.choice(_TITLES), text=text, summary="why")

    def _sign_up(self):
        name, client = f"Member {self.done['_sign_up']}", Client(self.wiki.api)
        client.call(
            action="createaccount",
            createtoken=client.token("createaccount"),
            createreturnurl=self.wiki.url,
            username=name,
            password=PASSWORD,
            retype=PASSWORD,
        )
        self.users[name] = Client(self.wiki.api, name)

    def _rights(self):
        add, remove = self.random.sample(["bot", "sysop"], 2)
        self.admin.act("userrights", "userrights", user=self._user(), add=add, remove=remove)

    def _block(self):
        """From one page only, so that the user goes on editing."""
        if blocked := self.wiki.select("SELECT CAST(ipb_address AS TEXT) FROM ipblocks"):
            self.admin.act("unblock", user=blocked[0][0])
        self.tick()
        self.admin.act(
            "block",
            user=self._user(),
            partial=1,
            allowusertalk=1,
            nocreate=1,
            namespacerestrictions=8,
        )

    def _rename(self):
        old = self._user()
        new = f"Renamed {self.done['_rename']}" + self.random.choice(["", " bot"])
        if self.wiki.version == "1.39":
            names = (f"--oldname={old}", f"--newname={new}", "--performer=Admin")
            self.wiki.script("../extensions/Renameuser/maintenance/renameUser", *names)
        else:
            self.wiki.script("renameUser", old, new, "--performer=Admin")
        del self.users[old]
        self.users[new] = Client(self.wiki.api, new)

    def _move(self):
        quietly = {"noredirect": 1} if self.random.random() < 0.3 else {}
        target = self.random.choice([*_TITLES, *(f"Help:{n}" for n in range(6))])
        self.admin.move(self._title(), target, **quietly)

    def _move_back(self):
        source, target = self._title(where="NOT page_is_redirect"), f"Away {self.clock:%H%M}"
        self._move_as_act(source, target)
        self.admin.move(target, source)

    def _move_as_act(self, source, target):
        def _move_away():
            self.admin.move(source, target)

        assert self._try(_move_away)
        self.tick()

    def _delete(self):
        self.admin.act("delete", title=self._title())

    def _restore(self):
        self.admin.act("undelete", title=self._title("archive"))

    def _merge(self):
        newest = "(SELECT max(page_id) FROM page)"
        target = self._title(where=f"page_id = {newest}")
        source = self._title(where=f"page_id < {newest}")
        self.admin.act("mergehistory", to=target, **{"from": source})

    def _hide(self):
        (number,) = self._choose(
            "SELECT rev_id FROM revision WHERE rev_id NOT IN (SELECT page_latest FROM page)"
        )
        hide, show = self.random.sample(["content", "comment", "user"], 2)
        self.admin.hide(number, hide=hide, show=show)

    def _hide_log_item(self):
        (number,) = self._choose("SELECT log_id FROM logging WHERE CAST(log_type AS TEXT) = 'move'")
        self.admin.act("revisiondelete", type="logging", ids=number, hide="comment|user")

    def _tag(self):
        (number,) = self._choose("SELECT rev_id FROM revision")
        self.admin.act("tag", revid=number, add="visualeditor")

    def _old_export(self):
        at = f"2010-01-01T{self.clock:%H:%M}:00Z"
        return xml(
            page(9, revision(9, f"from {at}", at=at), title=self._title(where="page_namespace = 0"))
        )

    def _import(self):
        form = {"action": "import", "interwikiprefix": "old", "format": "json"}
        files = {"xml": ("old.xml", self._old_export())}
        self.admin.session.post(
            self.wiki.api, form | {"token": self.admin.token("csrf")}, files=files
        )

    def _import_by_script(self):
        self.wiki.script("importDump", "--username-prefix=old", given=self._old_export())
