-- What became of pages that are gone, as far as the log and the events tell: a row for each page
-- that was deleted, moved over or merged. Only a deletion has a deleted_dt.
--
-- $revisions: the pages' rows, with their last known titles
-- $log, $events: one wiki's
-- $name: an expression for a title without its prefix
-- $delay: the seconds by which a move may be logged after the redirect that it left
WITH RECURSIVE pages AS (
    SELECT
        page_id,
        max_by(page_namespace_id, revision_dt) AS namespace,
        max_by($name, revision_dt) AS name,
        max(revision_dt) AS since
    FROM $revisions GROUP BY page_id
),

items AS NOT MATERIALIZED (
    SELECT
        log_id, log_dt, event_type, namespace, name, new_namespace, new_name,
        -- Wikis differ on whose id the deletion of a redirect has.
        if(event_type = 'merge' OR log_kind LIKE 'delete/delete_%', NULL, subject_id) AS subject_id
    FROM $log WHERE event_type IN ('create', 'delete', 'restore', 'move', 'merge')
    UNION ALL
    SELECT
        NULL, event_dt, if(event_kind = 'delete', 'delete', 'restore'), page_namespace_id,
        $name, NULL, NULL, page_id
    FROM $events
    WHERE event_kind IN ('delete', 'undelete')
        AND coalesce(text_is_visible OR comment_is_visible OR user_is_visible, true)
),

titles AS (
    FROM pages
    UNION
    SELECT page_id, new_namespace, new_name, log_dt FROM titles JOIN items USING (namespace, name)
    WHERE event_type = 'move' AND log_dt > since AND coalesce(subject_id = page_id, true)
),

-- Once another page is made under its title, an item with no id is about that one.
taken_titles AS (
    SELECT page_id, namespace, name, min(log_dt) AS until FROM titles JOIN items USING (namespace, name)
    WHERE event_type = 'create' AND log_dt > since + to_seconds($delay)
    GROUP BY ALL
),

endings AS (
    SELECT page_id, log_id, log_dt, event_type FROM pages JOIN items ON subject_id = page_id
    WHERE event_type IN ('delete', 'restore') AND log_dt >= since
    UNION ALL
    SELECT page_id, log_id, log_dt, event_type
    FROM titles JOIN items USING (namespace, name) LEFT JOIN taken_titles USING (page_id, namespace, name)
    WHERE event_type IN ('delete', 'restore', 'merge') AND subject_id IS NULL
        AND log_dt BETWEEN since AND coalesce(until, log_dt)
    UNION ALL
    SELECT page_id, log_id, log_dt, event_type
    FROM titles JOIN items ON titles.namespace = new_namespace AND titles.name = new_name
    WHERE event_type = 'move' AND log_dt > since + to_seconds($delay)
        AND subject_id IS DISTINCT FROM page_id
        AND log_dt NOT IN (SELECT since FROM titles AS own WHERE own.page_id = titles.page_id)
),

-- A page that was restored must have gone again since.
last_endings AS (
    FROM endings
    QUALIFY log_dt >= coalesce(
        max(log_dt) FILTER (event_type = 'restore') OVER (PARTITION BY page_id), log_dt
    )
)

SELECT
    page_id,
    min(log_dt) FILTER (event_type = 'delete') AS deleted_dt,
    min_by(log_id, log_dt) FILTER (event_type = 'delete') AS log_id
FROM last_endings WHERE event_type != 'restore'
GROUP BY page_id
