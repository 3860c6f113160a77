-- The latest word on each part of a revision, and on each page, that any source has hidden.
-- Of two sources with one date, the one that hides wins.
--
-- $ledger: what was known before
-- $history, $staged: rows with the dates at which their file hides and shows
-- $content, $events
WITH revisions AS NOT MATERIALIZED (
    SELECT
        revision_id, page_id, hides_at, shows_at,
        list_contains(revision_deleted_parts, 'text') AS hides_text,
        list_contains(revision_deleted_parts, 'comment') AS hides_comment,
        list_contains(revision_deleted_parts, 'user') AS hides_user,
        revision_text_sha1 IS NOT NULL AS has_text,
        event_comment IS NOT NULL AS has_comment,
        coalesce(event_user_text, event_user_text_historical) IS NOT NULL AS has_user,
        revision_is_deleted_by_page_deletion IS false AS has_page
    FROM $history WHERE event_entity = 'revision'
    UNION ALL
    SELECT
        revision_id, page_id, hides_at, shows_at,
        NOT revision_content_is_visible, NOT revision_comment_is_visible, NOT user_is_visible,
        true, true, true, true
    FROM (
        SELECT * FROM $staged
        UNION ALL BY NAME
        SELECT *, row_visibility_update_dt AS hides_at, hides_at AS shows_at FROM $content
    )
    UNION ALL
    -- An edit's event shows the revision as it was saved, which is older than any hiding.
    SELECT
        revision_id, page_id, event_dt, if(event_kind IN ('visibility', 'undelete'), event_dt, NULL),
        NOT text_is_visible, NOT comment_is_visible, NOT user_is_visible,
        event_kind = 'visibility', event_kind = 'visibility', event_kind = 'visibility',
        event_kind = 'undelete'
    FROM $events WHERE event_kind NOT IN ('delete', 'tags')
),
suppressed_in_history AS (
    SELECT page_id, hides_at FROM $history
    WHERE event_entity = 'revision'
        AND page_id IN (SELECT page_id FROM $history WHERE revision_deleted_parts_are_suppressed)
    GROUP BY page_id, hides_at
    HAVING bool_and(coalesce(
        revision_is_deleted_by_page_deletion AND revision_deleted_parts_are_suppressed
            AND len(revision_deleted_parts) >= 3,
        false
    ))
),
hidden AS MATERIALIZED (
    SELECT revision_id, page_id, part, is_hidden, as_of, title_hash FROM $ledger
    UNION ALL
    SELECT
        revision_id, NULL,
        unnest(list_filter(
            ['text', 'comment', 'user'], lambda part, n: [hides_text, hides_comment, hides_user][n]
        )),
        true, hides_at, NULL
    FROM revisions WHERE (hides_text OR hides_comment OR hides_user) AND revision_id IS NOT NULL
    UNION ALL
    SELECT NULL, page_id, 'page', true, hides_at, NULL FROM suppressed_in_history WHERE page_id > 0
    UNION ALL
    -- Only a suppression hides all of a page's last revision as it deletes the page.
    SELECT NULL, page_id, 'page', true, event_dt, md5(page_title) FROM $events
    WHERE event_kind = 'delete' AND page_id IS NOT NULL
        AND NOT (text_is_visible OR comment_is_visible OR user_is_visible)
),
shown AS (
    SELECT revision_id, NULL AS page_id, part, shows_at
    FROM revisions JOIN (SELECT DISTINCT revision_id, part FROM hidden) USING (revision_id)
    WHERE CASE part
        WHEN 'text' THEN has_text AND hides_text IS NOT true
        WHEN 'comment' THEN has_comment AND hides_comment IS NOT true
        WHEN 'user' THEN has_user AND hides_user IS NOT true
    END
    UNION ALL
    SELECT NULL, page_id, 'page', shows_at
    FROM revisions SEMI JOIN hidden USING (page_id) WHERE has_page
)
SELECT
    revision_id, page_id, part,
    max_by(is_hidden, (as_of, is_hidden)) AS is_hidden,
    max(as_of) AS as_of,
    max(title_hash) AS title_hash
FROM (
    FROM hidden
    UNION ALL
    SELECT revision_id, page_id, part, false, shows_at, NULL FROM shown WHERE shows_at IS NOT NULL
)
GROUP BY revision_id, page_id, part
