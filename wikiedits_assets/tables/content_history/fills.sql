-- For each emptied text, the address of a row that holds the same one. No text passes through.
--
-- $emptied: the dump's revisions that lack their text
-- $known: history's revisions
-- $pages: those that text may be taken from
-- $stored, $dump, $blanks: rows addressed by _file and _pos
-- $first_dump_file, $first_blank_file, $blank_sha1

WITH hidden AS (
    SELECT revision_id FROM $known WHERE hides_text
    UNION SELECT revision_id FROM $stored WHERE NOT revision_content_is_visible
    UNION SELECT revision_id FROM $dump WHERE NOT revision_content_is_visible
),

wanted AS (
    SELECT
        emptied.revision_id, revision_parent_id, page_namespace_id, model,
        -- The hash comes first: Wikisource gives a size of 0 to scans that do have a text.
        coalesce(revision_sha1, known.sha1, if(known.size = 0, $blank_sha1, NULL)) AS sha1
    FROM (FROM $emptied ANTI JOIN hidden USING (revision_id)) AS emptied
    LEFT JOIN $known AS known ON known.revision_id = emptied.revision_id
        AND known.revision_dt = emptied.revision_dt
),

texts AS (
    SELECT * FROM (
        SELECT
            revision_id, page_id, page_namespace_id, revision_content_model AS model,
            revision_sha1 AS sha1, revision_size AS size, _file + $first_dump_file AS _file, _pos
        FROM $dump WHERE revision_has_text
        UNION ALL
        -- A stored row's model lies with its text. If the dump lacks it, the namespace stands in.
        SELECT
            revision_id, page_id, page_namespace_id, model,
            revision_sha1 AS sha1, revision_size AS size, _file, _pos
        FROM $stored
        LEFT JOIN (SELECT revision_id, revision_dt, revision_content_model AS model FROM $dump)
            AS models USING (revision_id, revision_dt)
        WHERE row_content_update_dt IS NOT NULL
    ) AS candidates
    SEMI JOIN wanted USING (sha1)
    SEMI JOIN $pages USING (page_id)
    ANTI JOIN hidden USING (revision_id)
    WHERE sha1 != $blank_sha1
),

-- Thousands of pages can share a text, so one of each kind stands for the others.
one_of_each AS (
    SELECT * FROM texts
    QUALIFY row_number() OVER (
        PARTITION BY sha1, model, if(model IS NULL, page_namespace_id, 0) ORDER BY _file, _pos
    ) = 1
),

offers AS (
    -- After a move the parent's slots are the revision's own, down to their origin.
    SELECT wanted.revision_id, wanted.sha1, size, _file, _pos, 0 AS preference
    FROM wanted JOIN texts
        ON texts.revision_id = wanted.revision_parent_id AND texts.sha1 = wanted.sha1
    WHERE coalesce(texts.model = wanted.model, true)
    UNION ALL
    SELECT wanted.revision_id, wanted.sha1, size, _file, _pos, 1 AS preference
    FROM wanted JOIN one_of_each AS texts ON texts.sha1 = wanted.sha1
    WHERE coalesce(texts.model = wanted.model, texts.page_namespace_id = wanted.page_namespace_id)
    UNION ALL
    SELECT wanted.revision_id, sha1, 0 AS size, _file + $first_blank_file, _pos, 0 AS preference
    FROM wanted JOIN $blanks AS blanks ON blanks.revision_content_model IS NOT DISTINCT FROM model
    WHERE sha1 = $blank_sha1
)

SELECT
    revision_id, sha1, size, _file AS slots_file, _pos AS slots_pos, NULL::TIMESTAMP AS slots_dt
FROM offers
QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY preference, _file DESC, _pos) = 1
