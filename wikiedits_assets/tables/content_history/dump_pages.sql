-- The pages of some dumps, each as the last names it, less those deleted since that was made.
--
-- $dump, $stored, $later_events
-- $deleted_pages: those that the API showed to be deleted
-- $wiki

WITH named AS (
    SELECT page_id, page_namespace_id, page_title, page_redirect_target, outdates_until
    FROM $dump
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY _file DESC, _pos DESC) = 1
),

deletions AS (
    SELECT page_id, page_title, event_dt FROM $later_events
    WHERE wiki_db = $wiki AND event_kind = 'delete'
),

-- A polled deletion may have only the title.
deleted AS (
    SELECT page_id FROM $deleted_pages
    UNION ALL
    SELECT page_id FROM named JOIN deletions USING (page_id) WHERE event_dt >= outdates_until
    UNION ALL
    SELECT named.page_id FROM named JOIN deletions USING (page_title)
    WHERE deletions.page_id IS NULL AND event_dt >= outdates_until
),

still_deleted AS (
    SELECT page_id FROM deleted ANTI JOIN $stored USING (page_id)
)

SELECT * FROM named ANTI JOIN still_deleted USING (page_id)
