-- Second-month retention: of the people who edited in their first 30 days, those who also edited
-- in the next 30. A cohort whose 60 days are not over has no row.
--
-- $editor_month
-- $is_person_by_name: an expression, from mediawiki/editors.py

WITH new_editors AS (
    SELECT wiki_db, snapshot, min(cohort) AS cohort, sum(second_month_edits) > 0 AS is_retained
    FROM $editor_month
    WHERE second_month_edits IS NOT NULL
    GROUP BY wiki_db, snapshot, user_id, CASE WHEN user_id IS NULL THEN user_text END
    HAVING sum(first_month_edits) > 0 AND bool_and($is_person_by_name)
)

SELECT
    wiki_db,
    cohort,
    count(*) AS new_editors,
    count(*) FILTER (is_retained) AS retained,
    round(100 * retained / count(*), 2) AS retention_percent,
    snapshot
FROM new_editors
GROUP BY wiki_db, cohort, snapshot
