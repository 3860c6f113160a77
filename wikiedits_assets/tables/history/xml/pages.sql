-- One row for each page that has revisions here.
--
-- Reads   $revisions: one row each; _file and _pos give the order in which they were loaded

SELECT
    page_id,
    page_namespace_id,
    CASE
        WHEN page_namespace_id = 0 THEN page_title
        ELSE substring(page_title, strpos(page_title, ':') + 1)
    END AS page_title,
    page_is_redirect,
    first_edit,
    last_edit,
    deleted_dt IS NOT NULL AS is_deleted,
    deletion_log_id
FROM (
    SELECT page_id, page_namespace_id, page_title, page_is_redirect, deleted_dt, deletion_log_id
    FROM $revisions AS revisions
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY _file DESC, _pos DESC) = 1
) AS named
JOIN (
    SELECT page_id, min(revision_dt) AS first_edit, max(revision_dt) AS last_edit
    FROM $revisions AS revisions GROUP BY page_id
) AS dated USING (page_id)
