-- The revisions of one wiki whose parts a source has hidden, and as of when.
--
-- Reads   newest_history, content, events
-- $wiki, $history_dt

SELECT
    revision_id,
    $history_dt AS hidden_dt,
    list_contains(revision_deleted_parts, 'text') AS hides_text,
    list_contains(revision_deleted_parts, 'comment') AS hides_comment,
    list_contains(revision_deleted_parts, 'user') AS hides_user
FROM newest_history
WHERE len(revision_deleted_parts) > 0

UNION ALL

SELECT
    revision_id, row_visibility_update_dt,
    NOT revision_content_is_visible, NOT revision_comment_is_visible, NOT user_is_visible
FROM content
WHERE NOT (revision_content_is_visible AND revision_comment_is_visible AND user_is_visible)

UNION ALL

SELECT revision_id, event_dt, NOT text_is_visible, NOT comment_is_visible, NOT user_is_visible
FROM events
WHERE wiki_db = $wiki AND event_kind = 'visibility'
QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY event_dt DESC) = 1
