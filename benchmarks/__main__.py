"""Runs the benchmarks that are named, or all of them."""

import sys

from benchmarks import (
    answers,
    authorship,
    blame,
    build,
    changes,
    commands,
    content,
    crawl,
    disk,
    explorer,
    history,
    live,
    live_counts,
    logs,
    many_wikis,
    reverts,
    spark,
    stream,
    week,
    wikitext,
)

BENCHMARKS = {
    "history": history.against_bare_duckdb,
    "history-tenfold": history.tenfold,
    "sixteen-workers": history.sixteen_workers,
    "build-history": build.history_while_downloading,
    "build-xml": build.xml_while_downloading,
    "resume": build.after_a_fault,
    "commands": commands.tenfold,
    "start-up": history.start_up,
    "disk": disk.against_the_download,
    "many-wikis": many_wikis.nine_hundred,
    "further-wikis": many_wikis.further_wikis,
    "xml": content.against_mwxml,
    "xml-processor": content.against_last_release,
    "merge": content.merges,
    "merge-tenfold": content.tenfold,
    "reverts": reverts.against_no_repeats,
    "logs": logs.tenfold,
    "crawl": crawl.against_wikiteam3,
    "crawl-tenfold": crawl.tenfold,
    "replay": stream.replay,
    "feed": stream.feed,
    "latency": stream.latency,
    "api": stream.cached_answers,
    "week": week.simulated_week,
    "live": live.one_refresh,
    "live-hundred": live.hundred_refreshes,
    "live-counts": live_counts.day_30_against_day_1,
    "live-counts-xml": live_counts.after_an_xml_snapshot,
    "explorer": explorer.against_bare_duckdb,
    "answers": answers.against_a_tenth_and_earlier,
    "answers-busiest": answers.busiest_against_earlier,
    "blame": blame.million_revisions,
    "authorship": authorship.against_wikiwho,
    "changes-large-page": changes.large_page,
    "changes-refresh": changes.refresh,
    "changes-hard-texts": changes.hard_texts,
    "wikitext": wikitext.against_mwparserfromhell,
    "wikitext-memory": wikitext.memory,
    "wikitext-hostile": wikitext.hostile_markup,
    "links-refresh": wikitext.refresh,
    "spark": spark.against_plain_spark,
    "changelog": spark.scan_or_changelog,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
print("| Measure | Result | Target | Detail |\n|---|--:|---|---|")
for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name]()
