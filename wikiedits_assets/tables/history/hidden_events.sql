-- The rows that show a hidden log item or a hidden account, or a suppressed page with no id.
--
-- $rows: one snapshot, addressed; $hidden_items, $hidden_users, $hidden_pages
WITH events AS NOT MATERIALIZED (FROM $rows WHERE event_entity != 'revision'),

items AS (
    SELECT events.*, part
    FROM events JOIN $hidden_items AS item ON event_timestamp = event_dt
        AND coalesce(event_log_id = log_id, events.page_id = item.page_id, events.user_id = item.user_id)
),

-- A hidden move or deletion hides its title wherever the page bore it.
titles AS (
    SELECT page_id, page_title_historical AS title FROM items
    WHERE part = 'action' AND event_type IN ('move', 'delete')
),

users AS (SELECT user_id AS hidden_id, as_of FROM $hidden_users)

SELECT _file, _pos, unnest(if(part = 'action', ['title_then', 'subject'], [part])) AS part FROM items
UNION ALL
SELECT _file, _pos, 'title_now' FROM items WHERE part = 'action' AND page_title = page_title_historical
UNION ALL
SELECT _file, _pos, 'title_then' FROM $rows AS rows
SEMI JOIN titles ON rows.page_id = titles.page_id AND page_title_historical = title
UNION ALL
SELECT _file, _pos, 'title_now' FROM $rows AS rows
SEMI JOIN titles ON rows.page_id = titles.page_id AND page_title = title
UNION ALL
SELECT _file, _pos, unnest(['subject', 'comment']) FROM events
SEMI JOIN users ON user_id = hidden_id AND coalesce(event_timestamp <= as_of, true)
UNION ALL
SELECT _file, _pos, unnest(['page', 'comment', 'user']) FROM (FROM events WHERE page_id IS NULL)
SEMI JOIN $hidden_pages ON md5(page_namespace || ':' || page_title) = name_hash
    AND event_timestamp <= as_of
