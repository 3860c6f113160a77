"""What the `wikiwho` package says of a real dump, and how long it takes to say it."""

import json
import time
from itertools import groupby
from typing import NamedTuple

from lxml import etree
from WikiWho.utils import iter_rev_tokens
from WikiWho.wikiwho import Wikiwho

from benchmarks.measure import made_once
from wikiedits_assets.mediawiki.packing.unpack import text_blocks


class Revision(NamedTuple):
    page_id: int
    revision_id: int
    timestamp: str
    comment: str
    is_minor: bool
    text: str


def pages(dump):
    """Each page's revisions, in the dump's order, which both sides are given."""
    return (revisions for _, revisions in groupby(_revisions(dump), lambda r: r.page_id))


def _revisions(dump):
    parser = etree.XMLPullParser(tag="{*}revision", huge_tree=True)
    for block in text_blocks(dump):
        parser.feed(block)
        for _, element in parser.read_events():
            if element.find("{*}text").get("deleted") is None:
                yield Revision(
                    int(element.getparent().findtext("{*}id")),
                    int(element.findtext("{*}id")),
                    element.findtext("{*}timestamp"),
                    element.findtext("{*}comment", ""),
                    element.find("{*}minor") is not None,
                    element.findtext("{*}text"),
                )
            element.clear()


def analyse(revisions):
    """The analysis of one page, and the processor seconds that it took, reading aside."""
    peer, seconds = Wikiwho(""), 0.0
    for revision in revisions:
        as_from_api = {
            "revid": revision.revision_id,
            "timestamp": revision.timestamp,
            "comment": revision.comment,
            "*": revision.text,
            **({"minor": ""} if revision.is_minor else {}),
        }
        start = time.process_time()
        peer.analyse_article([as_from_api])
        seconds += time.process_time() - start
    return peer, seconds


def answers(dump):
    """Its seconds, and for each page's last revision its tokens and their origins. Kept on disk."""

    def write(path):
        tokens, total = {}, 0.0
        for revisions in pages(dump):
            peer, seconds = analyse(revisions)
            total += seconds
            for revision_id in peer.ordered_revisions[-1:]:
                words = iter_rev_tokens(peer.revisions[revision_id])
                tokens[revision_id] = [(word.value, word.origin_rev_id) for word in words]
        path.write_text(json.dumps([total, tokens]))

    seconds, tokens = json.loads(made_once(f"wikiwho/{dump.name}.json", write).read_text())
    return seconds, {int(revision_id): words for revision_id, words in tokens.items()}
