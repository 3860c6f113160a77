"""The commands and pages that no other benchmark covers, on a small lake and on ten times that."""

import sys

import requests

from benchmarks.history import history_dump
from benchmarks.measure import WIKIEDITS, command, empty_home, report, seconds
from benchmarks.xml_inputs import full_history
from tests.support.deployment import serving

_CONNECT = "import wikiedits_assets as w; w.connect().sql('FROM namespaces').fetchall()"
_PHRASES = {"a rare word": "Bakunin", "a common word": "the"}


def tenfold():
    small, large = _costs(300_000, 10**8), _costs(3_000_000, 10**9)
    for name, taken in large.items():
        detail = f"{taken:.1f} s against {small[name]:.1f} s"
        report(f"{name}, on ten times the lake", taken / small[name], 12, detail=detail)


def _costs(rows, xml_bytes):
    """Returns each job's seconds, in a lake with two snapshots of one wiki and another's text."""
    with empty_home() as home:

        def timed(*arguments):
            return command(WIKIEDITS, *arguments, home=home).seconds

        timed("load", history_dump(rows))
        timed("load", history_dump(rows), "--snapshot", "2026-08")
        timed("load", full_history(xml_bytes))
        costs = {
            "`status`": timed("status"),
            "`connect()`": command(sys.executable, "-c", _CONNECT, home=home).seconds,
            "`diff`": timed("diff", "madewiki", "2026-07", "2026-08"),
            "`blame`": timed("blame", "benchwiki", "Main Page"),
            "`report`": timed("report", "madewiki", "--output", home / "report.html"),
            "`export`": timed("export", home / "export"),
        }
        with serving(home) as server, requests.Session() as http:
            http.trust_env = False
            for what, phrase in _PHRASES.items():
                asked = {"wiki": "benchwiki", "q": phrase}
                costs[f"A search for {what}"] = seconds(
                    lambda a=asked: http.get(
                        f"{server}/explore/search", params=a
                    ).raise_for_status()
                )
        return costs | {
            "`maintain`": timed("maintain"),
            "`drop` of a snapshot": timed("drop", "madewiki", "--snapshot", "2026-08", "--yes"),
            "`drop` of a wiki": timed("drop", "benchwiki", "--yes"),
        }
