-- What changed from one snapshot of a wiki to a later one, by month and cause. Every edit's
-- change falls to one cause, so each column adds up to the difference between the totals.
--
-- $old_history, $new_history
-- $old_end: an edit from this time on was made after the old snapshot
-- $old_omits_deleted, $new_omits_deleted: XML leaves deleted pages out, where a history dump flags them
-- $old_is_whole, $new_is_whole

WITH edits AS NOT MATERIALIZED (
    SELECT
        sign,
        revision_id,
        event_timestamp,
        date_trunc('month', event_timestamp) AS month,
        revision_is_deleted_by_page_deletion IS FALSE AS is_kept,
        revision_is_identity_reverted IS TRUE AS is_reverted
    FROM (SELECT -1 AS sign, * FROM $old_history UNION ALL SELECT 1 AS sign, * FROM $new_history)
    WHERE event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL
),

-- Whether a dump would hold the month's edits. A part in XML may lack any page.
months AS (
    SELECT
        month,
        $old_is_whole OR (NOT $old_omits_deleted AND bool_or(sign < 0)) AS old_covers,
        $new_is_whole OR (NOT $new_omits_deleted AND bool_or(sign > 0)) AS new_covers,
        max(max(revision_id) FILTER (sign < 0)) OVER () AS last_old_id
    FROM edits
    GROUP BY month
),

changed AS (
    SELECT
        month,
        revision_id,
        max(event_timestamp) AS made,
        sum(sign) AS edits,
        sum(sign * is_kept::INT) AS kept,
        sum(sign * is_reverted::INT) AS reverted
    FROM edits
    GROUP BY month, revision_id
    HAVING sum(sign) != 0 OR kept != 0 OR reverted != 0
),

explained AS (
    SELECT
        month,
        CASE
            WHEN edits > 0 THEN CASE
                WHEN made >= $old_end THEN 'new edits'
                WHEN NOT old_covers OR ($old_omits_deleted AND kept = 0) THEN 'outside the other dump'
                -- A restored revision keeps its id, and an imported one gets a new one.
                WHEN $old_omits_deleted AND revision_id <= last_old_id THEN 'pages restored'
                ELSE 'revisions imported'
            END
            WHEN NOT new_covers OR ($new_omits_deleted AND kept = 0) THEN 'outside the other dump'
            WHEN $new_omits_deleted THEN 'pages deleted'
            ELSE 'revisions removed'
        END AS cause,
        edits, kept, reverted
    FROM changed
    JOIN months USING (month)
    WHERE edits != 0

    -- An edit that both snapshots hold may have been reverted, and deleted too.
    UNION ALL
    SELECT month, if(kept < 0, 'pages deleted', 'pages restored'), 0, kept, 0
    FROM changed
    WHERE edits = 0 AND kept != 0

    UNION ALL
    SELECT month, if(reverted > 0, 'edits since reverted', 'reverts withdrawn'), 0, 0, reverted
    FROM changed
    WHERE edits = 0 AND reverted != 0
)

SELECT
    strftime(month, '%Y-%m') AS month,
    cause,
    sum(edits)::BIGINT AS edits,
    sum(kept)::BIGINT AS wikistats_edits,
    sum(reverted)::BIGINT AS reverted_edits
FROM explained
GROUP BY ALL
ORDER BY ALL
