-- What each source says of each revision, and at what date.
--
-- $history, $staged: rows with the dates at which their file hides and shows
-- $content, $events
-- $withdrawn: the dates of dumps that are gone, which rows of $content may still bear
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
    SELECT
        *,
        row_visibility_update_dt AS hides_at,
        if(row_visibility_update_dt IN (FROM $withdrawn), NULL, hides_at) AS shows_at
    FROM $content
)
UNION ALL
-- An edit's event shows the revision as it was saved, which is older than any hiding.
SELECT
    revision_id, page_id, event_dt, if(event_kind IN ('visibility', 'undelete'), event_dt, NULL),
    NOT text_is_visible, NOT comment_is_visible, NOT user_is_visible,
    event_kind = 'visibility', event_kind = 'visibility', event_kind = 'visibility',
    event_kind = 'undelete'
FROM $events WHERE event_kind NOT IN ('delete', 'tags')
