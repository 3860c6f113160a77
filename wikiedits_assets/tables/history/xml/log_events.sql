-- Page and user events: one for each log item that history has a place for, and a creation for
-- each page and account of which the log has none.
--
-- Reads   $log, $revisions, $pages, $users, $user_states
--         $traced: whose each item is, at titles where a page was moved, deleted or merged
-- $has_log_events
-- $until: later items belong to a later snapshot

WITH items AS (
    FROM $log AS log WHERE event_entity IS NOT NULL AND log_dt < $until AND $has_log_events
),

first_revisions AS (
    SELECT page_id, revision_dt, user_id, user_text, user_is_visible, revision_comment_is_visible
    FROM $revisions AS revisions
    WHERE $has_log_events
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY revision_dt NULLS LAST, revision_id) = 1
),

page_items AS (
    SELECT
        items.*,
        coalesce(traced.page_id, pages.page_id, subject_id) AS page_id,
        coalesce(last_namespace, namespace) AS last_namespace,
        coalesce(last_title, name) AS last_title,
        was_deleted
    FROM items
    LEFT JOIN $traced AS traced ON items.log_id = traced.log_id
    LEFT JOIN $pages AS pages ON traced.log_id IS NULL AND NOT is_deleted
        AND namespace = page_namespace_id AND name = page_title AND first_edit <= log_dt
    WHERE event_entity = 'page'
),

-- The item of a page's creation repeats its first revision's editor and summary.
hidden AS (
    SELECT log_id, NOT user_is_visible AS hides_user, NOT revision_comment_is_visible AS hides_comment
    FROM page_items
    JOIN $revisions AS revisions ON page_items.page_id = revisions.page_id AND log_dt = revision_dt
    WHERE event_type = 'create' AND NOT (user_is_visible AND revision_comment_is_visible)
    QUALIFY row_number() OVER (PARTITION BY log_id ORDER BY revisions.revision_id) = 1
)

SELECT
    log_id, event_entity, event_type, log_dt AS event_timestamp,
    if(hides_user, NULL, actor_id) AS actor_id,
    if(hides_user, NULL, actor_text) AS actor_text,
    if(hides_comment, NULL, comment) AS comment,
    page_id,
    coalesce(new_namespace, namespace) AS namespace_then,
    coalesce(new_name, name) AS title_then,
    last_namespace, last_title, was_deleted,
    NULL::BIGINT AS subject_id,
    NULL::VARCHAR AS subject_text,
    NULL::VARCHAR AS subject_created_by
FROM page_items LEFT JOIN hidden USING (log_id)

UNION ALL
SELECT
    NULL, 'page', 'create', revision_dt, user_id, user_text, NULL,
    page_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
FROM first_revisions
ANTI JOIN (SELECT page_id FROM page_items WHERE event_type = 'create') AS logged USING (page_id)

UNION ALL
SELECT
    items.log_id, event_entity, event_type, log_dt, actor_id, actor_text, comment,
    NULL, NULL, NULL, NULL, NULL, NULL,
    subject_id, coalesce(users.user_text, states.user_text, name), items.created_by
FROM items
LEFT JOIN $users AS users ON subject_id = user_id
LEFT JOIN $user_states AS states ON items.log_id = states.log_id
WHERE event_entity = 'user'

UNION ALL
SELECT
    NULL, 'user', 'create', registration_dt, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, user_id, user_text, NULL
FROM $users AS users
WHERE $has_log_events AND creation_dt IS NULL AND registration_dt < $until
