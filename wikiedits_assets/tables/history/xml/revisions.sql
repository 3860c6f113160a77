-- Each of a snapshot's revisions once, with those of the pages that had been publicly deleted.
--
-- Reads   $revisions: staged and addressed. Of a revision that stands twice, the last counts.
--         $deleted: rows of deleted_revisions
-- $is_whole: a part of a wiki speaks only for its own pages
-- $until: later deletions belong to a later snapshot
SELECT
    page_id, page_namespace_id, page_title, page_is_redirect, _file, _pos,
    user_id, user_text, user_is_anonymous, user_is_visible,
    revision_id, revision_parent_id, revision_dt, revision_is_minor_edit,
    revision_comment, revision_comment_is_visible, revision_sha1, revision_size,
    revision_content_is_visible, revision_content_model, revision_content_format,
    NULL::TIMESTAMP AS deleted_dt, NULL::BIGINT AS deletion_log_id
FROM $revisions AS staged
QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY _file DESC, _pos DESC) = 1

UNION ALL

SELECT
    page_id, page_namespace_id, page_title, page_is_redirect, 0, revision_id,
    user_id, user_text, user_is_anonymous, user_is_visible,
    revision_id, revision_parent_id, revision_dt, revision_is_minor_edit,
    NULL, revision_comment_is_visible, revision_sha1, revision_size,
    revision_content_is_visible, NULL, NULL,
    deleted_dt, log_id
FROM $deleted AS deleted
ANTI JOIN $revisions AS living USING (page_id)
ANTI JOIN $revisions AS restored USING (revision_id)
WHERE $is_whole AND deleted_dt < $until
