-- Page and user events, as Wikimedia has them: one for each log item that history has a place for,
-- a creation for each page and account, and the end of each block that ran out.
--
-- Reads   $log, $revisions, $pages, $users, $user_states, $first_edits
--         $traced: whose each item is, at titles where a page was moved, deleted or merged
-- $has_log_events
-- $until: later items belong to a later snapshot

WITH items AS (
    FROM $log AS log WHERE event_entity IS NOT NULL AND log_dt < $until AND $has_log_events
),

first_revisions AS (
    SELECT page_id, revision_dt, user_id, user_text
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
),

logged_pages AS (
    SELECT
        log_id, event_type, log_dt,
        if(hides_user, NULL, actor_id) AS actor_id,
        if(hides_user, NULL, actor_text) AS actor_text,
        if(hides_comment, NULL, comment) AS comment,
        page_id,
        if(event_type = 'move', new_namespace, namespace) AS namespace_then,
        if(event_type = 'move', new_name, name) AS title_then,
        last_namespace, last_title, was_deleted
    FROM page_items LEFT JOIN hidden USING (log_id)
),

logged_users AS (
    SELECT items.*, coalesce(users.user_text, states.user_text, name) AS subject_text
    FROM items
    LEFT JOIN $users AS users ON subject_id = user_id
    LEFT JOIN $user_states AS states ON items.log_id = states.log_id
    WHERE event_entity = 'user'
),

-- An account is as old as the first sign of it.
accounts AS (
    SELECT users.*, least(registration_dt, creation_dt, first_edit) AS began
    FROM $users AS users LEFT JOIN $first_edits AS first_edits USING (user_id)
    WHERE $has_log_events
)

SELECT
    log_id,
    'page' AS event_entity,
    if(event_type = 'create', 'create-page', event_type) AS event_type,
    log_dt AS event_timestamp,
    actor_id, actor_text, comment,
    page_id, namespace_then, title_then, last_namespace, last_title, was_deleted,
    NULL::BIGINT AS subject_id,
    NULL::VARCHAR AS subject_text,
    NULL::VARCHAR AS subject_created_by
FROM logged_pages

UNION ALL
SELECT
    NULL, 'page', 'create', revision_dt, user_id, user_text, NULL,
    page_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
FROM first_revisions

-- Of a page whose revisions are not here, the log item stands in for the first.
UNION ALL
SELECT
    log_id, 'page', 'create', log_dt, actor_id, actor_text, NULL,
    page_id, namespace_then, title_then, last_namespace, last_title, was_deleted, NULL, NULL, NULL
FROM logged_pages ANTI JOIN $pages AS pages USING (page_id)
WHERE event_type = 'create'

UNION ALL
SELECT
    log_id, 'user', event_type,
    if(event_type = 'create' AND log_dt = creation_dt, began, log_dt),
    actor_id, actor_text, comment,
    NULL, NULL, NULL, NULL, NULL, NULL, subject_id, subject_text, logged_users.created_by
FROM logged_users
LEFT JOIN accounts ON subject_text = user_text AND holds_name

UNION ALL
SELECT
    NULL, 'user', 'create', began, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, user_id, user_text, NULL
FROM accounts
WHERE creation_dt IS NULL AND began < $until

UNION ALL
SELECT
    NULL, 'user', 'alterblocks', since, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, user_text, NULL
FROM $user_states AS states
WHERE $has_log_events AND ends_block AND since < $until
