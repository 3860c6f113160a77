-- Each imported name, with its first edit, which history has only for accounts.
--
-- $history: one wiki's rows
-- $is_whole: in a part of a wiki, a name may have edited before
-- $editor_name, $is_imported: expressions, from mediawiki/editors.py

SELECT imported_name, CASE WHEN $is_whole THEN min(event_timestamp) END AS names_first_edit
FROM (
    SELECT $editor_name AS imported_name, event_timestamp
    FROM $history
    WHERE event_entity = 'revision' AND event_type = 'create' AND $is_imported
) AS edits
WHERE imported_name IS NOT NULL
GROUP BY imported_name
