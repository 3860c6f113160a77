-- Each part of a revision or a log item, and each page, that these sources hide.
--
-- $revisions: revision_visibility.sql
-- $history, $log: rows with their `hides_at`
-- $events; $stored_log: the log as the lake had it
-- $name: an expression for a title without its prefix
WITH suppressed_in_history AS (
    SELECT
        page_id,
        min(revision_id) AS revision_id,
        min_by(event_timestamp, revision_id) AS event_dt,
        md5(any_value(page_namespace || ':' || page_title)) AS name_hash,
        hides_at AS as_of
    FROM $history
    WHERE event_entity = 'revision'
        AND page_id IN (SELECT page_id FROM $history WHERE revision_deleted_parts_are_suppressed)
    GROUP BY page_id, hides_at
    HAVING bool_and(coalesce(
        revision_is_deleted_by_page_deletion AND revision_deleted_parts_are_suppressed
            AND len(revision_deleted_parts) >= 3,
        false
    ))
)

SELECT
    'revision' AS entity, revision_id, revision_dt AS event_dt, hides_at AS as_of,
    unnest(list_filter(
        ['text', 'comment', 'user'], lambda part, n: [hides_text, hides_comment, hides_user][n]
    )) AS part
FROM $revisions WHERE (hides_text OR hides_comment OR hides_user) AND revision_id IS NOT NULL

UNION ALL BY NAME

SELECT
    'log' AS entity, log_id, log_dt AS event_dt, hides_at AS as_of,
    unnest(list_filter(
        ['action', 'comment', 'user'],
        lambda part, n: [action_is_hidden, comment IS NULL, actor_text IS NULL][n]
    )) AS part
FROM $log WHERE action_is_hidden OR (event_type IS NOT NULL AND (comment IS NULL OR actor_text IS NULL))

UNION ALL BY NAME

-- A hidden move hides the title that the page had, which only the lake may still know.
SELECT
    'log' AS entity, 'action' AS part, log_id, log_dt AS event_dt, hides_at AS as_of,
    md5(stored.namespace || ':' || stored.name) AS name_hash
FROM (FROM $log WHERE action_is_hidden) JOIN $stored_log AS stored USING (log_id, log_dt)
WHERE stored.event_type = 'move'

UNION ALL BY NAME

SELECT 'page' AS entity, 'page' AS part, * FROM suppressed_in_history WHERE page_id > 0

UNION ALL BY NAME

-- Only a suppression hides all of a page's last revision as it deletes the page.
SELECT
    'page' AS entity, 'page' AS part, page_id, revision_id, revision_dt AS event_dt,
    md5(page_title) AS title_hash, md5(page_namespace_id || ':' || $name) AS name_hash,
    event_dt AS as_of
FROM $events
WHERE event_kind = 'delete' AND page_id IS NOT NULL
    AND NOT (text_is_visible OR comment_is_visible OR user_is_visible)
