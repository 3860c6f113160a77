-- For each revision that was last given with no text, the address of its text in another dump.
--
-- $given, $lenders: addressed rows of the same list of files, which follow $stored_files others
-- $is_same: an expression, from mediawiki/identity.py
WITH last_given AS (
    SELECT revision_id, revision_dt, revision_sha1, revision_has_text, revision_content_is_visible
    FROM $given
    QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY _file DESC, _pos DESC) = 1
)

SELECT
    new.revision_id,
    old.revision_sha1 AS sha1,
    old.revision_size AS size,
    old._file + $stored_files AS slots_file,
    old._pos AS slots_pos,
    old.source_dt AS slots_dt
FROM last_given AS new
JOIN $lenders AS old ON $is_same
WHERE new.revision_content_is_visible AND NOT new.revision_has_text AND old.revision_has_text
    AND (old.revision_size > 0 OR coalesce(old.revision_sha1 = new.revision_sha1, false))
QUALIFY row_number() OVER (PARTITION BY new.revision_id ORDER BY old._file DESC, old._pos) = 1
