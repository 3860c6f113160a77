-- Each page's newest revision at $moment. Only narrow columns are grouped, and text streams past
-- the chosen ids. The stored redirect is today's, so an older one is told from its own text.
--
-- $redirect: the pattern of a redirect's start; $target: the function that reads one

SELECT * EXCLUDE (is_current, opening) REPLACE (
    CASE
        WHEN is_current THEN page_redirect_target
        WHEN opening != '' THEN $target(opening, wiki_id)
    END AS page_redirect_target
)
FROM (
    SELECT *, regexp_extract(revision_content_slots['main'].content_body, $redirect) AS opening
    FROM $content_history
    JOIN (
        SELECT
            wiki_id,
            arg_max(revision_id, (revision_dt, revision_id))
                FILTER (revision_dt <= $moment) AS revision_id,
            bool_and(revision_dt <= $moment) AS is_current
        FROM $content_history
        GROUP BY wiki_id, page_id
    ) USING (wiki_id, revision_id)
)
