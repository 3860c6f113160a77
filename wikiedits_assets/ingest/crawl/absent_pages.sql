-- The rows of the pages that the lake has seen and no longer has, where the log covers the time
-- since they were last seen.
--
-- $gone: rows of deleted_revisions; $events, $content, $log
-- $restored: pages last seen before this may have been lost with a backup
FROM (
    SELECT page_id, page_namespace_id, page_title, revision_id, revision_dt, seen_dt
    FROM $gone WHERE deleted_dt IS NULL
    UNION ALL
    SELECT page_id, page_namespace_id, page_title, revision_id, revision_dt, event_dt
    FROM $events
    WHERE event_kind IN ('create', 'edit', 'move') AND page_id IS NOT NULL AND page_title IS NOT NULL
)
ANTI JOIN $content USING (page_id)
-- An undeletion can give a page's revisions to another.
ANTI JOIN (SELECT page_id FROM $gone SEMI JOIN $content USING (revision_id)) USING (page_id)
WHERE seen_dt >= $restored AND seen_dt >= (SELECT min(log_dt) FROM $log)
