-- What the classifier needs to know of a dump's rows, and then whether it has text and when it ends.
--
-- $dump: staged rows
-- $first, $last: the times that an edit can have
WITH revisions AS (
    SELECT
        revision_id,
        max(page_id) AS page_id,
        max(revision_parent_id) AS parent_id,
        bool_or(revision_has_text AND revision_size IS DISTINCT FROM 0) AS has_text,
        max(revision_dt) FILTER (revision_dt BETWEEN $first AND $last) AS edited
    FROM $dump
    GROUP BY revision_id
),
pages AS (
    SELECT
        count(*) AS revisions,
        max(revision_id) AS highest_id,
        bool_or(parent_id > 0) AS has_parents,
        min_by(coalesce(parent_id, 0), revision_id) AS first_parent_id,
        bool_or(has_text) AS has_text,
        max(edited) AS edited
    FROM revisions
    GROUP BY page_id
)
SELECT
    coalesce(sum(pages.revisions), 0)::BIGINT,
    count(*),
    max(highest_id),
    count(*) FILTER (has_parents),
    count(*) FILTER (first_parent_id > 0 AND parent.revision_id IS NULL),
    bool_or(pages.has_text),
    max(pages.edited)
FROM pages
LEFT JOIN revisions AS parent ON first_parent_id = parent.revision_id
