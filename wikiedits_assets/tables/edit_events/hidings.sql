-- What is hidden of each revision: by its latest change of visibility, or with its whole page.
--
-- Reads   new_events, recent; stored_events, where a suppressed page's edits may be

WITH known AS (FROM recent UNION ALL FROM new_events),

suppressed AS (
    SELECT wiki_db, page_id FROM known WHERE event_kind = 'delete' AND NOT user_is_visible
),

changes AS (
    SELECT wiki_db, revision_id, event_dt, text_is_visible, comment_is_visible, user_is_visible
    FROM known WHERE event_kind = 'visibility'
    UNION ALL
    SELECT wiki_db, revision_id, 'infinity'::TIMESTAMP, false, false, false
    FROM (FROM stored_events UNION ALL FROM new_events) SEMI JOIN suppressed USING (wiki_db, page_id)
)

SELECT
    wiki_db,
    revision_id,
    NOT text_is_visible AS hides_text,
    NOT comment_is_visible AS hides_comment,
    NOT user_is_visible AS hides_user
FROM changes
QUALIFY row_number() OVER (PARTITION BY wiki_db, revision_id ORDER BY event_dt DESC) = 1
