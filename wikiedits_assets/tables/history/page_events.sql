-- The page events that repeat a hidden revision's editor and comment: the creation of a page whose
-- first revision it is, and any event that saved it.
--
-- $rows: one snapshot, addressed; $hidden_revisions: revision_id, part
-- delay: the seconds by which an item may be logged after its revision
WITH revisions AS (
    SELECT
        page_id,
        event_timestamp AS saved,
        revision_parent_id = 0 OR page_revision_count = 1
            OR event_timestamp = page_first_edit_timestamp AS is_first,
        revision_minor_edit AND revision_text_bytes_diff = 0 AS may_mark_a_move,
        part
    FROM $rows JOIN (SELECT revision_id, part FROM $hidden_revisions) AS hidden USING (revision_id)
),

-- A move's summary links both titles.
other_moves AS (
    SELECT page_id, event_timestamp AS saved
    FROM $rows ANTI JOIN $hidden_revisions USING (revision_id)
    WHERE page_id IN (SELECT page_id FROM revisions WHERE may_mark_a_move)
        AND revision_minor_edit AND revision_text_bytes_diff = 0 AND event_comment LIKE '%[[%]]%[[%'
)

SELECT _file, _pos, part
FROM $rows JOIN revisions USING (page_id)
WHERE event_entity = 'page' AND (
    event_timestamp = saved
    OR (is_first AND starts_with(event_type, 'create'))
    OR (
        may_mark_a_move AND event_type = 'move'
        AND event_timestamp BETWEEN saved AND saved + to_seconds({delay})
        AND NOT EXISTS (
            FROM other_moves AS other
            WHERE other.page_id = revisions.page_id
                AND other.saved > revisions.saved AND other.saved <= event_timestamp
        )
    )
)
