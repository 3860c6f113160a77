-- The rows whose counts don't add up, and the revisions that don't have exactly one row.
--
-- $changes, $revisions: one wiki's revision_changes and content_history

WITH miscounted AS (
    SELECT count(*) AS faults
    FROM $changes AS edit
    LEFT JOIN $changes AS base ON edit.base_revision_id = base.revision_id
    WHERE edit.word_count - edit.words_added + edit.words_removed
            != CASE WHEN edit.base_revision_id IS NULL THEN 0 ELSE base.word_count END
        OR (edit.base_revision_id IS NOT NULL AND base.revision_id IS NULL)
        OR edit.words_new > edit.words_added
        OR edit.words_surviving > edit.words_new
),

unmatched AS (
    SELECT count(*) AS faults
    FROM (
        SELECT revision_id
        FROM (
            SELECT revision_id, 1 AS balance FROM $revisions
            UNION ALL
            SELECT revision_id, -1 AS balance FROM $changes
        ) AS both_tables
        GROUP BY revision_id
        HAVING sum(balance) != 0
    ) AS unbalanced
)

SELECT miscounted.faults, unmatched.faults FROM miscounted CROSS JOIN unmatched
