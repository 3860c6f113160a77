-- One wiki's events as history-shaped rows, for edit_hourly.sql.
--
-- Reads   events
--         counted: the latest snapshot's edits from $since on, which must not count again
--         earlier: all of its edits if it was made from XML, else none. Then editors' counts
--                  and reverts carry on from it, as the next dump's will.
-- $wiki, $since, $follows_xml, $bot_name

WITH own AS (
    FROM events WHERE wiki_db = $wiki AND event_dt >= $since
),

edits AS (
    SELECT *, coalesce(page_id::VARCHAR, page_title) AS page
    FROM own ANTI JOIN counted USING (revision_id)
    WHERE event_kind IN ('create', 'edit', 'move', 'protect') AND revision_dt >= $since
),

-- A polled deletion may have no page id, so pages are also told by their last title.
pages AS (
    SELECT
        coalesce(page_id::VARCHAR, page_title) AS page,
        max_by(page_title, (event_dt, revision_id)) AS title,
        max_by(page_namespace_id, (event_dt, revision_id)) AS namespace_now,
        max_by(page_is_content, (event_dt, revision_id)) AS is_content_now,
        max_by(page_is_redirect, (event_dt, revision_id)) AS is_redirect_now,
        max(event_dt) AS last_edit
    FROM own WHERE event_kind IN ('create', 'edit', 'move') GROUP BY ALL
),

fates AS (
    SELECT page, max_by(event_kind, (event_dt, batch, event_kind)) = 'delete' AS is_deleted
    FROM (
        SELECT page_id::VARCHAR AS page, * FROM own WHERE page_id IS NOT NULL
        UNION ALL BY NAME
        SELECT page, own.* FROM own JOIN pages ON page_title = title AND event_dt >= last_edit
        WHERE page_id IS NULL
    )
    WHERE event_kind IN ('delete', 'undelete') GROUP BY page
),

tags AS (
    SELECT revision_id, max_by(revision_tags, (event_dt, len(revision_tags))) AS latest_tags
    FROM own WHERE event_kind = 'tags' GROUP BY revision_id
),

placed AS (
    SELECT
        *,
        coalesce(is_deleted, false) AS is_gone,
        row_number() OVER by_page AS position,
        coalesce(revision_parent_sha1, lag(revision_sha1) OVER by_page, parent.revision_text_sha1) AS parent_sha1
    FROM edits
    LEFT JOIN fates USING (page)
    LEFT JOIN (SELECT revision_id AS revision_parent_id, revision_text_sha1 FROM earlier) AS parent
        USING (revision_parent_id)
    WINDOW by_page AS (PARTITION BY page ORDER BY revision_dt, revision_id)
),

sightings AS (
    SELECT page, revision_sha1 AS sha1, position, revision_sha1 IS DISTINCT FROM parent_sha1 AS changes_text FROM placed
    UNION ALL
    SELECT page, parent_sha1, position - 1, false FROM placed
    UNION ALL
    SELECT page_id::VARCHAR, revision_text_sha1, 0, false FROM earlier SEMI JOIN placed USING (page_id)
),

returns AS (
    SELECT page, sha1, min(position) AS first, max(position) FILTER (changes_text) AS last
    FROM sightings WHERE sha1 IS NOT NULL GROUP BY page, sha1 HAVING last > first + 1
),

reverted AS (
    SELECT DISTINCT revision_id FROM placed JOIN returns USING (page)
    WHERE position > first AND position < last AND revision_sha1 IS DISTINCT FROM sha1
),

editors AS (
    SELECT event_user_id AS user_id, count(*) AS edits_before, min(event_timestamp) AS first_before
    FROM earlier GROUP BY ALL
)

SELECT
    'revision' AS event_entity,
    'create' AS event_type,
    revision_dt AS event_timestamp,
    if(user_text IS NULL, NULL, user_is_anonymous) AS event_user_is_anonymous,
    if(user_text IS NULL, NULL, user_is_temporary) AS event_user_is_temporary,
    list_filter(user_groups, lambda name: name NOT IN ('*', 'user', 'autoconfirmed', 'temp'))
        AS event_user_groups_historical,
    CASE
        WHEN regexp_matches(lower(user_text), $bot_name) THEN ['name']
        WHEN user_text IS NOT NULL THEN []
    END AS event_user_is_bot_by_historical,
    user_registration_dt AS event_user_registration_timestamp,
    NULL::TIMESTAMP AS event_user_creation_timestamp,
    CASE
        WHEN NOT $follows_xml THEN user_first_edit_dt
        WHEN user_id IS NOT NULL THEN least(first_before, min(revision_dt) OVER by_user)
    END AS event_user_first_edit_timestamp,
    CASE
        WHEN NOT $follows_xml THEN user_edit_count
        WHEN user_id IS NOT NULL
            THEN coalesce(edits_before, 0) + count(*) FILTER (NOT is_gone) OVER by_user + is_gone::INT
    END AS event_user_revision_count,
    if($follows_xml, coalesce(namespace_now, page_namespace_id), page_namespace_id) AS page_namespace_historical,
    if($follows_xml, coalesce(is_content_now, page_is_content), page_is_content) AS page_namespace_is_content_historical,
    is_redirect_now AS page_is_redirect,
    revision_parent_id,
    revision_bytes_diff AS revision_text_bytes_diff,
    is_gone AS revision_is_deleted_by_page_deletion,
    revision_id IN (FROM reverted) AS revision_is_identity_reverted,
    -- The tags stream says nothing of an edit with no tags. A recording may lack that stream.
    coalesce(latest_tags, revision_tags, if(EXISTS (FROM tags), [], NULL)) AS revision_tags
FROM placed
LEFT JOIN pages USING (page)
LEFT JOIN tags USING (revision_id)
LEFT JOIN editors USING (user_id)
WINDOW by_user AS (PARTITION BY user_id ORDER BY revision_dt, revision_id)
