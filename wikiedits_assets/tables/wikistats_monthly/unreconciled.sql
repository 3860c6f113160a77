-- Months whose totals are not edit_hourly's, once edits on deleted pages are left out of that.
--
-- $wikistats_monthly, $edit_hourly: the same partition of each

WITH ours AS (
    SELECT month, edits, net_bytes
    FROM $wikistats_monthly
    WHERE editor_type = 'all' AND page_type = 'all'
),

theirs AS (
    SELECT left(ts, 7) AS month, sum(edit_count) AS edits, sum(text_bytes_diff) AS net_bytes
    FROM $edit_hourly
    WHERE NOT is_deleted
    GROUP BY left(ts, 7)
)

SELECT month
FROM ours
FULL JOIN theirs USING (month)
WHERE coalesce(ours.edits, 0) != coalesce(theirs.edits, 0)
    OR coalesce(ours.net_bytes, 0) != coalesce(theirs.net_bytes, 0)
ORDER BY month
