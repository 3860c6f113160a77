-- Counts the stretches that overlap another of the same link or end before they begin, and
-- those that begin or end at a revision that is not one of the page's, with text.
--
-- $links: all rows of some pages; $revisions: the wiki's content_history

WITH texts AS (
    SELECT page_id, revision_id, revision_dt FROM $revisions WHERE revision_content_is_visible
),

disordered AS (
    SELECT count(*) AS faults
    FROM (
        SELECT
            first_seen_dt, removed_dt, removed_revision_id,
            lead(first_seen_dt) OVER in_time AS next_dt,
            lead(first_seen_revision_id) OVER in_time AS next_revision_id
        FROM $links
        WINDOW in_time AS (
            PARTITION BY page_id, hash(kind, target, '....' || target, is_in_reference)
            ORDER BY first_seen_dt NULLS FIRST, first_seen_revision_id
        )
    ) AS stretches
    WHERE removed_dt < first_seen_dt
        OR next_dt < removed_dt
        OR (next_revision_id IS NOT NULL AND removed_revision_id IS NULL)
),

unfounded AS (
    SELECT count(*) AS faults
    FROM (
        SELECT page_id, first_seen_revision_id AS revision_id, first_seen_dt AS revision_dt
        FROM $links
        UNION ALL
        SELECT page_id, removed_revision_id, removed_dt
        FROM $links WHERE removed_revision_id IS NOT NULL
    ) AS ends
    ANTI JOIN texts ON ends.page_id = texts.page_id AND ends.revision_id = texts.revision_id
        AND ends.revision_dt IS NOT DISTINCT FROM texts.revision_dt
)

SELECT disordered.faults, unfounded.faults FROM disordered CROSS JOIN unfounded
