-- A wiki's rows of content_history as a staged dump with no text.
--
-- $content

SELECT
    page_id, page_namespace_id, page_title, page_redirect_target,
    page_redirect_target IS NOT NULL AS page_is_redirect,
    user_id, user_text, user_is_visible,
    CASE WHEN user_is_visible THEN user_id IS NULL END AS user_is_anonymous,
    revision_id,
    coalesce(revision_parent_id, 0) AS revision_parent_id,
    revision_dt, revision_is_minor_edit, revision_comment, revision_comment_is_visible,
    revision_sha1, revision_size, revision_content_is_visible,
    false AS revision_has_text,
    revision_content_slots['main'].content_model AS revision_content_model,
    revision_content_slots['main'].content_format AS revision_content_format,
    row_move_update_dt
FROM $content
