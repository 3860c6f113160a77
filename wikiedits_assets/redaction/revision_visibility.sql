-- What sources say of each revision, with the dates at which they count as hiding and as showing.
--
-- $history, $staged, $content: rows with their `source`, `hides_at` and `shows_at`
-- $events
SELECT
    revision_id, event_timestamp AS revision_dt, page_id, event_user_id AS user_id,
    source, hides_at, shows_at,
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
    revision_id, revision_dt, page_id, user_id, source, hides_at, shows_at,
    NOT revision_content_is_visible, NOT revision_comment_is_visible, NOT user_is_visible,
    true, true, true, true
FROM (FROM $staged UNION ALL BY NAME FROM $content)

UNION ALL

-- An edit's event shows the revision as it was saved, which is older than any hiding.
SELECT
    revision_id, revision_dt, page_id, NULL,
    NULL, event_dt, if(event_kind IN ('visibility', 'undelete'), event_dt, NULL),
    NOT text_is_visible, NOT comment_is_visible, NOT user_is_visible,
    event_kind = 'visibility', event_kind = 'visibility', event_kind = 'visibility',
    event_kind = 'undelete'
FROM $events WHERE event_kind NOT IN ('delete', 'tags')
