"""A lake of 900 wikis with 12 snapshots each, against one of 5 wikis."""

import shutil
from statistics import median

import requests

from benchmarks.in_process import open_pipeline
from benchmarks.measure import WIKIEDITS, WORK, command, empty_home, in_empty_lake, report, seconds
from tests.support.deployment import serving
from tests.support.dumps import write
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.defs.partitions import sync_partitions
from wikiedits_assets.demo.dump_writers import history_lines
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.lakehouse.iceberg.commits import commit, data_file
from wikiedits_assets.lakehouse.stored_table import CHECKPOINT, SOURCE_VERSION, property_name
from wikiedits_assets.tables.discovery import public_tables

SNAPSHOTS = [f"2025-{month:02}" for month in range(1, 13)]


def tiny_dump(wiki, snapshot=SNAPSHOTS[-1]):
    lines = history_lines(SyntheticWiki(wiki, edits=100, last_month=SNAPSHOTS[-1]), snapshot)
    return write(WORK / "tiny" / f"{snapshot}.{wiki}.all-time.tsv", "".join(lines))


def fill(home, wikis):
    """Loads one wiki, then enters copies of its files under the other names, a commit a table.

    Loading each would take an hour, and leave the same manifests and checkpoints.
    """
    command(WIKIEDITS, "load", *(tiny_dump("wiki000", s) for s in SNAPSHOTS), home=home)
    with open_pipeline(home) as pipeline, open_instance(home) as instance:
        for table in filter(lambda table: table.has_snapshots, public_tables()):
            stored, files, properties = pipeline.lake.open(table), [], {}
            for partition in [(f"wiki{n:03}", s) for n in range(1, wikis) for s in SNAPSHOTS]:
                original = ("wiki000", partition[1])
                for path in (found.location for found in stored.paths(original)):
                    (copy := home / path.replace("wiki000", partition[0])).parent.mkdir(
                        parents=True
                    )
                    shutil.copy(path, copy)
                    files.append(
                        data_file(
                            stored.storage, stored.iceberg, str(copy), partition, table.pruned_by
                        )
                    )
                properties[property_name(CHECKPOINT, partition)] = stored.checkpoint(original)
                properties[property_name(SOURCE_VERSION, partition)] = stored.source_version(
                    original
                )
            commit(stored.iceberg, files, (), properties)
        sync_partitions(instance, pipeline.lake)


def costs(home, attempt):
    with serving(home) as url:
        first_page = seconds(lambda: requests.get(f"{url}/explore").raise_for_status())
    return {
        "`status` of one wiki": command(WIKIEDITS, "status", "wiki003", home=home).seconds,
        "Loading one more": command(
            WIKIEDITS, "load", tiny_dump(f"new{attempt}"), home=home
        ).seconds,
        "The explorer's first page": first_page,
    }


def nine_hundred():
    with empty_home() as few, empty_home() as many:
        fill(few, 5)
        fill(many, 900)
        rounds = [(costs(few, attempt), costs(many, attempt)) for attempt in range(3)]
    for what in rounds[0][0]:
        small, large = (median(pair[side][what] for pair in rounds) for side in (0, 1))
        detail = f"{large:.2f} s against {small:.2f} s"
        report(f"{what}: 900 wikis ÷ 5", large / small, 2, detail=detail)


def further_wikis():
    dumps = [tiny_dump(f"tiny{number:02}") for number in range(41)]
    one = median(in_empty_lake("load", dumps[0]).seconds for _ in range(3))
    further = (in_empty_lake("load", *dumps).seconds - one) / 40
    detail = f"{further:.2f} s against {one:.2f} s"
    report("Each further tiny wiki in one `load` ÷ the first", further / one, 0.35, detail=detail)
