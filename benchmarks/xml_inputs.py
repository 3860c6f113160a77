"""Large XML dumps made from the real revisions in ../shared/real."""

import io
import random
import subprocess
from functools import cache
from itertools import count, cycle
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree

from benchmarks.measure import made_once
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.mediawiki.sha1 import sha1_of

REAL_XML = Path("../shared/real/xml")
_SOURCES = (
    "aawiki-20260101-pages-meta-history.xml.7z",
    "eslagunanegra_pages_full.xml.7z",
    "wikitrust-wiki_00023.xml",
    "minetest-dev-wiki-20230713.xml",
)
HEADER = (
    b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" version="0.10">\n'
    b"<siteinfo><sitename>Bench</sitename><dbname>benchwiki</dbname><namespaces>"
    b'<namespace key="0"/></namespaces></siteinfo>\n'
)


@cache
def real_pages():
    pages = []
    for name in _SOURCES:
        root = etree.parse(io.BytesIO(b"".join(text_blocks(REAL_XML / name)))).getroot()
        for element in root.iter():
            element.tag = etree.QName(element).localname
        etree.cleanup_namespaces(root)
        pages += root.iter("page")
    for page in pages:
        for stray in page.findall("sha1"):  # mwxml refuses it.
            page.remove(stray)
    return pages


def full_history(size):
    """The real pages over and over, under new ids."""

    def write(path):
        revision_ids = count(1)
        with path.open("wb") as file:
            file.write(HEADER)
            for page_id, page in enumerate(cycle(real_pages()), start=1):
                page.find("id").text = str(page_id)
                previous = None
                for revision in page.iter("revision"):
                    if (parent := revision.find("parentid")) is not None:
                        parent.text = previous
                        if not previous:  # As MediaWiki writes a first revision.
                            revision.remove(parent)
                    previous = revision.find("id").text = str(next(revision_ids))
                file.write(etree.tostring(page, encoding="utf-8"))
                if file.tell() >= size:
                    break
            file.write(b"</mediawiki>\n")

    return made_once(f"xml-{size}/benchwiki-20260101-pages-meta-history.xml", write)


def in_parts(size, parts):
    """That history as a content export: in .bz2 files, each of a range of pages."""

    def write(listing):
        pages = full_history(size).read_bytes().removeprefix(HEADER).split(b"</page>")[:-1]
        step = -(-len(pages) // parts)
        for first in range(0, len(pages), step):
            own = pages[first : first + step]
            name = f"benchwiki-2026-01-01-p{first + 1}p{first + len(own)}.xml.bz2"
            xml = b"".join([HEADER, b"</page>".join(own), b"</page></mediawiki>\n"])
            listing.with_name(name).write_bytes(subprocess.check_output(["lbzip2"], input=xml))
        listing.touch()

    return sorted(made_once(f"parts-{size}-{parts}/made", write).parent.glob("*.bz2"))


def one_long_page():
    def write(path):
        with path.open("wb") as file:
            file.writelines(text_blocks(REAL_XML / "enwiki-anarchism.xml.lzma"))

    return made_once("anarchism/enwiki-20260101-pages-meta-history.xml", write)


def current_pages(pages, changed_share=0.0, only_changed=False):
    """Pages of 2,000 bytes, cut from real text. A share of them have had a second edit."""

    def write(path):
        texts = (text.text or "" for page in real_pages() for text in page.iter("text"))
        lines = dict.fromkeys(line for text in texts for line in text.splitlines())
        corpus = "\n".join(lines).encode()
        cuts, changes = random.Random(1), random.Random(2)
        with path.open("wb") as file:
            file.write(HEADER)
            for page_id in range(1, pages + 1):
                start, revision_id, year = cuts.randrange(len(corpus) - 2100), page_id, 2025
                if changes.random() < changed_share:
                    start, revision_id, year = start + 50, pages + page_id, 2026
                elif only_changed:
                    continue
                text = corpus[start : start + 2000].decode(errors="ignore")
                file.write(
                    f"<page><title>Page {page_id}</title><ns>0</ns><id>{page_id}</id><revision>"
                    f"<id>{revision_id}</id><timestamp>{year}-01-01T00:00:00Z</timestamp>"
                    f"<contributor><username>Made editor {page_id % 999}</username>"
                    f"<id>{page_id % 999 + 1}</id></contributor>"
                    f"<comment>{escape(text[:40])}</comment><model>wikitext</model>"
                    f"<format>text/x-wiki</format><text>{escape(text)}</text>"
                    f"<sha1>{sha1_of(text.encode())}</sha1></revision></page>\n".encode()
                )
            file.write(b"</mediawiki>\n")

    date, folder = (
        ("20260201", f"pages-{pages}-{changed_share}{'-only' * only_changed}")
        if changed_share
        else ("20260101", f"pages-{pages}")
    )
    return made_once(f"{folder}/benchwiki-{date}-pages-meta-current.xml", write)
