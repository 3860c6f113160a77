-- Each page's totals, the most edited page first, so that a top list reads one row group.
--
-- $history: one wiki's rows
-- $wiki, $snapshot

-- Titles are keys and not aggregates, as DuckDB cannot spill an aggregate's text to disk.
WITH by_title AS MATERIALIZED (
    SELECT
        page_id,
        coalesce(page_namespace, page_namespace_historical) AS namespace_id,
        coalesce(page_title, page_title_historical) AS page_title,
        bool_or(page_is_redirect) AS is_redirect,
        bool_and(revision_is_deleted_by_page_deletion) AS is_deleted,
        count(*) AS edits,
        count(CASE WHEN page_namespace_is_content_historical THEN 1 END) AS content_edits,
        count(CASE WHEN revision_is_identity_reverted THEN 1 END) AS reverted_edits,
        count(revision_is_identity_reverted) AS judged_edits,
        sum(revision_text_bytes_diff)::BIGINT AS net_bytes,
        min(event_timestamp) AS first_edit_dt,
        max(event_timestamp) AS last_edit_dt
    FROM $history
    WHERE event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL
    GROUP BY 1, 2, 3
),

-- A page whose title now is unknown may have had several. The last one names it.
retitled AS (
    SELECT page_id FROM by_title WHERE page_id IS NOT NULL GROUP BY page_id HAVING count(*) > 1
),

by_page AS (
    SELECT * FROM by_title ANTI JOIN retitled USING (page_id)
    UNION ALL
    SELECT
        page_id,
        arg_max(namespace_id, last_edit_dt),
        arg_max(page_title, last_edit_dt),
        bool_or(is_redirect),
        bool_and(is_deleted),
        sum(edits)::BIGINT,
        sum(content_edits)::BIGINT,
        sum(reverted_edits)::BIGINT,
        sum(judged_edits)::BIGINT,
        sum(net_bytes)::BIGINT,
        min(first_edit_dt),
        max(last_edit_dt)
    FROM by_title SEMI JOIN retitled USING (page_id)
    GROUP BY page_id
)

SELECT $wiki AS wiki_db, *, $snapshot AS snapshot FROM by_page ORDER BY edits DESC, page_id
