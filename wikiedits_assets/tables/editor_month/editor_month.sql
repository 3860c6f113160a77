-- The edits of each account and each imported name in each month. An edit whose editor is hidden
-- counts for nobody.
--
-- $history: one wiki's rows
-- $imported_names: imported_names.sql
-- $wiki, $snapshot
-- $is_wikimedia: there, an account that was created automatically is a visitor from another wiki
-- $has_groups: if not, only names tell bots from people
-- $is_whole, $first_edit, $complete_until, $first_unfinished_month: the time that the history covers
-- $since, $until: the months to count, so that a long history can be taken in slices
-- $is_listed_bot: an expression, from listed_editors.py
-- $editor_name, $is_system_account, $is_bot_before_signs, $editor_kind: from mediawiki/editors.py

WITH edits AS (
    SELECT
        *,
        coalesce(event_user_creation_timestamp, event_user_registration_timestamp) AS registered,
        coalesce(event_user_first_edit_timestamp, names_first_edit) AS first_edit,
        -- An account that was made after an import has edits from before its registration.
        least(registered, first_edit) AS began,
        date_diff('second', began, event_timestamp) / 86400 AS age_days
    FROM $history AS history
    LEFT JOIN $imported_names AS names
        ON imported_name = CASE
            WHEN event_user_is_anonymous AND coalesce(event_user_id, 0) = 0 THEN $editor_name
        END
    WHERE event_entity = 'revision' AND event_type = 'create'
        AND event_timestamp >= $since AND event_timestamp < $until
        AND (event_user_id > 0 OR imported_name IS NOT NULL) AND $editor_name IS NOT NULL
),

counted AS (
    SELECT
        date_trunc('month', event_timestamp) AS start,
        nullif(event_user_id, 0) AS user_id,
        imported_name IS NOT NULL AS user_is_imported,
        bool_or(event_user_is_anonymous) AS event_user_is_anonymous,
        max(event_user_text) AS event_user_text,
        max(event_user_text_historical) AS event_user_text_historical,
        bool_or(
            list_contains(event_user_is_bot_by_historical, 'group')
            OR list_contains(event_user_is_bot_by, 'group')
        ) AS is_bot_by_group,
        bool_or(
            list_contains(event_user_is_bot_by_historical, 'name')
            OR list_contains(event_user_is_bot_by, 'name')
        ) AS is_named_like_a_bot,
        bool_or(event_user_is_temporary) AS user_is_temporary,
        bool_or(event_user_is_created_by_system) AS is_autocreated,
        count(*) AS edits,
        count(CASE
            WHEN coalesce(page_namespace_is_content_historical, page_namespace_is_content) THEN 1
        END) AS content_edits,
        count(CASE WHEN revision_is_deleted_by_page_deletion THEN 1 END) AS deleted_edits,
        count(CASE WHEN revision_is_identity_reverted THEN 1 END) AS reverted_edits,
        count(CASE WHEN revision_is_identity_revert THEN 1 END) AS reverts_made,
        sum(revision_text_bytes_diff) AS net_bytes,
        min(first_edit) AS first_edit_dt,
        min(registered) AS registration_dt,
        date_trunc('month', min(began)) AS cohort_start,
        count(CASE WHEN age_days < 30 THEN 1 END) AS first_month_edits,
        count(CASE WHEN age_days >= 30 AND age_days < 60 THEN 1 END) AS second_month_edits
    FROM edits
    GROUP BY date_trunc('month', event_timestamp), nullif(event_user_id, 0), imported_name
),

accounts AS (
    SELECT
        *,
        $is_system_account AS user_is_system,
        is_bot_by_group AND $is_listed_bot IS NOT FALSE AS user_is_bot,
        coalesce($is_bot_before_signs, is_named_like_a_bot) AS user_is_bot_by_name,
        user_is_imported AS user_is_anonymous,
        -- A part of a wiki shows the first days of an account only if it starts before them.
        NOT ($is_wikimedia AND is_autocreated IS TRUE) AND first_edit_dt IS NOT NULL
            AND ($is_whole OR cohort_start >= date_trunc('month', $first_edit::TIMESTAMP)) AS has_cohort,
        cohort_start + INTERVAL 1 MONTH + INTERVAL 60 DAY <= $complete_until AS is_old_enough
    FROM counted
)

SELECT
    $wiki AS wiki_db,
    strftime(start, '%Y-%m') AS month,
    user_id,
    coalesce(event_user_text, event_user_text_historical) AS user_text,
    $editor_kind AS editor_kind,
    edits,
    content_edits,
    deleted_edits,
    reverted_edits,
    reverts_made,
    net_bytes,
    first_edit_dt,
    registration_dt,
    CASE WHEN has_cohort THEN strftime(cohort_start, '%Y-%m') END AS cohort,
    CASE WHEN has_cohort THEN first_month_edits END AS first_month_edits,
    CASE WHEN has_cohort AND is_old_enough THEN second_month_edits END AS second_month_edits,
    NOT $has_groups AS bots_by_name_only,
    $snapshot AS snapshot,
    strftime(start, '%Y-%m') >= $first_unfinished_month AS is_unfinished
FROM accounts
ORDER BY start, user_id, user_text
