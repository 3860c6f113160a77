-- One wiki's events as history-shaped rows, for edit_hourly's edits.sql.
--
-- $events: the wiki's, from $since on
-- $counted: the latest snapshot's edits from $since on, which must not count again
-- $earlier: all of its edits if it lacks deleted pages, else none. Then editors' counts
--     and reverts carry on from it, as the next dump's will.
-- $since, $continues_editor_counts, $has_tags, $bot_name
-- $lacks_moves: the snapshot counts each edit under its page's last namespace

-- Texts are only compared, so their hashes stand in for them, in a fraction of the memory.
-- DuckDB's own hash often collides on titles that differ in two letters.
WITH own AS NOT MATERIALIZED (
    SELECT
        *,
        if(page_title IS NULL, NULL, hash(md5_number(page_title))) AS title,
        if(page_id IS NULL, title, hash(page_id)) AS page,
        if(revision_sha1 IS NULL, NULL, hash(revision_sha1)) AS sha1,
        if(revision_parent_sha1 IS NULL, NULL, hash(revision_parent_sha1)) AS stated_parent_sha1
    FROM $events
),

before AS NOT MATERIALIZED (
    SELECT revision_id, hash(page_id) AS page, hash(revision_text_sha1) AS sha1
    FROM $earlier WHERE revision_text_sha1 IS NOT NULL
),

edits AS NOT MATERIALIZED (
    FROM own ANTI JOIN $counted USING (revision_id)
    WHERE event_kind IN ('create', 'edit', 'move', 'protect', 'upload') AND revision_dt >= $since
),

-- A polled deletion may have no page id, so pages are also told by their last title.
pages AS (
    SELECT
        page,
        max_by(title, recency) AS title,
        max_by(page_namespace_id, recency) AS namespace_now,
        max_by(page_is_content, recency) AS is_content_now,
        max_by(page_is_redirect, recency) AS is_redirect_now,
        max(event_dt) AS last_edit
    FROM (SELECT *, (epoch_us(event_dt)::HUGEINT << 62) + coalesce(revision_id, 0) AS recency FROM own)
    WHERE event_kind IN ('create', 'edit', 'move') GROUP BY page
),

fates AS (
    SELECT page, max_by(event_kind, (event_dt, batch, event_kind)) = 'delete' AS is_deleted
    FROM (
        SELECT page, event_kind, event_dt, batch FROM own WHERE page_id IS NOT NULL
        UNION ALL
        SELECT pages.page, event_kind, event_dt, batch FROM own JOIN pages USING (title)
        WHERE page_id IS NULL AND event_dt >= last_edit
    )
    WHERE event_kind IN ('delete', 'undelete') GROUP BY page
),

tags AS (
    SELECT revision_id, max_by(revision_tags, (event_dt, len(revision_tags))) AS latest_tags
    FROM own WHERE event_kind = 'tags' GROUP BY revision_id
),

placed AS (
    SELECT
        edits.page, edits.revision_id, edits.sha1,
        row_number() OVER by_page AS position,
        coalesce(stated_parent_sha1, lag(edits.sha1) OVER by_page, parent.sha1) AS parent_sha1
    FROM edits
    LEFT JOIN before AS parent ON parent.revision_id = revision_parent_id
    WINDOW by_page AS (PARTITION BY edits.page ORDER BY revision_dt, edits.revision_id)
),

sightings AS (
    SELECT page, sha1, position, sha1 IS DISTINCT FROM parent_sha1 AS changes_text FROM placed
    UNION ALL
    SELECT page, parent_sha1, position - 1, false FROM placed
    UNION ALL
    SELECT page, sha1, 0, false FROM before SEMI JOIN placed USING (page)
),

returns AS (
    SELECT page, sha1, min(position) AS first, max(position) FILTER (changes_text) AS last
    FROM sightings WHERE sha1 IS NOT NULL GROUP BY page, sha1 HAVING last > first + 1
),

reverted AS (
    SELECT DISTINCT revision_id FROM placed JOIN returns USING (page)
    WHERE position > first AND position < last AND placed.sha1 IS DISTINCT FROM returns.sha1
),

editors AS (
    SELECT event_user_id AS user_id, count(*) AS edits_before, min(event_timestamp) AS first_before
    FROM $earlier GROUP BY ALL
),

careers AS (
    SELECT
        event_id,
        least(first_before, min(revision_dt) OVER by_user) AS first_edit,
        -- A dump lacks the edits of deleted pages, so no later edit counts them.
        coalesce(edits_before, 0) + count(*) FILTER (is_deleted IS NOT true) OVER by_user
            + (is_deleted IS true)::INT AS edits_so_far
    FROM edits LEFT JOIN fates USING (page) LEFT JOIN editors USING (user_id)
    WHERE $continues_editor_counts AND user_id IS NOT NULL
    WINDOW by_user AS (PARTITION BY user_id ORDER BY revision_dt, revision_id)
)

SELECT
    wiki_db,
    'live' AS snapshot,
    'revision' AS event_entity,
    'create' AS event_type,
    revision_dt AS event_timestamp,
    revision_comment AS event_comment,
    edits.user_id AS event_user_id,
    user_text AS event_user_text,
    user_text AS event_user_text_historical,
    if(user_text IS NULL, NULL, user_is_anonymous) AS event_user_is_anonymous,
    if(user_text IS NULL, NULL, user_is_temporary) AS event_user_is_temporary,
    NULL::BOOLEAN AS event_user_is_permanent,
    list_filter(user_groups, lambda name: name NOT IN ('*', 'user', 'autoconfirmed', 'temp'))
        AS event_user_groups_historical,
    CASE
        WHEN regexp_matches(lower(user_text), $bot_name) THEN ['name']
        WHEN user_text IS NOT NULL THEN []
    END AS event_user_is_bot_by_historical,
    user_registration_dt AS event_user_registration_timestamp,
    NULL::TIMESTAMP AS event_user_creation_timestamp,
    if($continues_editor_counts, first_edit, user_first_edit_dt) AS event_user_first_edit_timestamp,
    if($continues_editor_counts, edits_so_far, user_edit_count) AS event_user_revision_count,
    if($lacks_moves, coalesce(namespace_now, page_namespace_id), page_namespace_id) AS page_namespace_historical,
    if($lacks_moves, coalesce(is_content_now, page_is_content), page_is_content) AS page_namespace_is_content_historical,
    page_id,
    NULL::VARCHAR AS page_title,
    edits.page_namespace_id AS page_namespace,
    if(edits.page_namespace_id = 0, edits.page_title, regexp_replace(edits.page_title, '^[^:]*:', ''))
        AS page_title_historical,
    is_redirect_now AS page_is_redirect,
    revision_id,
    if(user_is_visible IS false, ['user'], []) AS revision_deleted_parts,
    revert_evidence IS NOT NULL AS revision_is_identity_revert,
    NULL::BIGINT AS revision_first_identity_reverting_revision_id,
    revision_parent_id,
    revision_bytes_diff AS revision_text_bytes_diff,
    is_deleted IS true AS revision_is_deleted_by_page_deletion,
    revision_id IN (FROM reverted) AS revision_is_identity_reverted,
    -- The tags stream says nothing of an edit with no tags. A recording may lack that stream.
    coalesce(latest_tags, revision_tags, if($has_tags, [], NULL)) AS revision_tags
FROM edits
LEFT JOIN pages USING (page)
LEFT JOIN fates USING (page)
LEFT JOIN tags USING (revision_id)
LEFT JOIN careers USING (event_id)
