-- The stored revisions that an export lacks, though the wiki's history shows them alive.
--
-- $stored, $dump
-- $known: history's revisions; $live: those that it shows alive in the export's month

WITH lacking AS (
    SELECT page_id, revision_id FROM $stored ANTI JOIN $dump USING (revision_id)
)

SELECT page_id, revision_id FROM lacking SEMI JOIN $live USING (page_id, revision_id)
UNION
-- A history that starts late names only a page's last revisions. The others stay with it.
SELECT page_id, revision_id FROM lacking
SEMI JOIN $live USING (page_id)
ANTI JOIN $dump USING (page_id)
ANTI JOIN $known USING (revision_id)
