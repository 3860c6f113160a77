-- The page ids that mean another page in a dump than in the lake: the dump has the page from its
-- creation and under another title, and the two share no revision.
--
-- $rows, $held
-- $contradicts: whether the dump gives any stored id to another revision
-- $is_same: an expression, from mediawiki/identity.py
WITH created AS (
    SELECT page_id, page_title FROM $rows
    WHERE coalesce(revision_parent_id, 0) = 0
        -- An export that names no parents may lack any page's start.
        AND ($contradicts OR EXISTS (FROM $rows WHERE revision_parent_id > 0))
),

retitled AS (
    SELECT DISTINCT page_id FROM created SEMI JOIN $held USING (page_id)
    ANTI JOIN $held USING (page_id, page_title)
)

FROM retitled ANTI JOIN (
    SELECT page_id FROM (FROM $rows SEMI JOIN retitled USING (page_id)) AS new
    JOIN $held AS old USING (page_id, revision_id) WHERE $is_same
) USING (page_id)
ORDER BY page_id
