-- History's revision events, worked out from XML. Columns that XML cannot give are left out,
-- and so are null.
--
-- $xml_revisions: staged rows; _file and _pos give the order in which they were loaded
-- $content_namespaces, $memberships, $tagged: what the wiki's API said, if it was asked
-- $wiki, $snapshot, $bot_name, $temporary_name
-- $is_whole: false for a part of a wiki, where any editor might look like a newcomer

WITH revisions AS (
    SELECT
        page_id, user_id, user_text, user_is_anonymous, user_is_visible,
        revision_id, revision_parent_id, revision_dt, revision_is_minor_edit,
        revision_comment, revision_comment_is_visible, revision_sha1, revision_size,
        revision_content_is_visible, revision_content_model, revision_content_format
    FROM $xml_revisions
    QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY _file DESC, _pos DESC) = 1
),

pages AS (
    SELECT
        page_id,
        page_namespace_id,
        page_is_redirect,
        page_namespace_id = 0 OR namespace_id IS NOT NULL AS is_content,
        CASE
            WHEN page_namespace_id = 0 THEN page_title
            ELSE substring(page_title, strpos(page_title, ':') + 1)
        END AS page_title
    FROM $xml_revisions
    LEFT JOIN $content_namespaces ON page_namespace_id = namespace_id
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY _file DESC, _pos DESC) = 1
),

in_page_order AS (
    SELECT
        page_id, revision_id, revision_dt, revision_sha1, revision_size,
        coalesce(revision_parent_id, lag(revision_id) OVER by_page, 0) AS parent_id,
        row_number() OVER by_page AS position,
        lag(revision_dt) OVER by_page AS previous_dt,
        min(revision_dt) OVER by_page AS page_first_dt
    FROM revisions
    WINDOW by_page AS (PARTITION BY page_id ORDER BY revision_dt NULLS LAST, revision_id)
),

against_parents AS (
    SELECT
        child.*,
        child.revision_size
            - CASE WHEN child.parent_id = 0 THEN 0 ELSE parent.revision_size END AS bytes_diff,
        child.revision_sha1 IS NOT NULL AND child.position > min(child.position) OVER (
            PARTITION BY child.page_id, child.revision_sha1
        ) AS is_repeat,
        is_repeat AND child.revision_sha1 IS DISTINCT FROM parent.revision_sha1 AS is_revert
    FROM in_page_order AS child
    LEFT JOIN in_page_order AS parent ON child.parent_id = parent.revision_id
),

-- Each revert reaches back to the last revert to its hash, or to where the hash first stood.
reaches AS (
    SELECT
        page_id, position, revision_id, revision_dt, revision_sha1, is_revert,
        lag(position) OVER (PARTITION BY page_id, revision_sha1 ORDER BY position) AS base_position
    FROM against_parents
    WHERE is_revert OR NOT is_repeat
),

passed_over AS (
    SELECT
        page_id,
        unnest(range(base_position + 1, position)) AS passed_position,
        position AS revert_position,
        revision_id AS revert_id,
        revision_dt AS revert_dt,
        revision_sha1 AS revert_sha1
    FROM reaches
    WHERE is_revert
),

reverted AS (
    SELECT
        revision_id,
        min_by(revert_id, revert_position) AS revert_id,
        min(revert_dt) AS revert_dt
    FROM passed_over
    JOIN in_page_order
        ON passed_over.page_id = in_page_order.page_id AND passed_position = position
    WHERE revision_sha1 IS DISTINCT FROM revert_sha1
    GROUP BY revision_id
),

in_user_order AS (
    SELECT
        revision_id,
        row_number() OVER by_user AS user_position,
        lag(revision_dt) OVER by_user AS user_previous_dt,
        min(revision_dt) OVER by_user AS user_first_dt
    FROM revisions
    WHERE $is_whole AND user_id > 0
    WINDOW by_user AS (PARTITION BY user_id ORDER BY revision_dt NULLS LAST, revision_id)
)

