-- Each page's newest revision at the time `moment`, which is the parameter of wmf_content.pages_at.
-- Only narrow columns are grouped, and text streams past the chosen ids.

SELECT *
FROM $content_history
SEMI JOIN (
    SELECT wiki_id, arg_max(revision_id, (revision_dt, revision_id)) AS revision_id
    FROM $content_history
    WHERE revision_dt <= moment::TIMESTAMPTZ::TIMESTAMP
    GROUP BY wiki_id, page_id
) USING (wiki_id, revision_id)
