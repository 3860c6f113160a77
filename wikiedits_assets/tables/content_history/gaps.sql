-- The revisions that are absent or have no text.
--
-- $rows: page_id, revision_id, revision_dt and lacks_text
-- $expected: the revisions that should be among them
-- $is_current_only: if so, only each page's newest counts

WITH absent AS (
    SELECT page_id, revision_id, revision_dt FROM $expected ANTI JOIN $rows USING (revision_id)
),

pages AS (
    SELECT page_id FROM absent UNION ALL SELECT page_id FROM $rows WHERE lacks_text
),

revisions AS (
    SELECT page_id, revision_id, revision_dt, true AS is_absent, true AS lacks_text FROM absent
    UNION ALL
    SELECT page_id, revision_id, revision_dt, false AS is_absent, lacks_text
    FROM $rows SEMI JOIN pages USING (page_id)
),

ranked AS (
    SELECT
        *,
        min(is_absent) OVER (PARTITION BY page_id) AS page_is_absent,
        row_number() OVER (
            PARTITION BY page_id ORDER BY revision_dt DESC NULLS LAST, revision_id DESC
        ) = 1 AS is_newest
    FROM revisions
)

SELECT page_id, revision_id, is_absent, page_is_absent, is_newest
FROM ranked
WHERE lacks_text AND (is_newest OR NOT $is_current_only)
