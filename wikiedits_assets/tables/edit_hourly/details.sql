-- The view edit_details: each edit, with all of edit_hourly's columns, and its page and editor.
--
-- $edits: edits.sql
-- $labels: labels.sql
-- $projects: a map from each wiki to its project
-- $editor_kind: an expression, from mediawiki/editors.py

-- Sorting arrays is slow, so it comes last, where only a query that reads them pays for it.
SELECT
    * EXCLUDE (hour) REPLACE (
        list_sort(list_distinct(user_groups)) AS user_groups,
        list_sort(list_distinct(revision_tags)) AS revision_tags
    ),
    $editor_kind AS editor_kind,
    page_title AS page_name  -- In the content views, page_title has the namespace's prefix.
FROM (SELECT *, 1 AS edit_count, $projects[wiki_db] AS project, $labels FROM $edits)
