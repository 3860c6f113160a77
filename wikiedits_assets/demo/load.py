"""Writes the synthetic wiki's dumps and events, and stages the dumps."""

import json
from datetime import timedelta
from pathlib import Path

from wikiedits_assets.demo.dump_writers import history_with_creations, write_bz2, xml_pieces
from wikiedits_assets.demo.synthetic_events import synthetic_afternoon
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.ingest.dumps.load import load
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.notices import notices
from wikiedits_assets.times import end_of


def demo_recording(home: Path) -> Path:
    return home / "made" / "events.jsonl.bz2"


def load_synthetic_wiki(pipeline: Pipeline) -> None:
    """Stages its dumps, and writes the recording of its events."""
    wiki = SyntheticWiki()
    end = end_of(wiki.last_month)
    notices.info(f"Making {wiki.name} from a seed. None of its pages or editors is real.")
    # Kept in the lake, so that the UI can rebuild from them.
    folder = (recording := demo_recording(pipeline.lake.home)).parent
    tsv = folder / f"{wiki.last_month}.{wiki.name}.all-time.tsv.bz2"
    xml = folder / f"{wiki.name}-{end:%Y%m%d}-pages-meta-history.xml.bz2"
    files = [write_bz2(tsv, history_with_creations(wiki)), write_bz2(xml, xml_pieces(wiki))]
    load(pipeline, files, LoadOptions(changes=True, links=True))
    events = synthetic_afternoon(end - timedelta(minutes=5))
    write_bz2(recording, (f"{json.dumps(e)}\n" for e in events))
