"""What the content assets do, without Dagster around them."""

from functools import partial

from wikiedits_assets.content import current, merge_dumps
from wikiedits_assets.core.audit import write_audit_publish
from wikiedits_assets.dumps.accepted import accept
from wikiedits_assets.dumps.survey import LoadOptions, survey
from wikiedits_assets.dumps.xml_staging import examine


def merge_dump(lake, sql, path, as_of=None):
    """Into content_history alone."""
    options = LoadOptions(as_of=as_of, scope="complete")
    ((partition, delivery),) = survey(lake, sql, [path], options).items()
    accept(lake, sql, partition, examine(lake, sql, delivery.xml[0]))
    (outcome,) = merge_dumps.merge_staged(lake, sql, partition.wiki)
    assert not outcome.blockers


def refresh(lake, sql, wiki="my_wiki", deep=False, by_changelog=False):
    prepare = partial(current.draft_current, lake, sql, wiki, deep, by_changelog)
    outcome = write_audit_publish(prepare, partial(current.audit_current, lake, sql, deep))
    assert not outcome.blockers
    return outcome.draft.report
