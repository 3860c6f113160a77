-- Each page with a hash of all that its links depend on, and about the work of reading it.
--
-- $revisions: one wiki's content_history, with each revision's `work`

SELECT
    page_id,
    -- Hashed twice, or a title would cancel out over an even number of revisions.
    CAST(bit_xor(hash(revision)) >> 1 AS BIGINT) AS fingerprint,
    CAST(sum(work) AS BIGINT) AS work
FROM (
    SELECT
        page_id,
        work,
        -- DuckDB's hash often collides on texts that differ only in eighth bytes, so shift it too.
        hash(
            page_namespace_id, page_title, '....' || page_title, revision_id, revision_parent_id,
            revision_dt, revision_content_is_visible, row_content_update_dt
        ) AS revision
    FROM $revisions
) AS revisions
GROUP BY page_id
