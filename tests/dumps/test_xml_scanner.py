"""The scanner may leave any document to lxml, but must never read one otherwise."""

import random
from collections import Counter
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest

from tests.support.dumps import page, revision, write, xml
from tests.support.lake import real
from wikiedits_assets.mediawiki.xml.chunks import Chunk, chunks, read_header
from wikiedits_assets.mediawiki.xml.reader import rows_of
from wikiedits_assets.mediawiki.xml.scanner import NotPlainError, ScannedTree
from wikiedits_assets.mediawiki.xml.tree import MalformedError, ParsedTree

ATTRIBUTES = ["bytes", "deleted", "id", "sha1", "title"]
CHARACTERS = [*"a <>&\"';#=/\n\t\råー\ufffd𐌷", "\r\n", "&amp;", "]]>", "</text>", "#REDIRECT [[a]]"]
DAMAGE = [
    *(bytes([byte]) for byte in b"<>&\"'/= ;:\n\r\t\0\x0b\x1f\x7f\x80\xc3\xff-1x"),
    *(b"\xef\xbf\xbe", b"\xef\xbf\xbf", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"),
    *(b"&lt", b"&#0;", b"&#65;", b"&nbsp;", b"]]>", b"<!---->", b"<?a?>", b"<>", b"</>", b"<1/>"),
    *(b"<a/>", b"<a>", b"</a>", b"<a:b/>", b"<page/>", b"</page><page>", b"<revision/>"),
    *(b"</mediawiki><mediawiki>", b' bytes="1"', b' a:b=""', b' xmlns:xsi=""', b' xmlns="a b"'),
]


def compare_with_lxml(header, content):
    """Says whether the scanner read the document, refused its values, or left it to lxml."""
    try:
        scanned = ScannedTree(content)
    except NotPlainError:
        return "left"
    parsed = ParsedTree(Chunk(Path("dump.xml"), content, 1).parse())
    assert describe(scanned) == describe(parsed), content
    rows = rows_or_refusal(header, scanned)
    assert rows == rows_or_refusal(header, parsed), content
    return "refused" if isinstance(rows, tuple) else "read"


def describe(tree):
    everything = np.arange(len(tree.parents))
    return (
        tree.parents.tolist(),
        [tree.name(element) for element in everything],
        tree.text(everything[~tree.has_children(everything)]),
        [tree.attribute(everything, name) for name in ATTRIBUTES],
    )


def rows_or_refusal(header, tree):
    try:
        return rows_of(header, tree)
    except MalformedError as error:
        return error.line, error.cause


def random_document(dice):
    def text():
        quotes = dice.choice([{}, {'"': "&quot;", "'": "&#039;", "\r": "&#13;"}])
        return escape("".join(dice.choices(CHARACTERS, k=dice.randrange(6))), quotes)

    def element(name, inner, **attributes):
        pairs = dice.sample(sorted(attributes.items()), dice.randint(0, len(attributes)))
        opening = name + "".join(f' {key}="{value}"' for key, value in pairs)
        forms = [f"<{opening}>{inner}</{name}>"] * 5 + [f"<{opening}/>", f"<{opening} />", ""]
        return dice.choice(forms) + dice.choice(["", "\n  ", "\r\n"])

    def slot():
        hidden = {"deleted": "deleted"} if dice.random() < 0.2 else {}
        body = element("text", text(), bytes=dice.randint(-1, 2), id=7, sha1="ab" * 20, **hidden)
        return [body, element("model", "wikitext"), element("origin", 3)]

    def edit(number):
        user = dice.choice(["<ip>::1</ip>", f"<username>{text()}</username><id>{number % 2}</id>"])
        parts = [f"<id>{number}</id>", element("timestamp", "2020-01-02T03:04:05Z"), *slot()]
        parts += [element("contributor", user), element("comment", text()), element("minor", "")]
        parts += [element("sha1", "abc"), f"<content><role>b</role>{''.join(slot())}</content>"]
        parts = parts[: 9 + number % 2]
        return f"<revision>{''.join(dice.sample(parts, len(parts)))}</revision>"

    def article(number):
        redirect = element("redirect", "", title="A &amp; &quot;b&quot;&#10;å")
        edits = "".join(map(edit, range(dice.randrange(3))))
        head = f"<title>Saga:{text()}</title>{element('ns', 1)}<id>{number}</id>{redirect}"
        return f"<page>{head}{edits}</page>\n"

    return f"<mediawiki>{''.join(map(article, range(dice.randint(1, 2))))}</mediawiki>".encode()


def damaged(content, dice):
    """Mostly at the edge of a tag or value, where a mistake is likeliest to pass."""
    edges = [at + dice.randrange(2) for at, byte in enumerate(content) if byte in b'<>"']
    at = dice.choice(edges) if dice.random() < 0.7 else dice.randrange(len(content))
    return content[:at] + dice.choice([b"", *DAMAGE]) + content[at + dice.choice([0, 0, 1]) :]


@pytest.fixture
def header(tmp_path):
    return read_header(write(tmp_path / "dump.xml", xml(page(1, revision(1)))))


def test_random_dumps_are_scanned_and_give_the_rows_that_lxml_gives(header):
    dice = random.Random(1)
    assert {compare_with_lxml(header, random_document(dice)) for _ in range(100)} == {"read"}


def test_damaged_dumps_are_left_to_lxml_or_end_as_they_do_there(header):
    dice = random.Random(2)
    documents = (damaged(random_document(dice), dice) for _ in range(1000))
    outcomes = Counter(compare_with_lxml(header, document) for document in documents)
    assert min(outcomes[outcome] for outcome in ("left", "read", "refused")) >= 20, outcomes


@pytest.mark.parametrize(
    "name",
    [
        "aawiki-20260101-pages-meta-history.xml.7z",
        "commonswiki-sample.xml",
        "eslagunanegra_pages_full.xml.7z",
        "wikitrust-wiki_00023.xml",
        "wmf-stub-history-sample.xml.gz",
    ],
)
def test_real_dumps_are_scanned_and_give_the_rows_that_lxml_gives(name):
    header = read_header(path := real(f"xml/{name}"))
    for chunk in islice(chunks(path, header), 2):
        assert compare_with_lxml(header, chunk.xml) == "read"
