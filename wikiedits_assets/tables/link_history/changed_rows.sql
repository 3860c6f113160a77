-- Replaces the rows of the outdated pages.
--
-- $stored, $computed: rows addressed by _file and _pos
-- $pages: the outdated pages

SELECT
    'delete' AS change, page_id, _file AS old_file, _pos AS old_pos,
    CAST(NULL AS INT) AS _file, CAST(NULL AS BIGINT) AS _pos, 100 AS _bytes
FROM $stored AS stored SEMI JOIN $pages AS pages USING (page_id)
UNION ALL
SELECT 'insert', page_id, NULL, NULL, _file, _pos, 100
FROM $computed
