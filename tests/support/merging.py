"""What the content assets do, without Dagster around them."""

from functools import partial

from wikiedits_assets.inputs.accepted import accept
from wikiedits_assets.inputs.discovery import LoadOptions, discover_inputs
from wikiedits_assets.inputs.xml_staging import profile_dump
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.tables.content_current import current
from wikiedits_assets.tables.content_history import merge_dumps


def merge_dump(lake, sql, path, as_of=None):
    """Into content_history alone."""
    options = LoadOptions(as_of=as_of, scope="complete")
    ((partition, manifest),) = discover_inputs(lake, sql, [path], options).items()
    accept(lake, sql, partition, profile_dump(lake, sql, manifest.xml[0]))
    (outcome,) = merge_dumps.merge_staged(lake, sql, partition.wiki)
    assert not outcome.blockers


def refresh(lake, sql, wiki="my_wiki", deep=False, by_changelog=False):
    prepare = partial(current.draft_current, lake, sql, wiki, deep, by_changelog)
    outcome = write_audit_publish(prepare, partial(current.audit_current, lake, sql, deep))
    assert not outcome.blockers
    return outcome.draft.report
