-- The pages whose rows differ on whether or where they redirect, as their newest revision has it.
-- A page stands once for each file that it is in.
--
-- $dump: staged rows, with their addresses
WITH revisions AS (
    SELECT
        page_id, page_is_redirect, page_redirect_target, _file,
        row_number() OVER (
            PARTITION BY page_id
            ORDER BY revision_dt DESC NULLS LAST, revision_id DESC, _file DESC, _pos DESC
        ) AS age
    FROM $dump
    WHERE page_id IN (SELECT page_id FROM $dump WHERE coalesce(page_is_redirect, true))
)
SELECT DISTINCT older._file, newest.page_id, newest.page_is_redirect, newest.page_redirect_target
FROM revisions AS older
JOIN revisions AS newest ON older.page_id = newest.page_id AND newest.age = 1
WHERE older.page_is_redirect IS DISTINCT FROM newest.page_is_redirect
    OR older.page_redirect_target IS DISTINCT FROM newest.page_redirect_target
