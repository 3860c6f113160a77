-- History, from a wiki's revisions and whatever is known of its log, accounts and tags. Columns
-- that none of those can give are left out, and so are null.
--
-- Reads   $revisions, $edits, $tags: one row for each revision
--         $log_events, $pages, $page_creations, $users, $first_edits, $namespaces
--         $page_titles, $user_states: spans of time, for the pages and users that ever changed
-- $wiki, $snapshot, $bot_name, $temporary_name, $address
-- $has_accounts, $has_groups, $has_log_events
-- $is_whole: false for a part of a wiki, where any editor might look like a newcomer
-- $last_edit: a page that the log names before this, and that is not here, has been deleted

WITH events AS (
    SELECT *, NULL::BIGINT AS revision_id FROM $log_events AS log_events
    UNION ALL
    SELECT
        NULL, 'revision', 'create', revision_dt, user_id, user_text, revision_comment,
        page_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, revision_id
    FROM $revisions AS revisions
),

with_pages AS (
    SELECT
        events.*,
        coalesce(events.title_then, titles.title, pages.page_title) AS title,
        coalesce(events.namespace_then, titles.namespace, page_namespace_id) AS namespace,
        coalesce(pages.page_title, last_title) AS title_now,
        coalesce(page_namespace_id, last_namespace) AS namespace_now,
        page_is_redirect,
        CASE
            WHEN pages.page_id IS NOT NULL THEN pages.is_deleted
            WHEN was_deleted OR (event_entity = 'page' AND $is_whole AND event_timestamp <= $last_edit)
                THEN true
        END AS page_is_deleted,
        creation_dt AS page_creation_dt,
        pages.first_edit AS page_first_edit
    FROM events
    LEFT JOIN $pages AS pages ON events.page_id = pages.page_id
    LEFT JOIN $page_creations AS page_creations ON events.page_id = page_creations.page_id
    LEFT JOIN $page_titles AS titles ON events.page_id = titles.page_id
        AND event_timestamp BETWEEN titles.since AND titles.until
        AND (event_timestamp > titles.since OR coalesce(revision_id, 0) >= since_revision)
        AND (event_timestamp < titles.until OR coalesce(revision_id, 0) < until_revision)
),

described AS (
    SELECT
        e.*,
        coalesce(acting.name_then, actor_text) AS actor_then,
        coalesce(actor.user_text, actor_text) AS actor_now,
        CASE WHEN $has_groups AND actor_text IS NOT NULL
            THEN coalesce(acting.groups, actor.user_groups, if(actor.user_id IS NULL, [], NULL))
        END AS actor_groups_then,
        coalesce(if($has_accounts, actor.user_groups, NULL), acting.groups_now) AS stated_groups,
        acting.blocks AS actor_blocks_then,
        acting.blocks_now AS actor_blocks,
        actor.created_by AS actor_created_by,
        actor.registration_dt AS actor_registration_dt,
        actor.creation_dt AS actor_creation_dt,
        coalesce(subject_id, subject.user_id) AS subject_user_id,
        coalesce(changed.name_then, subject_text) AS subject_then,
        CASE WHEN subject_text IS NOT NULL THEN coalesce(changed.groups, subject.user_groups, []) END
            AS subject_groups_then,
        CASE WHEN subject_text IS NOT NULL THEN coalesce(
            if($has_accounts, subject.user_groups, NULL), changed.groups_now, []
        ) END AS subject_groups,
        changed.blocks AS subject_blocks_then,
        changed.blocks_now AS subject_blocks,
        coalesce(subject_created_by, subject.created_by) AS subject_creator,
        subject.registration_dt AS subject_registration_dt,
        subject.creation_dt AS subject_creation_dt
    FROM with_pages AS e
    LEFT JOIN $users AS actor ON actor_id = actor.user_id
    LEFT JOIN $user_states AS acting ON coalesce(actor.user_text, actor_text) = acting.user_text
        AND event_timestamp >= acting.since AND event_timestamp < acting.until
    LEFT JOIN $users AS subject ON subject_text = subject.user_text AND subject.holds_name
    LEFT JOIN $user_states AS changed ON subject_text = changed.user_text AND if(
        e.log_id IS NULL,
        event_timestamp >= changed.since AND event_timestamp < changed.until,
        e.log_id = changed.log_id
    )
)

