-- Wikistats' monthly metrics. Editors and pages are counted anew for each pair of types, 'all'
-- included, because distinct counts and activity levels do not add up.
--
-- $history: one wiki's rows
-- $wiki, $snapshot
-- $has_groups: if not, only names tell bots from users
-- $has_log_events: if not, there are no page or user events
-- $log_until: sign-ups from then on are unknown
-- $is_whole: false for a part of a wiki, where a page's oldest revision may not be its first
-- $first_unfinished_month
-- $since, $until: the months to count, so that a long history can be taken in slices
-- $is_listed_bot: an expression, from listed_editors.py
-- $editor_name, $is_system_account: expressions, from mediawiki/editors.py

WITH types AS (
    SELECT * FROM (VALUES
        (0, 'anonymous', 'non-content'), (1, 'anonymous', 'content'),
        (2, 'group-bot', 'non-content'), (3, 'group-bot', 'content'),
        (4, 'name-bot', 'non-content'), (5, 'name-bot', 'content'),
        (6, 'user', 'non-content'), (7, 'user', 'content')
    ) AS t (pair, editor_type, page_type)
),

events AS NOT MATERIALIZED (
    SELECT
        *,
        CASE
            WHEN event_user_is_anonymous OR event_user_is_temporary THEN 0
            WHEN list_contains(
                coalesce(event_user_is_bot_by, event_user_is_bot_by_historical), 'group'
            ) AND $is_listed_bot IS NOT FALSE THEN 2
            WHEN $is_system_account OR coalesce($is_listed_bot, list_contains(
                coalesce(event_user_is_bot_by, event_user_is_bot_by_historical), 'name'
            )) THEN 4
            ELSE 6
        END + CASE
            WHEN coalesce(page_namespace_is_content, page_namespace_is_content_historical) THEN 1
            ELSE 0
        END AS pair
    FROM $history
    WHERE event_type = 'create'
),

edits AS MATERIALIZED (
    SELECT
        date_trunc('month', event_timestamp) AS month,
        pair,
        $editor_name AS editor,
        coalesce(page_namespace, page_namespace_historical) AS namespace,
        coalesce(page_title, page_title_historical) AS title,
        page_is_redirect,
        revision_text_bytes_diff AS bytes_diff
    FROM events
    WHERE event_entity = 'revision' AND NOT revision_is_deleted_by_page_deletion
        AND event_timestamp >= $since AND event_timestamp < $until
),

-- The only step that groups by name: each editor's and each page's edits, by pair of types.
by_name AS (
    SELECT
        month, metric,
        count(CASE WHEN pair = 0 THEN 1 END) AS n0, count(CASE WHEN pair = 1 THEN 1 END) AS n1,
        count(CASE WHEN pair = 2 THEN 1 END) AS n2, count(CASE WHEN pair = 3 THEN 1 END) AS n3,
        count(CASE WHEN pair = 4 THEN 1 END) AS n4, count(CASE WHEN pair = 5 THEN 1 END) AS n5,
        count(CASE WHEN pair = 6 THEN 1 END) AS n6, count(CASE WHEN pair = 7 THEN 1 END) AS n7
    FROM (
        SELECT month, pair, 'editors' AS metric, 0 AS namespace, editor AS name FROM edits
        UNION ALL
        SELECT month, pair, 'pages', namespace, title FROM edits WHERE NOT page_is_redirect
    )
    GROUP BY month, metric, namespace, name
),

-- Most have the same few counts, so little is left to total four ways.
alike AS (
    SELECT *, count(*) AS names FROM by_name GROUP BY month, metric, n0, n1, n2, n3, n4, n5, n6, n7
),

by_pair AS (
    SELECT
        *,
        CASE pair
            WHEN 0 THEN n0 WHEN 1 THEN n1 WHEN 2 THEN n2 WHEN 3 THEN n3
            WHEN 4 THEN n4 WHEN 5 THEN n5 WHEN 6 THEN n6 WHEN 7 THEN n7
        END AS n
    FROM alike CROSS JOIN types
),

-- From here on, a null type stands for all of them.
levels AS (
    SELECT
        month, metric, editor_type, page_type, names,
        sum(n) AS n,
        sum(if(pair >= 6, n, 0)) AS n_as_user
    FROM by_pair
    WHERE n > 0
    GROUP BY month, metric, n0, n1, n2, n3, n4, n5, n6, n7, names, CUBE (editor_type, page_type)
),

