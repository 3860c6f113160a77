-- Each part of a revision, and each page, that any source has hidden.
--
-- $ledger: what was known before
-- $revisions: visibility.sql
-- $history, $events
-- $withdrawn: the dates of dumps whose word no longer counts, where it showed something
WITH suppressed_in_history AS (
    SELECT page_id, hides_at FROM $history
    WHERE event_entity = 'revision'
        AND page_id IN (SELECT page_id FROM $history WHERE revision_deleted_parts_are_suppressed)
    GROUP BY page_id, hides_at
    HAVING bool_and(coalesce(
        revision_is_deleted_by_page_deletion AND revision_deleted_parts_are_suppressed
            AND len(revision_deleted_parts) >= 3,
        false
    ))
)
SELECT revision_id, page_id, part, is_hidden, as_of, title_hash FROM $ledger
WHERE is_hidden OR as_of NOT IN (FROM $withdrawn)
UNION ALL
SELECT
    revision_id, NULL,
    unnest(list_filter(
        ['text', 'comment', 'user'], lambda part, n: [hides_text, hides_comment, hides_user][n]
    )),
    true, hides_at, NULL
FROM $revisions WHERE (hides_text OR hides_comment OR hides_user) AND revision_id IS NOT NULL
UNION ALL
SELECT NULL, page_id, 'page', true, hides_at, NULL FROM suppressed_in_history WHERE page_id > 0
UNION ALL
-- Only a suppression hides all of a page's last revision as it deletes the page.
SELECT NULL, page_id, 'page', true, event_dt, md5(page_title) FROM $events
WHERE event_kind = 'delete' AND page_id IS NOT NULL
    AND NOT (text_is_visible OR comment_is_visible OR user_is_visible)
