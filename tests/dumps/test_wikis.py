import csv

import pytest

from resources.errors import UserError
from tests.support.lake import real
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.mediawiki.wikis import checked_wiki, project_of, wikimedia_domain


def test_project_matches_the_reference_for_every_public_wiki():
    with real("reference/wikis.tsv").open(encoding="utf-8") as file:
        wikis = list(csv.DictReader(file, delimiter="\t"))
    public = {w["database_code"]: w["domain_name"] for w in wikis if w["visibility"] == "public"}
    assert len(public) == 990
    assert {wiki: f"{project_of(wiki)}.org" for wiki in public} == public
    assert not any(
        wikimedia_domain(w["database_code"]) for w in wikis if w["visibility"] != "public"
    )


@pytest.mark.parametrize(
    ("wiki", "host", "project"),
    [
        ("abstractwiki", None, "abstract.wikipedia"),
        ("my_wiki", None, "my_wiki"),
        ("minetest_devwiki", None, "minetest_devwiki"),
        ("mywiki", "intranet.example.org", "mywiki"),
        ("mywiki", "my.wikipedia.org", "my.wikipedia"),
    ],
)
def test_another_site_keeps_its_name(wiki, host, project):
    assert project_of(wiki, host) == project


@pytest.mark.parametrize("name", ["", "../up", "a|b", "it's", "a.b", "x" * 65, "ok\n"])
def test_a_name_that_could_escape_a_path_or_key_is_refused(name):
    with pytest.raises(UserError, match="cannot name a wiki"):
        checked_wiki(name)


def test_sha1_is_spelt_as_mediawiki_spells_it():
    assert sha1_of(b"") == "phoiac9h4m842xq45sp7s6u21eteeq1"
