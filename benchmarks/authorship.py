"""Who wrote each word, against the `wikiwho` package."""

import time

from benchmarks import wikiwho_peer
from benchmarks.measure import report
from benchmarks.xml_inputs import REAL_XML
from tests.support.known_authors import GeneratedPage
from wikiedits_assets.mediawiki.text.authorship import Authorship
from wikiedits_assets.mediawiki.text.words import Line, is_word

FANDOM = REAL_XML / "eslagunanegra_pages_full.xml.7z"
ANARCHISM = REAL_XML / "enwiki-anarchism.xml.lzma"


def followed(revisions):
    """The last revision, its runs, and the processor seconds that they took, reading aside."""
    page, seconds = Authorship(), 0.0
    for revision in revisions:
        start = time.process_time()
        page.add(revision.revision_id, revision.text)
        seconds += time.process_time() - start
    start = time.process_time()
    return revision, page.runs(), seconds + time.process_time() - start


def origins(runs, tokens):
    """For each of our words: where it starts, our revision, and that of the peer's token there."""
    text = "".join(run.text for run in runs)
    lowered = "".join(character.lower()[0] for character in text)
    ours = [run.revision_id for run in runs for _ in run.text]
    theirs, at = [None] * len(text), 0
    for token, revision_id in tokens:
        if (found := lowered.find(token, at, at + len(token) + 200)) >= 0:
            at = found + len(token)
            theirs[found:at] = [revision_id] * len(token)
    line = Line(text)
    starts = (
        start for start, token in zip(line.starts, line.tokens, strict=False) if is_word(token)
    )
    return [(start, ours[start], theirs[start]) for start in starts]


def against_wikiwho():
    for name, dump, agreement in (("the Fandom dump", FANDOM, 90), ("Anarchism", ANARCHISM, 85)):
        peer, tokens = wikiwho_peer.answers(dump)
        if dump == FANDOM:  # Anarchism takes it minutes, so that time is the first run's.
            peer = sum(wikiwho_peer.analyse(page)[1] for page in wikiwho_peer.pages(dump))
        ours, words = 0.0, []
        for revisions in wikiwho_peer.pages(dump):
            last, runs, seconds = followed(revisions)
            ours += seconds
            if last.revision_id in tokens:  # It has no answer for what it takes for vandalism.
                words += origins(runs, tokens[last.revision_id])
        detail = f"{peer:.1f} s against {ours:.2f} s"
        report(f"`wikiwho` ÷ authorship, on {name}", peer / ours, at_least=15, detail=detail)
        share = 100 * sum(a == b for _, a, b in words) / len(words)
        detail = f"of {len(words):,} words"
        report(f"Words with `wikiwho`'s revision, on {name}, %", share, None, agreement, detail)
    _known_authors()


def _known_authors():
    pairs = []
    for seed in range(1000, 1030):
        known, page = GeneratedPage(seed, edits=300), Authorship()
        for revision_id, text in enumerate(known.texts, start=1):
            page.add(revision_id, text)
        found = (run.revision_id for run in page.runs() for _ in range(run.words))
        pairs += zip(found, known.authors(), strict=True)
    share = 100 * sum(ours == truth for ours, truth in pairs) / len(pairs)
    report("Words right in generated histories, %", share, None, 98, f"of {len(pairs):,} words")