SELECT
    $wiki AS wiki_db,
    log_id AS event_log_id,
    event_entity,
    event_type,
    event_timestamp,
    nullif(comment, '') AS event_comment,

    nullif(actor_id, 0) AS event_user_id,
    actor_then AS event_user_text_historical,
    actor_now AS event_user_text,
    if($has_log_events AND actor_text IS NOT NULL, coalesce(actor_blocks_then, []), NULL)
        AS event_user_blocks_historical,
    if($has_log_events AND actor_text IS NOT NULL, coalesce(actor_blocks, []), NULL)
        AS event_user_blocks,
    actor_groups_then AS event_user_groups_historical,
    coalesce(stated_groups, actor_groups_then) AS event_user_groups,
    CASE WHEN actor_then IS NOT NULL THEN list_filter([
        CASE WHEN regexp_matches(lower(actor_then), $bot_name) THEN 'name' END,
        CASE WHEN list_contains(actor_groups_then, 'bot') THEN 'group' END
    ], lambda sign: sign IS NOT NULL) END AS event_user_is_bot_by_historical,
    CASE WHEN actor_now IS NOT NULL THEN list_filter([
        CASE WHEN regexp_matches(lower(actor_now), $bot_name) THEN 'name' END,
        CASE WHEN list_contains(event_user_groups, 'bot') THEN 'group' END
    ], lambda sign: sign IS NOT NULL) END AS event_user_is_bot_by,
    actor_created_by = 'self' AS event_user_is_created_by_self,
    actor_created_by = 'system' AS event_user_is_created_by_system,
    actor_created_by = 'peer' AS event_user_is_created_by_peer,
    -- As at Wikimedia, whoever has no id is anonymous, be it an address or an imported name.
    if(actor_text IS NULL, r.user_is_anonymous, coalesce(actor_id, 0) = 0) AS event_user_is_anonymous,
    regexp_matches(actor_text, $temporary_name) AS event_user_is_temporary,
    actor_text LIKE '%>%' AND event_user_is_anonymous AS event_user_is_cross_wiki,
    NOT (event_user_is_anonymous OR event_user_is_temporary) AS event_user_is_permanent,
    actor_registration_dt AS event_user_registration_timestamp,
    actor_creation_dt AS event_user_creation_timestamp,
    actors_first.first_edit AS event_user_first_edit_timestamp,
    user_position AS event_user_revision_count,
    date_diff('second', user_previous_dt, event_timestamp)
        AS event_user_seconds_since_previous_revision,

    e.page_id,
    title AS page_title_historical,
    title_now AS page_title,
    namespace AS page_namespace_historical,
    coalesce(space_then.namespace_is_content, namespace = 0) AS page_namespace_is_content_historical,
    namespace_now AS page_namespace,
    coalesce(space_now.namespace_is_content, namespace_now = 0) AS page_namespace_is_content,
    e.page_is_redirect,
    page_is_deleted,
    page_creation_dt AS page_creation_timestamp,
    page_first_edit AS page_first_edit_timestamp,
    position AS page_revision_count,
    date_diff('second', previous_dt, event_timestamp) AS page_seconds_since_previous_revision,

    subject_user_id AS user_id,
    subject_then AS user_text_historical,
    subject_text AS user_text,
    if(subject_text IS NULL, NULL, coalesce(subject_blocks_then, [])) AS user_blocks_historical,
    if(subject_text IS NULL, NULL, coalesce(subject_blocks, [])) AS user_blocks,
    subject_groups_then AS user_groups_historical,
    subject_groups AS user_groups,
    CASE WHEN subject_then IS NOT NULL THEN list_filter([
        CASE WHEN regexp_matches(lower(subject_then), $bot_name) THEN 'name' END,
        CASE WHEN list_contains(subject_groups_then, 'bot') THEN 'group' END
    ], lambda sign: sign IS NOT NULL) END AS user_is_bot_by_historical,
    CASE WHEN subject_text IS NOT NULL THEN list_filter([
        CASE WHEN regexp_matches(lower(subject_text), $bot_name) THEN 'name' END,
        CASE WHEN list_contains(subject_groups, 'bot') THEN 'group' END
    ], lambda sign: sign IS NOT NULL) END AS user_is_bot_by,
    subject_creator = 'self' AS user_is_created_by_self,
    subject_creator = 'system' AS user_is_created_by_system,
    subject_creator = 'peer' AS user_is_created_by_peer,
    regexp_matches(regexp_replace(subject_text, '/[0-9]+$', ''), $address) AS user_is_anonymous,
    regexp_matches(subject_text, $temporary_name) AS user_is_temporary,
    NOT regexp_matches(regexp_replace(subject_text, '/[0-9]+$', ''), $address)
        AND NOT user_is_temporary AS user_is_permanent,
    subject_registration_dt AS user_registration_timestamp,
    subject_creation_dt AS user_creation_timestamp,
    subjects_first.first_edit AS user_first_edit_timestamp,

    e.revision_id,
    parent_id AS revision_parent_id,
    r.revision_is_minor_edit AS revision_minor_edit,
    CASE WHEN e.revision_id IS NOT NULL THEN list_filter(
        [
            CASE WHEN NOT r.revision_content_is_visible THEN 'text' END,
            CASE WHEN NOT r.revision_comment_is_visible THEN 'comment' END,
            CASE WHEN NOT r.user_is_visible THEN 'user' END
        ],
        lambda part: part IS NOT NULL
    ) END AS revision_deleted_parts,
    r.revision_size AS revision_text_bytes,
    bytes_diff AS revision_text_bytes_diff,
    r.revision_sha1 AS revision_text_sha1,
    r.revision_content_model,
    r.revision_content_format,
    if(e.revision_id IS NULL, NULL, deleted_dt IS NOT NULL) AS revision_is_deleted_by_page_deletion,
    deleted_dt AS revision_deleted_by_page_deletion_timestamp,
    if(e.revision_id IS NULL, NULL, revert_id IS NOT NULL) AS revision_is_identity_reverted,
    revert_id AS revision_first_identity_reverting_revision_id,
    date_diff('second', event_timestamp, revert_dt) AS revision_seconds_to_identity_revert,
    is_revert AS revision_is_identity_revert,
    r.revision_dt < page_creation_dt AS revision_is_from_before_page_creation,
    tags.revision_tags,
    $snapshot AS snapshot
FROM described AS e
LEFT JOIN $revisions AS r ON e.revision_id = r.revision_id
LEFT JOIN $edits AS edits ON e.revision_id = edits.revision_id
LEFT JOIN $tags AS tags ON e.revision_id = tags.revision_id
    AND coalesce(tags.revision_dt = event_timestamp, true)
LEFT JOIN $first_edits AS actors_first ON actor_id = actors_first.user_id
LEFT JOIN $first_edits AS subjects_first ON subject_user_id = subjects_first.user_id
LEFT JOIN $namespaces AS space_then ON namespace = space_then.namespace_id
LEFT JOIN $namespaces AS space_now ON namespace_now = space_now.namespace_id
ORDER BY event_timestamp, e.revision_id, log_id, event_type