SELECT
    $wiki AS wiki_db,
    'revision' AS event_entity,
    'create' AS event_type,
    r.revision_dt AS event_timestamp,
    nullif(r.revision_comment, '') AS event_comment,
    r.user_id AS event_user_id,
    r.user_text AS event_user_text_historical,
    r.user_text AS event_user_text,
    -- Of an edit that is newer than the API's answers, the editor's groups are not known.
    CASE WHEN tags IS NOT NULL AND r.user_is_visible THEN coalesce(groups, []) END
        AS event_user_groups_historical,
    registered AS event_user_registration_timestamp,
    CASE WHEN r.user_text IS NOT NULL THEN list_filter(
        [
            CASE WHEN regexp_matches(lower(r.user_text), $bot_name) THEN 'name' END,
            CASE WHEN list_contains(event_user_groups_historical, 'bot') THEN 'group' END
        ],
        lambda sign: sign IS NOT NULL
    ) END AS event_user_is_bot_by_historical,
    event_user_is_bot_by_historical AS event_user_is_bot_by,
    r.user_is_anonymous AS event_user_is_anonymous,
    regexp_matches(r.user_text, $temporary_name) AS event_user_is_temporary,
    r.user_text LIKE '%>%' AS event_user_is_cross_wiki,
    NOT (r.user_is_anonymous OR event_user_is_temporary OR r.user_id = 0) AS event_user_is_permanent,
    user_first_dt AS event_user_first_edit_timestamp,
    user_position AS event_user_revision_count,
    date_diff('second', user_previous_dt, r.revision_dt) AS event_user_seconds_since_previous_revision,
    r.page_id,
    page_title AS page_title_historical,
    page_title,
    page_namespace_id AS page_namespace_historical,
    is_content AS page_namespace_is_content_historical,
    page_namespace_id AS page_namespace,
    is_content AS page_namespace_is_content,
    page_is_redirect,
    false AS page_is_deleted,
    page_first_dt AS page_first_edit_timestamp,
    position AS page_revision_count,
    date_diff('second', previous_dt, r.revision_dt) AS page_seconds_since_previous_revision,
    r.revision_id,
    parent_id AS revision_parent_id,
    r.revision_is_minor_edit AS revision_minor_edit,
    list_filter(
        [
            CASE WHEN NOT r.revision_content_is_visible THEN 'text' END,
            CASE WHEN NOT r.revision_comment_is_visible THEN 'comment' END,
            CASE WHEN NOT r.user_is_visible THEN 'user' END
        ],
        lambda part: part IS NOT NULL
    ) AS revision_deleted_parts,
    r.revision_size AS revision_text_bytes,
    bytes_diff AS revision_text_bytes_diff,
    r.revision_sha1 AS revision_text_sha1,
    r.revision_content_model,
    r.revision_content_format,
    false AS revision_is_deleted_by_page_deletion,
    revert_id IS NOT NULL AS revision_is_identity_reverted,
    revert_id AS revision_first_identity_reverting_revision_id,
    date_diff('second', r.revision_dt, revert_dt) AS revision_seconds_to_identity_revert,
    is_revert AS revision_is_identity_revert,
    tags AS revision_tags,
    $snapshot AS snapshot
FROM revisions AS r
JOIN pages ON r.page_id = pages.page_id
JOIN against_parents ON r.revision_id = against_parents.revision_id
LEFT JOIN reverted ON r.revision_id = reverted.revision_id
LEFT JOIN in_user_order ON r.revision_id = in_user_order.revision_id
LEFT JOIN $tagged AS tagged ON r.revision_id = tagged.revision_id
LEFT JOIN $memberships AS memberships
    ON r.user_id = memberships.user_id AND r.revision_dt >= since AND r.revision_dt < until
ORDER BY event_timestamp, r.revision_id
