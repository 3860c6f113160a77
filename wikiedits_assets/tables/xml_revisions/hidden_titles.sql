-- The rows that have a page's title from before a move that is now hidden.
--
-- $rows: addressed; $hidden_items
WITH pages AS (
    SELECT _file, page_id
    FROM $rows JOIN (SELECT name_hash, event_dt FROM $hidden_items)
        ON md5(page_namespace_id || ':' || {name}) = name_hash
    GROUP BY _file, page_id, event_dt
    -- The redirect that the move left was saved a moment before it was logged.
    HAVING max(revision_dt) < event_dt - to_seconds(if(bool_or(page_is_redirect), {delay}, 0))
)

SELECT _file, _pos, 'title_now' AS part FROM $rows SEMI JOIN pages USING (_file, page_id)
