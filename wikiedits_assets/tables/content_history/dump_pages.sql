-- The pages of a dump, each as the dump last names it, less those deleted since it was made.
--
-- $dump, $stored, $later_events
-- $deleted_pages: those that the API showed to be deleted
-- $wiki, $live_wins_after

WITH named AS (
    SELECT page_id, page_namespace_id, page_title, page_redirect_target
    FROM $dump
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY _file DESC, _pos DESC) = 1
),

deletions AS (
    SELECT page_id, page_title FROM $later_events
    WHERE wiki_db = $wiki AND event_kind = 'delete' AND event_dt >= $live_wins_after
),

-- A polled deletion may have only the title.
deleted AS (
    SELECT page_id FROM $deleted_pages
    UNION ALL
    SELECT page_id FROM deletions
    UNION ALL
    SELECT named.page_id FROM named JOIN deletions USING (page_title) WHERE deletions.page_id IS NULL
),

still_deleted AS (
    SELECT page_id FROM deleted ANTI JOIN $stored USING (page_id)
)

SELECT * FROM named ANTI JOIN still_deleted USING (page_id)
