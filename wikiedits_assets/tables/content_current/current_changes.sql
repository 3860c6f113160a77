-- What content_current lacks, has wrong or has left over, found by comparing it with
-- content_history. It keeps no position: on an empty table it is the backfill.
--
-- $content_history, $stored: one wiki's rows, addressed by _file and _pos, with a
--     fingerprint of their narrow columns and, in a deep run, of their text

WITH newest AS (
    SELECT page_id, fingerprint, revision_size, _file, _pos
    FROM $content_history
    QUALIFY row_number() OVER (
        PARTITION BY page_id ORDER BY revision_dt DESC NULLS LAST, revision_id DESC
    ) = 1
),

existing AS (
    SELECT
        page_id, fingerprint, _file, _pos,
        row_number() OVER (PARTITION BY page_id ORDER BY _file, _pos) > 1 AS is_duplicate
    FROM $stored
)

SELECT
    CASE
        WHEN old._file IS NULL THEN 'insert'
        WHEN new._file IS NULL OR old.is_duplicate THEN 'delete'
        ELSE 'update'
    END AS change,
    coalesce(new.page_id, old.page_id) AS page_id,
    old._file AS old_file,
    old._pos AS old_pos,
    new.revision_size AS _bytes,
    new._file,
    new._pos
FROM newest AS new
FULL JOIN existing AS old ON new.page_id = old.page_id
WHERE new.fingerprint IS DISTINCT FROM old.fingerprint OR old.is_duplicate
