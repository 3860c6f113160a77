-- The accounts and log items that an earlier snapshot of Wikimedia's history shows, and a later
-- one does not. That history flags only revisions, and leaves the rest out or blank.
--
-- $earlier, $later
-- $is_whole: whether the later one would have every event
-- $delay: the seconds by which an item may be logged after its revision
WITH old AS NOT MATERIALIZED (FROM $earlier WHERE event_entity != 'revision'),

new AS NOT MATERIALIZED (FROM $later WHERE event_entity != 'revision'),

hiding AS (
    SELECT revision_id, page_id, event_timestamp AS saved, revision_deleted_parts AS parts
    FROM $later WHERE len(revision_deleted_parts) > 0
),

-- Same-second events of one kind about one page are judged together.
blanked AS (
    SELECT
        any_value(old.event_log_id) AS log_id, old.page_id, old.user_id, old.event_timestamp,
        list_filter(['action', 'comment', 'user'], lambda part, n: [
            count(coalesce(old.page_title_historical, old.user_text_historical, old.user_text)) > 0
                AND count(coalesce(new.page_title_historical, new.user_text_historical, new.user_text)) = 0,
            count(old.event_comment) > 0 AND count(new.event_comment) = 0,
            count(coalesce(old.event_user_text, old.event_user_text_historical)) > 0
                AND count(coalesce(new.event_user_text, new.event_user_text_historical)) = 0
        ][n]) AS parts
    FROM old JOIN new
        ON old.event_timestamp = new.event_timestamp AND old.event_type = new.event_type
        AND coalesce(old.page_id, -old.user_id) = coalesce(new.page_id, -new.user_id)
    GROUP BY old.page_id, old.user_id, old.event_timestamp, old.event_type
),

-- Absence alone is no evidence, but hiding a move means hiding its revision's summary too.
lost_moves AS (
    SELECT event_log_id, page_id, user_id, event_timestamp, ['action', 'comment', 'user']
    FROM (FROM old WHERE event_type = 'move') AS moves
    ANTI JOIN new USING (page_id, event_timestamp)
    SEMI JOIN (
        SELECT page_id, min(event_timestamp) AS event_timestamp
        FROM hiding JOIN old USING (page_id)
        WHERE list_contains(parts, 'comment') AND event_type = 'move'
            AND event_timestamp BETWEEN saved AND saved + to_seconds($delay)
        GROUP BY page_id, saved
    ) USING (page_id, event_timestamp)
),

named AS NOT MATERIALIZED (
    SELECT user_id FROM new WHERE coalesce(user_text, user_text_historical) IS NOT NULL
    UNION ALL
    SELECT event_user_id FROM $later
    WHERE coalesce(event_user_text, event_user_text_historical) IS NOT NULL
),

span AS (SELECT min(event_timestamp) AS first, max(event_timestamp) AS last FROM $later),

-- No wiki deletes an account, so one that is named nowhere is hidden, unless the files are cut.
lost_users AS (
    SELECT DISTINCT user_id
    FROM (FROM old WHERE user_id > 0 AND coalesce(user_text, user_text_historical) IS NOT NULL), span
    WHERE user_id NOT IN (SELECT user_id FROM named WHERE user_id IS NOT NULL)
        AND coalesce(event_timestamp BETWEEN first AND last, true) AND $is_whole AND (
        EXISTS (FROM new WHERE event_entity = 'user')
        OR user_id IN (
            SELECT event_user_id FROM $earlier JOIN hiding USING (revision_id)
            WHERE list_contains(parts, 'user')
        )
    )
)

SELECT 'log' AS entity, unnest(parts) AS part, log_id, page_id, user_id, event_timestamp AS event_dt
FROM (FROM blanked UNION ALL FROM lost_moves)
UNION ALL BY NAME
SELECT 'user' AS entity, 'user' AS part, user_id FROM lost_users
