import pytest

from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.site import Site, article_url_of

SPACES = [
    Namespace(6, "Fil", "File", ["Bilete"], False),
    Namespace(4, "Wikipedia", "Project", [], False),
]
NYNORSK = Site().with_defaults("nn.wikipedia.org").titles(SPACES)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (" frog  _pond #Size", (0, "Frog_pond", "")),
        ("bilete : a.png", (6, "Fil:A.png", "")),
        (":IMAGE:a.png", (6, "Fil:A.png", "")),
        ("user talk:ann", (3, "User_talk:Ann", "")),
        ("wikipedia:om", (4, "Wikipedia:Om", "")),
        ("Star Wars: a story", (0, "Star_Wars:_a_story", "")),
        ("caf&eacute;&nbsp;%C3%A9\u200e", (0, "Café_é", "")),
        ("R&copy", (0, "R&copy", "")),
        ("ß", (0, "ß", "")),
        ("თბილისი", (0, "თბილისი", "")),
        ("DE: frosch", (0, "de:frosch", "de")),
        ("nn:fil:a", (6, "Fil:A", "")),
        *((bad, None) for bad in ("", "#Size", "Fil:", "a{b", "::a", "../a", "é" * 128, "a&no;")),
    ],
)
def test_a_title_is_spelt_as_the_wiki_does(written, expected):
    assert NYNORSK.parse(written) == expected


@pytest.mark.parametrize(
    ("domain", "expected"),
    [("en.wikipedia.org", "Iz"), ("tr.wikipedia.org", "İz"), ("en.wiktionary.org", "iz")],
)
def test_the_first_letter_depends_on_the_wiki(domain, expected):
    assert Site().with_defaults(domain).titles([]).linked_by("iz") == expected


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        ("https://a.example/wiki/Main/Page", "https://a.example/wiki/$1"),
        ("https://a.example/w/index.php?title=Main", "https://a.example/w/index.php?title=$1"),
        ("https://a.example/Main_Page", "https://a.example/$1"),
        ("http:///no-host/wiki/Main", None),
        ("javascript://a/b", None),
    ],
)
def test_a_dumps_base_gives_every_pages_address(base, expected):
    assert article_url_of(base) == expected
