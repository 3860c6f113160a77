-- Wikistats' monthly metrics. Editors and pages are counted anew for each pair of types, 'all'
-- included, because distinct counts and activity levels do not add up.
--
-- $history: one wiki's rows
-- $wiki, $snapshot
-- $has_log_events: whether history has page and user events
-- $is_whole: false for a part of a wiki, where a page's oldest revision may not be its first
-- $since, $until: the months to count, so that a long history can be taken in slices

WITH events AS NOT MATERIALIZED (
    SELECT
        *,
        CASE
            WHEN event_user_is_anonymous OR event_user_is_temporary
                OR list_contains(revision_deleted_parts, 'user') THEN 'anonymous'
            WHEN NOT $has_log_events THEN 'unknown'
            WHEN list_contains(
                coalesce(event_user_is_bot_by, event_user_is_bot_by_historical), 'group'
            ) THEN 'group-bot'
            WHEN list_contains(
                coalesce(event_user_is_bot_by, event_user_is_bot_by_historical), 'name'
            ) THEN 'name-bot'
            ELSE 'user'
        END AS editor_type,
        CASE
            WHEN coalesce(page_namespace_is_content, page_namespace_is_content_historical)
                THEN 'content'
            ELSE 'non-content'
        END AS page_type
    FROM $history
    WHERE event_type = 'create'
),

base_rows AS NOT MATERIALIZED (
    SELECT
        date_trunc('month', event_timestamp) AS month,
        editor_type,
        page_type,
        coalesce(event_user_text, event_user_text_historical) AS editor,
        coalesce(page_namespace, page_namespace_historical) AS namespace,
        coalesce(page_title, page_title_historical) AS title,
        page_is_redirect,
        revision_text_bytes_diff AS bytes_diff
    FROM events
    WHERE event_entity = 'revision' AND NOT revision_is_deleted_by_page_deletion
        AND event_timestamp >= $since AND event_timestamp < $until
),

-- From here on, a null type stands for all of them.
by_editor AS (
    SELECT
        month, editor_type, page_type,
        count(*) AS n,
        sum(CASE WHEN editor_type = 'user' THEN 1 ELSE 0 END) AS n_as_user,
        sum(bytes_diff) AS net_bytes,
        sum(abs(bytes_diff)) AS absolute_bytes
    FROM base_rows
    GROUP BY month, editor, CUBE (editor_type, page_type)
),

by_page AS (
    SELECT month, editor_type, page_type, count(*) AS n
    FROM base_rows
    WHERE NOT page_is_redirect
    GROUP BY month, namespace, title, CUBE (editor_type, page_type)
),

creations AS (
    SELECT coalesce(page_first_edit_timestamp, event_timestamp) AS created, editor_type, page_type
    FROM events
    WHERE event_entity = CASE WHEN NOT $has_log_events THEN 'revision' ELSE 'page' END
        AND ($has_log_events OR (page_revision_count = 1 AND ($is_whole OR revision_parent_id = 0)))
        AND NOT page_is_deleted AND page_is_redirect IS NOT TRUE
),

metrics AS (
    SELECT
        month, editor_type, page_type,
        sum(n) AS edits,
        sum(net_bytes) AS net_bytes,
        sum(absolute_bytes) AS absolute_bytes,
        count(*) AS editors,
        count_if(n < 5) AS editors_1_to_4,
        count_if(n BETWEEN 5 AND 24) AS editors_5_to_24,
        count_if(n BETWEEN 25 AND 99) AS editors_25_to_99,
        count_if(n >= 100) AS editors_100_or_more,
        count_if(n_as_user >= 5) AS active_editors
    FROM by_editor
    GROUP BY month, editor_type, page_type

    UNION ALL BY NAME
    SELECT
        month, editor_type, page_type,
        count(*) AS edited_pages,
        count_if(n < 5) AS edited_pages_1_to_4,
        count_if(n BETWEEN 5 AND 24) AS edited_pages_5_to_24,
        count_if(n BETWEEN 25 AND 99) AS edited_pages_25_to_99,
        count_if(n >= 100) AS edited_pages_100_or_more
    FROM by_page
    GROUP BY month, editor_type, page_type

    UNION ALL BY NAME
    SELECT date_trunc('month', created) AS month, editor_type, page_type, count(*) AS new_pages
    FROM creations
    WHERE created >= $since AND created < $until
    GROUP BY date_trunc('month', created), CUBE (editor_type, page_type)

    UNION ALL BY NAME
    SELECT date_trunc('month', event_timestamp) AS month, count(*) AS new_users
    FROM events
    WHERE event_entity = 'user' AND user_is_created_by_self
        AND event_timestamp >= $since AND event_timestamp < $until
    GROUP BY date_trunc('month', event_timestamp)
)

SELECT
    $wiki AS wiki_db,
    strftime(m.month, '%Y-%m') AS month,
    nullif(coalesce(m.editor_type, 'all'), 'unknown') AS editor_type,
    coalesce(m.page_type, 'all') AS page_type,
    coalesce(sum(COLUMNS('^(edits|editors.*|edited_pages.*|new_pages)$')), 0) AS '\1',
    -- With no edits, no byte changed. With edits of unknown size, the change is unknown.
    CASE WHEN sum(m.edits) IS NULL THEN 0 ELSE sum(net_bytes) END AS net_bytes,
    CASE WHEN sum(m.edits) IS NULL THEN 0 ELSE sum(absolute_bytes) END AS absolute_bytes,
    CASE WHEN $has_log_events THEN coalesce(sum(active_editors), 0) END AS active_editors,
    CASE
        WHEN $has_log_events AND m.editor_type IS NULL AND m.page_type IS NULL
            THEN coalesce(sum(new_users), 0)
    END AS new_users,
    $snapshot AS snapshot
FROM metrics AS m
GROUP BY m.month, m.editor_type, m.page_type
ORDER BY month, editor_type, page_type
