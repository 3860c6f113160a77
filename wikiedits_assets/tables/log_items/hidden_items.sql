-- The items that are hidden, or that are about a suppressed page or a hidden account. A dump's
-- items have no page ids, so a page's are found by its last title and those that it was moved from.
--
-- $rows: addressed; $hidden_items, $hidden_pages, $hidden_users
WITH RECURSIVE titles AS (
    SELECT page_id, name_hash, as_of AS until FROM $hidden_pages WHERE name_hash IS NOT NULL
    UNION
    SELECT page_id, md5(namespace || ':' || name), log_dt
    FROM titles JOIN (FROM $rows WHERE event_type = 'move')
        ON md5(new_namespace || ':' || new_name) = name_hash
    WHERE log_dt <= until AND coalesce(subject_id = page_id, true)
),

about AS (
    SELECT _file, _pos FROM (FROM $rows WHERE namespace IS NOT NULL)
    SEMI JOIN $hidden_pages ON subject_id = page_id AND log_dt <= as_of
    UNION ALL
    SELECT _file, _pos FROM (FROM $rows WHERE namespace IS NOT NULL AND subject_id IS NULL)
    SEMI JOIN titles ON md5(namespace || ':' || name) = name_hash AND log_dt <= until
    UNION ALL
    SELECT _file, _pos FROM (FROM $rows WHERE event_entity = 'user')
    SEMI JOIN $hidden_users ON subject_id = user_id AND log_dt <= as_of
)

SELECT _file, _pos, unnest(['action', 'comment', 'user']) AS part FROM about
UNION ALL
SELECT _file, _pos, part FROM $rows JOIN $hidden_items USING (log_id) WHERE log_dt = event_dt
