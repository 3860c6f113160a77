-- A history's revisions, with what it says of each one's text and fate.
--
-- $history: one partition
-- $deleted_since: the pages that later events show to be deleted

SELECT
    history.page_id,
    revision_id,
    event_timestamp AS revision_dt,
    nullif(revision_text_sha1, '') AS sha1,
    revision_text_bytes AS size,
    coalesce(list_contains(revision_deleted_parts, 'text'), false) AS hides_text,
    coalesce(revision_is_deleted_by_page_deletion, false)
        OR coalesce(page_is_deleted, false)
        OR coalesce(history.page_id, 0) <= 0
        OR deleted_since.page_id IS NOT NULL AS is_deleted
FROM $history AS history
LEFT JOIN $deleted_since AS deleted_since ON deleted_since.page_id = history.page_id
WHERE event_entity = 'revision' AND revision_id IS NOT NULL
