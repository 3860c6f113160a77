"""Building from a dump site while it downloads, and going on after a fault."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.history import yearly_dumps
from benchmarks.measure import WIKIEDITS, command, empty_home, in_empty_lake, report
from benchmarks.xml_inputs import in_parts
from tests.support.dump_site import MockDumpSite, sha256sums
from tests.support.dumps import event, tsv

_BLOCK_BYTES = 2**18


class SlowSite(MockDumpSite):
    """Its connections share one line, which carries all of its files in so many seconds."""

    def __init__(self, files, seconds):
        super().__init__()
        self.files, self._line, self._free_at = files, threading.Lock(), 0
        self._seconds_per_byte = seconds / sum(map(len, files.values()))

    def answer(self, exchange):
        if not exchange.path.endswith(".bz2"):
            return super().answer(exchange)
        body = memoryview(self.files[exchange.path])
        exchange.begin(200, {"Content-Length": len(body)})
        for start in range(0, len(body), _BLOCK_BYTES):
            block = body[start : start + _BLOCK_BYTES]
            with self._line:
                due = max(self._free_at, time.monotonic()) + len(block) * self._seconds_per_byte
                self._free_at = due
            time.sleep(max(0, due - time.monotonic()))
            exchange.wfile.write(block)
        return None


def disk_in(folder):
    """Counts a file with several links once."""
    sizes = {}
    for path in Path(folder).rglob("*"):
        with suppress(OSError):
            found = path.stat()
            sizes[found.st_ino] = found.st_size
    return sum(sizes.values())


def history_while_downloading():
    dumps = yearly_dumps()
    seconds = in_empty_lake("load", *dumps).seconds
    files = {f"/other/mediawiki_history/2026-07/madewiki/{d.name}": d.read_bytes() for d in dumps}
    with SlowSite(files, seconds) as site:
        cost = in_empty_lake("build", "madewiki", dumps_url=site.url)
    detail = f"{cost.seconds:.1f} s against {seconds:.1f} s"
    report(
        "`build` of 23 yearly files ÷ their download", cost.seconds / seconds, 1.65, detail=detail
    )


def xml_while_downloading():
    dumps, peak = in_parts(10**9, 20), 0
    seconds = in_empty_lake("load", *dumps).seconds
    packed = {dump.name: dump.read_bytes() for dump in dumps}
    folder = "/other/mediawiki_content_history/benchwiki/2026-01-01/xml/bzip2"
    files = {f"{folder}/{name}": content for name, content in packed.items()}

    def watch(_):
        nonlocal peak
        peak = max(peak, disk_in(home))

    with SlowSite(files, seconds) as site, empty_home() as home:
        site.files[f"{folder}/SHA256SUMS"] = sha256sums(packed)
        site.add_history("benchwiki", "2025-11", "all-time", tsv(event(10**7, wiki_db="benchwiki")))
        options = {"home": home, "watch": watch, "dumps_url": site.url, "api_repair_limit": 0}
        cost = command(WIKIEDITS, "build", "benchwiki", "--content", **options)
        lake = disk_in(home)
    detail = f"{cost.seconds:.1f} s against {seconds:.1f} s"
    report("`build` of 20 XML files ÷ their download", cost.seconds / seconds, 1.5, detail=detail)
    in_flight = sum(sorted(map(len, packed.values()))[-5:])
    detail = f"{peak / 1e6:.0f} MB; the lake {lake / 1e6:.0f}, five files {in_flight / 1e6:.0f}"
    report(
        "Its peak disk, less five files, ÷ the lake", (peak - in_flight) / lake, 1.3, detail=detail
    )


def after_a_fault():
    *dumps, last = yearly_dumps()
    whole = in_empty_lake("load", *dumps, last).seconds

    def kill_late(process):
        if len([*home.glob("warehouse/**/read.json")]) >= len(dumps):
            process.kill()

    for fault in "a bad last file", "a late kill":
        with empty_home() as home:
            (cut := home / last.name).write_bytes(last.read_bytes()[:-1000])
            given, watch = (cut, None) if fault == "a bad last file" else (last, kill_late)
            command(WIKIEDITS, "load", *dumps, given, home=home, watch=watch, fails=True)
            again = command(WIKIEDITS, "load", *dumps, last, home=home).seconds
        detail = f"{again:.1f} s against {whole:.1f} s"
        report(f"`load` again after {fault} ÷ a whole one", again / whole, 0.7, detail=detail)
