-- The revisions that each move may have saved to mark itself in its page's history.
-- Such a revision leaves the text as it was, and its summary names both titles in any language.
--
-- Reads   $log, $revisions: one row each
-- $delay: the seconds by which an item may be logged after its revision

WITH moves AS (
    SELECT
        log_id, replace(name, '_', ' ') AS source, replace(new_name, '_', ' ') AS target,
        log_dt - INTERVAL 1 SECOND * earlier AS revision_dt
    FROM (SELECT *, unnest(range(0, $delay + 1)) AS earlier FROM $log AS log) AS seconds
    WHERE event_type = 'move'
)

SELECT log_id, own.page_id, own.revision_dt, own.revision_id
FROM moves
JOIN $revisions AS own ON moves.revision_dt = own.revision_dt
LEFT JOIN $revisions AS parent ON own.revision_parent_id = parent.revision_id
WHERE own.revision_is_minor_edit
    AND coalesce(own.revision_sha1 = parent.revision_sha1, true)
    AND coalesce(contains(own.revision_comment, source), true)
    AND coalesce(contains(own.revision_comment, target), true)
