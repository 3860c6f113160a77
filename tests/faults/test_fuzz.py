"""Whatever the bytes, a reader gives a result or a refusal, within caps on time and memory."""

import bz2
import gzip
import json
import random
import resource
from contextlib import suppress
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.dumps.test_formats import seven_zipped, tarred, zipped
from tests.dumps.test_xml_scanner import compare_with_lxml
from tests.dumps.xml_rows import read_file
from tests.faults.conftest import MUTATIONS
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_events import synthetic_afternoon
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.ingest.live.recordings import recorded_batches
from wikiedits_assets.mediawiki.tsv.reader import TsvReader
from wikiedits_assets.mediawiki.xml.chunks import chunks, read_header


def read_xml(path):
    header = read_header(path)
    for chunk in chunks(path, header):
        try:
            compare_with_lxml(header, chunk.xml)
        except UserError as error:
            raise AssertionError("The scanner accepts what lxml refuses") from error
    read_file(path)


EVENTS = [json.dumps(event) for event in synthetic_afternoon(datetime(2026, 8, 1))[:4]]
READERS = {
    "tsv": ("".join(history_lines(SyntheticWiki(edits=6))), lambda path: TsvReader(path).scan()),
    "xml": ("".join(xml_pieces(SyntheticWiki(edits=6))), read_xml),
    "jsonl": ("\n".join(EVENTS), lambda path: list(recorded_batches(path))),
}
READERS["sse"] = ("".join(f"data: {event}\n\n" for event in EVENTS), READERS["jsonl"][1])
NASTY = [
    *(bytes([byte]) for byte in b'\t\n\r\0\xff\\"<>&[-'),
    *(b"null", b"9" * 30, b"0000", b"\\ud800", b"[" * 5000),
    *(b"<page>", b"</revision>", b"<![CDATA[", b"<!--"),
]


def mutated(content, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(content) + 1)
        piece = dice.choice([b"", dice.choice(NASTY), dice.randbytes(1), content[at // 2 :][:40]])
        content = content[:at] + piece + content[at + dice.choice([0, 1, 4, 30, 10**6]) :]
    return content


def fuzz(kind, path):
    resource.setrlimit(resource.RLIMIT_CPU, (30 + MUTATIONS // 20,) * 2)
    resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30,) * 2)
    (text, read), dice = READERS[kind], random.Random(kind)
    packed = [pack(text.encode()) for pack in (bz2.compress, gzip.compress)]
    packed += [pack({"dump": text.encode()}) for pack in (seven_zipped, tarred, zipped)]
    results = 0
    for _ in range(MUTATIONS):
        path.write_bytes(mutated(dice.choice([text.encode()] * 15 + packed), dice))
        with suppress(UserError):
            read(path)
            results += 1
    path.write_text(str(results))


@pytest.mark.parametrize("kind", READERS)
def test_mutated_files(processes, tmp_path, kind):
    (process := processes.Process(target=fuzz, args=(kind, tmp_path / "input"))).start()
    process.join(60 + MUTATIONS / 10)
    process.kill()
    assert process.exitcode == 0, f"The input is in {tmp_path}"
    results = int((tmp_path / "input").read_text())
    assert 0 < results < MUTATIONS
    print(f"Mutated {kind}: {results:,} read, {MUTATIONS - results:,} refused")