creations AS (
    SELECT coalesce(page_first_edit_timestamp, event_timestamp) AS created, pair
    FROM events
    WHERE event_entity = CASE WHEN $has_log_events THEN 'page' ELSE 'revision' END
        AND ($has_log_events OR (page_revision_count = 1 AND ($is_whole OR revision_parent_id = 0)))
        AND NOT page_is_deleted AND page_is_redirect IS NOT TRUE
),

sums AS (
    SELECT month, pair, 'edits' AS metric, count(*) AS amount,
        sum(bytes_diff) AS net_bytes, sum(abs(bytes_diff)) AS absolute_bytes
    FROM edits
    GROUP BY month, pair
    UNION ALL
    SELECT date_trunc('month', created), pair, 'new_pages', count(*), NULL, NULL
    FROM creations
    WHERE created >= $since AND created < $until
    GROUP BY date_trunc('month', created), pair
),

metrics AS (
    SELECT month, editor_type, page_type, metric, names AS amount, n, n_as_user,
        NULL AS net_bytes, NULL AS absolute_bytes
    FROM levels
    UNION ALL
    SELECT month, editor_type, page_type, metric, sum(amount), NULL, NULL,
        sum(net_bytes), sum(absolute_bytes)
    FROM sums JOIN types USING (pair)
    GROUP BY month, metric, CUBE (editor_type, page_type)
    UNION ALL
    SELECT date_trunc('month', event_timestamp), NULL, NULL, 'new_users', count(*), NULL, NULL,
        NULL, NULL
    FROM $history
    WHERE event_entity = 'user' AND event_type = 'create' AND user_is_created_by_self
        AND event_timestamp >= $since AND event_timestamp < $until
    GROUP BY date_trunc('month', event_timestamp)
),

-- A log that came with no revisions cannot tell that a month had no edits.
known AS (SELECT CASE WHEN $is_whole OR count(*) > 0 THEN 0 END AS zero FROM edits)

SELECT
    $wiki AS wiki_db,
    strftime(m.month, '%Y-%m') AS month,
    coalesce(m.editor_type, 'all') AS editor_type,
    coalesce(m.page_type, 'all') AS page_type,
    sum(if(metric = 'edits', amount, zero)) AS edits,
    -- With no edits, no byte changed. With edits of unknown size, the change is unknown.
    if(bool_or(metric = 'edits'), sum(m.net_bytes), zero) AS net_bytes,
    if(bool_or(metric = 'edits'), sum(m.absolute_bytes), zero) AS absolute_bytes,
    sum(if(metric = 'editors', amount, zero)) AS editors,
    sum(if(metric = 'editors' AND n < 5, amount, zero)) AS editors_1_to_4,
    sum(if(metric = 'editors' AND n BETWEEN 5 AND 24, amount, zero)) AS editors_5_to_24,
    sum(if(metric = 'editors' AND n BETWEEN 25 AND 99, amount, zero)) AS editors_25_to_99,
    sum(if(metric = 'editors' AND n >= 100, amount, zero)) AS editors_100_or_more,
    sum(if(metric = 'editors' AND n_as_user >= 5, amount, zero)) AS active_editors,
    sum(if(metric = 'pages', amount, zero)) AS edited_pages,
    sum(if(metric = 'pages' AND n < 5, amount, zero)) AS edited_pages_1_to_4,
    sum(if(metric = 'pages' AND n BETWEEN 5 AND 24, amount, zero)) AS edited_pages_5_to_24,
    sum(if(metric = 'pages' AND n BETWEEN 25 AND 99, amount, zero)) AS edited_pages_25_to_99,
    sum(if(metric = 'pages' AND n >= 100, amount, zero)) AS edited_pages_100_or_more,
    sum(if(metric = 'new_pages', amount, 0)) AS new_pages,
    CASE
        WHEN $has_log_events AND m.editor_type IS NULL AND m.page_type IS NULL
            AND coalesce(m.month < $log_until::TIMESTAMP, true)
            THEN sum(if(metric = 'new_users', amount, 0))
    END AS new_users,
    $snapshot AS snapshot,
    NOT $has_groups AS bots_by_name_only,
    strftime(m.month, '%Y-%m') >= $first_unfinished_month AS is_unfinished
FROM metrics AS m CROSS JOIN known
GROUP BY m.month, m.editor_type, m.page_type, zero
ORDER BY month, editor_type, page_type
