-- Replaces the rows of the outdated pages. No passage passes through.
--
-- $stored, $computed: rows addressed by _file and _pos
-- $credits: words_new and words_surviving, which are known only once a page is read to its end
-- $pages: the outdated pages

WITH old AS (
    SELECT
        page_id, revision_id, _file, _pos,
        row_number() OVER (PARTITION BY revision_id ORDER BY _file, _pos) AS occurrence
    FROM $stored AS stored SEMI JOIN $pages AS pages USING (page_id)
),

new AS (
    SELECT
        computed.page_id, computed.revision_dt, computed.revision_id, _file, _pos,
        credits.words_new, credits.words_surviving,
        8 * coalesce(words_added + words_removed, 0) AS _bytes
    FROM $computed AS computed
    LEFT JOIN $credits AS credits ON computed.revision_id = credits.revision_id
)

SELECT
    CASE
        WHEN old._file IS NULL THEN 'insert'
        WHEN new._file IS NULL THEN 'delete'
        ELSE 'update'
    END AS change,
    coalesce(new.page_id, old.page_id) AS page_id,
    coalesce(new.revision_id, old.revision_id) AS revision_id,
    new.revision_dt,
    old._file AS old_file,
    old._pos AS old_pos,
    new._file,
    new._pos,
    new._bytes,
    new.words_new,
    new.words_surviving
FROM new
FULL JOIN old ON new.revision_id = old.revision_id AND old.occurrence = 1
