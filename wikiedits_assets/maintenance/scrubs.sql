-- For each staged row, what it still holds and should not.
--
-- Reads   staged; hidden; content: the wiki's content_history
-- $keeps_text: this is the dump that content_history is repaired from

SELECT
    _file,
    _pos,
    revision_has_text AND (
        NOT $keeps_text
        OR hidden.hides_text IS true
        OR revision_id NOT IN (SELECT revision_id FROM content)
    ) AS drops_text,
    revision_content_is_visible AND hidden.hides_text IS true AS hides_text,
    revision_comment_is_visible AND hidden.hides_comment IS true AS hides_comment,
    user_is_visible AND hidden.hides_user IS true AS hides_user
FROM staged
LEFT JOIN hidden USING (revision_id)
