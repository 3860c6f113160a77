-- Counts the pages that content_current would have twice, stale, or unlike content_history.
-- Written apart from current_changes.sql, so that one mistake cannot pass both.
--
-- $revisions: content_history; $current_rows: content_current

WITH stamped AS (
    SELECT page_id, revision_dt, revision_id, false AS is_current FROM $revisions
    UNION ALL
    SELECT page_id, revision_dt, revision_id, true AS is_current FROM $current_rows
),

by_page AS (
    SELECT
        count(*) FILTER (is_current) AS row_count,
        max(age) FILTER (is_current) AS current_age,
        max(age) FILTER (NOT is_current) AS newest_age
    FROM (
        -- One number that sorts as (revision_dt, revision_id) does, with no date as the oldest.
        SELECT
            *,
            coalesce(date_diff('microsecond', TIMESTAMP '0001-01-01', revision_dt), -1)::DECIMAL(18, 0)
                * 10000000000000000000::DECIMAL(20, 0) + revision_id AS age
        FROM stamped
    )
    GROUP BY page_id
)

SELECT
    count(*) FILTER (row_count > 1),
    count(*) FILTER (current_age != newest_age),
    count(*) FILTER (row_count = 0 OR newest_age IS NULL)
FROM by_page
