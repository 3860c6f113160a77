-- The events that show a page's title from before a move that is now hidden.
--
-- $rows: addressed; $hidden_items
WITH moves AS (SELECT name_hash, event_dt AS moved_dt FROM $hidden_items WHERE name_hash IS NOT NULL)

SELECT _file, _pos, 'title_now' AS part FROM $rows
SEMI JOIN moves ON md5(page_namespace_id || ':' || {name}) = name_hash AND event_dt <= moved_dt
UNION ALL
-- The move, and the redirect that it left.
SELECT _file, _pos, unnest(['title_then', 'comment']) FROM $rows
SEMI JOIN moves ON abs(date_diff('second', event_dt, moved_dt)) <= {delay}
    AND (event_kind = 'move' OR md5(page_namespace_id || ':' || {name}) = name_hash)
