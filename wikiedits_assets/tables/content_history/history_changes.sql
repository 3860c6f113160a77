-- What dumps, or the API, change in content_history: one row per insert, update or delete. It
-- holds the new row's narrow columns and says where its slots are, so no text passes through.
--
-- $given, $stored: rows addressed by _file and _pos, with a text_hash that is null unless the
--     run is deep. Those of $given have their slots at slots_file and slots_pos, and the last
--     of each id counts. Those of $stored have api_dt and api_move_dt if the API wrote them.
-- $source_pages: the pages that exist, with their titles
-- $cleared_pages: those of which stored revisions go unless they are given
-- $spared: revisions that stay nevertheless; $taken_back: revisions that go, whatever their page
-- outdates_until, in three of these: what the API said after that time is newer, and stays
-- $is_same: an expression, from mediawiki/identity.py
-- $wiki, $as_of
WITH existing AS (
    SELECT
        * EXCLUDE (revision_content_slots),
        row_number() OVER (PARTITION BY revision_id ORDER BY _file, _pos) > 1 AS is_duplicate
    FROM $stored
),

last_given AS (
    SELECT * EXCLUDE (revision_content_slots)
    FROM $given
    SEMI JOIN $source_pages USING (page_id)
    QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY _file DESC, _pos DESC) = 1
),

incoming AS (
    FROM last_given
    ANTI JOIN (SELECT revision_id, api_dt FROM $stored WHERE api_dt IS NOT NULL) AS fetched
        ON fetched.revision_id = last_given.revision_id AND api_dt > outdates_until
),

pages AS (
    SELECT page_id, page_namespace_id, page_title, page_redirect_target
    FROM (
        SELECT page_id, page_namespace_id, page_title, page_redirect_target, 0 AS age
        FROM (FROM $stored WHERE api_move_dt IS NOT NULL) AS fetched
        JOIN (SELECT page_id, outdates_until FROM $source_pages) AS named USING (page_id)
        WHERE api_move_dt > outdates_until
        UNION ALL
        SELECT page_id, page_namespace_id, page_title, page_redirect_target, 1 AS age
        FROM $source_pages
    ) AS candidates
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY age) = 1
),

wanted AS (
    SELECT
        old._file AS old_file,
        old._pos AS old_pos,
        new._file IS NOT NULL AS is_in_dump,
        old.row_content_update_dt IS NOT NULL AS had_text,
        coalesce($is_same, true) AS is_same,
        -- A revision's text never changes, so neither a stub nor an empty body erases it.
        NOT is_in_dump OR (had_text AND is_same AND new.revision_content_is_visible AND (
            NOT new.revision_has_text OR coalesce(new.revision_size = 0 AND old.revision_size > 0, false)
        )) AS keeps_slots,
        CASE WHEN keeps_slots THEN old._file ELSE new.slots_file END AS _file,
        CASE WHEN keeps_slots THEN old._pos ELSE new.slots_pos END AS _pos,
        coalesce(old.is_duplicate, false) OR (NOT is_in_dump AND (
            taken_back.revision_id IS NOT NULL OR (
                cleared_pages.page_id IS NOT NULL AND spared.revision_id IS NULL
                AND coalesce(old.api_dt <= cleared_pages.outdates_until, true)
            )
        )) AS is_removed,

        $wiki AS wiki_id,
        pages.page_id,
        pages.page_namespace_id,
        coalesce(pages.page_title, old.page_title) AS page_title,
        pages.page_redirect_target,
        coalesce(new.revision_id, old.revision_id) AS revision_id,
        if(is_in_dump, new.user_id, old.user_id) AS user_id,
        if(is_in_dump, new.user_text, old.user_text) AS user_text,
        coalesce(new.user_is_visible, old.user_is_visible) AS user_is_visible,
        nullif(if(is_in_dump, new.revision_parent_id, old.revision_parent_id), 0) AS revision_parent_id,
        if(is_in_dump, new.revision_dt, old.revision_dt) AS revision_dt,
        coalesce(new.revision_is_minor_edit, old.revision_is_minor_edit) AS revision_is_minor_edit,
        if(is_in_dump, new.revision_comment, old.revision_comment) AS revision_comment,
        coalesce(new.revision_comment_is_visible, old.revision_comment_is_visible)
            AS revision_comment_is_visible,
        if(keeps_slots, old.revision_sha1, new.revision_sha1) AS revision_sha1,
        if(keeps_slots, old.revision_size, new.revision_size) AS revision_size,
        coalesce(new.revision_content_is_visible, old.revision_content_is_visible)
            AS revision_content_is_visible,

        NOT keeps_slots AND (
            NOT is_same OR had_text != new.revision_has_text
            OR (new.revision_sha1, new.revision_size)
                IS DISTINCT FROM (old.revision_sha1, old.revision_size)
            OR (had_text AND new.text_hash IS DISTINCT FROM old.text_hash)
        ) AS content_changed,
        is_in_dump
            AND (new.user_is_visible, new.revision_comment_is_visible, new.revision_content_is_visible)
            IS DISTINCT FROM
            (old.user_is_visible, old.revision_comment_is_visible, old.revision_content_is_visible)
            AS visibility_changed,
        -- Another spelling of the namespace's prefix is no move.
        pages.page_title IS NOT NULL AND (
            pages.page_id, pages.page_namespace_id,
            substr(pages.page_title, if(pages.page_namespace_id != 0, strpos(pages.page_title, ':'), 0) + 1)
        ) IS DISTINCT FROM (
            old.page_id, old.page_namespace_id,
            substr(old.page_title, if(old.page_namespace_id != 0, strpos(old.page_title, ':'), 0) + 1)
        ) AS moved,
        (pages.page_title IS NOT NULL AND (pages.page_title, pages.page_redirect_target)
            IS DISTINCT FROM (old.page_title, old.page_redirect_target))
            OR (is_in_dump AND (
                new.user_id, new.user_text, nullif(new.revision_parent_id, 0), new.revision_dt,
                new.revision_is_minor_edit, new.revision_comment
            ) IS DISTINCT FROM (
                old.user_id, old.user_text, old.revision_parent_id, old.revision_dt,
                old.revision_is_minor_edit, old.revision_comment
            )) AS details_changed,

        CASE
            WHEN NOT content_changed THEN old.row_content_update_dt
            WHEN new.revision_has_text THEN new.text_dt
        END AS row_content_update_dt,
        if(visibility_changed OR NOT is_same, new.source_dt, old.row_visibility_update_dt) AS row_visibility_update_dt,
        if(moved, coalesce(new.source_dt, $as_of), old.row_move_update_dt) AS row_move_update_dt
    FROM incoming AS new
    FULL JOIN existing AS old ON new.revision_id = old.revision_id
    LEFT JOIN pages ON pages.page_id = coalesce(new.page_id, old.page_id)
    LEFT JOIN $cleared_pages AS cleared_pages ON cleared_pages.page_id = old.page_id
    LEFT JOIN $spared AS spared ON spared.revision_id = old.revision_id
    LEFT JOIN $taken_back AS taken_back ON taken_back.revision_id = old.revision_id
)

SELECT
    CASE WHEN is_removed THEN 'delete' WHEN old_file IS NULL THEN 'insert' ELSE 'update' END AS change,
    revision_size AS _bytes,
    *
FROM wanted
WHERE is_removed OR content_changed OR visibility_changed OR moved OR details_changed
