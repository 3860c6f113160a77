-- The stored revisions that an export lacks, and that nothing shows to be gone.
--
-- $stored, $dump
-- $known: history's revisions; $live: those that it shows alive in the export's month
-- $deleted_pages: those that it or later events show to be deleted
-- $is_conclusive: whether the history is whole and recent, so that what it lacks is gone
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
UNION
SELECT page_id, revision_id FROM lacking ANTI JOIN $deleted_pages USING (page_id)
WHERE NOT $is_conclusive
