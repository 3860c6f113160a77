-- The rows that show a hidden log item or a hidden account, or a suppressed page with no id.
--
-- $rows: one snapshot, addressed; $hidden_items, $hidden_users, $hidden_pages
WITH events AS NOT MATERIALIZED (FROM $rows WHERE event_entity != 'revision'),

-- An account's creation may be dated before its log item.
timed AS NOT MATERIALIZED (
    SELECT *, event_timestamp AS logged FROM events
    UNION ALL
    SELECT *, user_creation_timestamp FROM events
    WHERE event_entity = 'user' AND event_type = 'create' AND user_creation_timestamp > event_timestamp
),

items AS (
    SELECT timed.*, part
    FROM timed JOIN $hidden_items AS item ON logged = event_dt
        AND coalesce(event_log_id = log_id, timed.page_id = item.page_id, timed.user_id = item.user_id)
),

-- A hidden move or deletion hides its title wherever the page bore it.
titles AS (
    SELECT page_id, page_title_historical AS title FROM items
    WHERE part = 'action' AND event_type IN ('move', 'delete')
),

of_hidden_users AS (
    FROM events SEMI JOIN $hidden_users AS hidden
        ON events.user_id = hidden.user_id AND coalesce(event_timestamp <= as_of, true)
),

-- A block's expiry has no log item of its own, and would name the user of a hidden block.
expiries AS (
    SELECT _file, _pos
    FROM (
        FROM events
        WHERE event_type = 'alterblocks' AND event_log_id IS NULL AND event_user_text IS NULL
    ) AS expiry
    SEMI JOIN (
        SELECT user_text, event_type, event_timestamp FROM items WHERE part = 'action'
        UNION ALL SELECT user_text, event_type, event_timestamp FROM of_hidden_users
    ) AS block ON expiry.user_text = block.user_text AND block.event_type = 'alterblocks'
        AND expiry.event_timestamp > block.event_timestamp
)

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
SELECT _file, _pos, unnest(['subject', 'comment']) FROM of_hidden_users
UNION ALL
SELECT _file, _pos, 'subject' FROM expiries
UNION ALL
SELECT _file, _pos, unnest(['page', 'comment', 'user']) FROM (FROM events WHERE page_id IS NULL)
SEMI JOIN $hidden_pages ON md5(page_namespace || ':' || page_title) = name_hash
    AND event_timestamp <= as_of
