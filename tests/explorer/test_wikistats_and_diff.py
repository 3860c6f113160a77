"""The asset and the command, on a whole lake. Their SQL has its own tests."""

import pytest
from typer.testing import CliRunner

from resources.errors import UserError
from wikiedits_assets.cli.app import app
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.query.diff import compare
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.editor_month import checks as editor_checks
from wikiedits_assets.tables.editor_month.table import EDITOR_MONTH
from wikiedits_assets.tables.history import derived
from wikiedits_assets.tables.history.summary import time_slices
from wikiedits_assets.tables.wikistats_monthly import checks, declaration
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

JUNE, JULY = Partition("madewiki", "2026-06"), Partition("madewiki", "2026-07")


@pytest.fixture
def sql(full_lake):
    """A session whose views no other test sees."""
    with open_lake(full_lake.house.settings) as (_, session):
        yield session


def problems_in(lake, sql, asset):
    findings = Pipeline(lake.house, sql, sql).audit_stored(asset, JULY).findings
    return [finding.problem for finding in findings if finding.problem]


def test_the_checks_pass_and_notice_another_snapshots_rows(full_lake, sql):
    assert problems_in(full_lake, sql, "wikistats_monthly") == []
    stored = full_lake.house.open(WIKISTATS_MONTHLY)
    wrong = Draft(stored, JULY)
    wrong.replace_all(path.location for path in stored.paths(JUNE))
    findings = declaration.DECLARATION.audit(full_lake.house, sql, wrong)
    problems = {finding.check: finding.problem for finding in findings if finding.problem}
    assert problems.keys() == {checks.SUMS_MATCH, checks.RECONCILES}
    assert "2 months, starting with 2025-03" in problems[checks.RECONCILES]


def test_editor_months_checks_pass_and_notice_wrong_rows(full_lake, sql):
    assert problems_in(full_lake, sql, "editor_month") == []
    stored = full_lake.house.open(EDITOR_MONTH)
    wrong, june = Draft(stored, JULY), sql.read_parquet(EDITOR_MONTH.schema, stored.paths(JUNE))
    query = "SELECT * REPLACE (edits + 1 AS reverts_made) FROM $june"
    wrong.replace_all(sql.write(EDITOR_MONTH, query, full_lake.house.new_folder(), june=june))
    findings = declarations()["editor_month"].audit(full_lake.house, sql, wrong)
    assert {finding.check for finding in findings if finding.problem} == set(editor_checks.CHECKS)


@pytest.mark.parametrize("name", ["wikistats_monthly", "editor_month"])
def test_slices_give_the_same_rows(full_lake, sql, monkeypatch, name):
    def small_slices(sql, history, sliced_by, rows):
        return time_slices(sql, history, (sliced_by[0], 600), rows)

    monkeypatch.setattr(derived, "time_slices", small_slices)
    declared = declarations()[name]
    draft = declared.draft(full_lake.house, sql, JULY, False)
    assert len(draft.paths) == 3
    rows = sql.read_parquet(declared.table.schema, draft.paths)
    assert sql.rows("FROM $rows ORDER BY ALL", rows=rows) == full_lake.rows(
        f"FROM {name} WHERE snapshot = '2026-07' ORDER BY ALL"
    )


def test_diff_leads_from_one_total_to_the_other(full_lake):
    command = CliRunner(env={"WIKIEDITS_HOME": str(full_lake.home)})
    output = command.invoke(app, "diff madewiki 2026-06 2026-07").stdout
    lines = [line.replace(",", "").split() for line in output.splitlines()]
    assert ["2025-03", "pages", "deleted", "0", "-1", "0"] in lines
    *steps, last = [list(map(int, line[-3:])) for line in lines[-4:]]
    assert list(map(sum, zip(*steps, strict=True))) == last
    saved = command.invoke(app, "diff madewiki 2026-06 2026-07 --format csv").stdout
    assert saved.splitlines()[1] == "2025-03,pages deleted,0,-1,0"
    assert last[1] == full_lake.value(
        "SELECT sum(edits) FROM wikistats_monthly "
        "WHERE snapshot = '2026-07' AND editor_type = 'all' AND page_type = 'all'"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nowiki", "2026-06", "2026-07"), "no history of 'nowiki'"),
        (("madewiki", "2026-05", "2026-07"), "It has 2026-06, 2026-07"),
        (("madewiki", "2026-07", "2026-06"), "the older one first"),
        (("madewiki", "June", "2026-07"), "is not a month"),
    ],
)
def test_diff_explains_a_mistake(full_lake, sql, arguments, message):
    with pytest.raises(UserError, match=message):
        compare(full_lake.house, sql, *arguments)
