-- The pages whose rows differ from content_history's in any way, with about the work that each is.
-- It keeps no position: on an empty table it gives every page.
--
-- $content_history, $stored: one wiki's rows, with a fingerprint of the columns that they share
-- $deep: whether to trust nothing that is stored

WITH both_tables AS (
    SELECT page_id, fingerprint, 1 AS balance, greatest(revision_size, 0) + 1000 AS work
    FROM $content_history
    UNION ALL
    SELECT page_id, fingerprint, -1 AS balance, 0 AS work
    FROM $stored
),

revisions AS (
    SELECT page_id, sum(balance) AS balance, sum(work) AS work
    FROM both_tables
    GROUP BY page_id, fingerprint
)

SELECT page_id, CAST(sum(work) AS BIGINT) AS work
FROM revisions
GROUP BY page_id
HAVING $deep OR bool_or(balance != 0)
