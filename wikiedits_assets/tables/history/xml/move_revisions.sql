-- The revisions that each move may have saved to mark itself in its page's history, with a doubt each.
-- Such a revision leaves the text as it was, and in any language its summary links both titles.
--
-- Reads   $log, $revisions: one row each
-- $delay: the seconds by which an item may be logged after its revision

WITH moves AS (
    SELECT
        log_id, subject_id,
        -- A long summary is cut off.
        left(replace(name, '_', ' '), 50) AS source,
        left(replace(new_name, '_', ' '), 50) AS target,
        log_dt - INTERVAL 1 SECOND * earlier AS revision_dt
    FROM (
        SELECT *, unnest(range(0, $delay + 1)) AS earlier FROM $log AS log WHERE event_type = 'move'
    ) AS seconds
),

candidates AS (
    SELECT
        moves.*, own.page_id, own.revision_id,
        regexp_extract(own.revision_comment, '\[\[([^\]]*)', 1) AS first_link,
        regexp_extract(own.revision_comment, '\]\].*?\[\[([^\]]*)', 1) AS second_link
    FROM moves
    JOIN $revisions AS own ON moves.revision_dt = own.revision_dt
    LEFT JOIN $revisions AS parent ON own.revision_parent_id = parent.revision_id
    WHERE own.revision_is_minor_edit AND coalesce(own.revision_sha1 = parent.revision_sha1, true)
),

ranked AS (
    SELECT
        *,
        CASE
            WHEN contains(first_link, source) AND contains(second_link, target) THEN 0
            WHEN first_link IS NULL AND coalesce(subject_id = page_id, true) THEN 1  -- Hidden.
            WHEN contains(first_link, target) AND contains(second_link, source) THEN 2
        END AS doubt
    FROM candidates
)

SELECT log_id, page_id, revision_dt, revision_id, doubt FROM ranked WHERE doubt IS NOT NULL
