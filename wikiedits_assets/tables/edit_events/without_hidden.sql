-- Events less what their wiki has since hidden.
--
-- Reads   unblanked: events; hidings: each revision's latest visibility

SELECT unblanked.* REPLACE (
    if(hides_comment, NULL, revision_comment) AS revision_comment,
    if(hides_text, NULL, revision_sha1) AS revision_sha1,
    if(hides_parent, NULL, revision_parent_sha1) AS revision_parent_sha1,
    if(hides_user, NULL, user_id) AS user_id,
    if(hides_user, NULL, user_text) AS user_text,
    if(hides_user, NULL, user_groups) AS user_groups,
    if(hides_user, NULL, user_edit_count) AS user_edit_count,
    if(hides_user, NULL, user_registration_dt) AS user_registration_dt,
    if(hides_user, NULL, user_first_edit_dt) AS user_first_edit_dt
)
FROM unblanked
LEFT JOIN hidings USING (wiki_db, revision_id)
LEFT JOIN (SELECT wiki_db, revision_id AS revision_parent_id, hides_text AS hides_parent FROM hidings)
    USING (wiki_db, revision_parent_id)
ORDER BY event_dt
