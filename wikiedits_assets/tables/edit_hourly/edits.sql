-- Each edit, with the dimensions that edit_hourly groups by, and with its page and editor.
-- Where the source does not know a value, it is null. Arrays are as the source has them.
--
-- $history: history-shaped rows
-- $is_listed_bot: an expression, from listed_editors.py
-- $editor_name, $is_system_account, $is_imported, $is_bot_before_signs: from mediawiki/editors.py

SELECT
    wiki_db,
    snapshot,
    event_timestamp,
    revision_id,
    page_id,
    coalesce(page_title, page_title_historical) AS page_title,
    coalesce(page_namespace, page_namespace_historical) AS page_namespace_id,
    $editor_name AS user_text,
    if(list_contains(revision_deleted_parts, 'user'), NULL, event_user_id) AS user_id,
    if(list_contains(revision_deleted_parts, 'comment'), NULL, event_comment) AS revision_comment,
    revision_is_identity_revert AS is_revert,
    revision_first_identity_reverting_revision_id AS reverting_revision_id,
    revision_text_bytes_diff AS text_bytes_diff,
    date_trunc('hour', event_timestamp) AS hour,
    event_user_is_anonymous AS user_is_anonymous,
    event_user_is_temporary AS user_is_temporary,
    coalesce(  -- Dumps from before temporary accounts have neither column.
        event_user_is_permanent, NOT (event_user_is_anonymous OR event_user_is_temporary IS TRUE)
    ) AS user_is_permanent,
    $is_imported AS user_is_imported,
    $is_system_account AS user_is_system,
    list_contains(event_user_groups_historical, 'bot') AND $is_listed_bot IS NOT FALSE AS user_is_bot,
    coalesce($is_bot_before_signs, list_contains(event_user_is_bot_by_historical, 'name'))
        AS user_is_bot_by_name,
    event_user_groups_historical AS user_groups,
    CASE
        WHEN tenure_days IS NULL THEN 'Undefined'
        WHEN tenure_days < 1 THEN 'Under 1 day'
        WHEN tenure_days < 7 THEN '1 to 7 days'
        WHEN tenure_days < 30 THEN '7 to 30 days'
        WHEN tenure_days < 90 THEN '30 to 90 days'
        WHEN tenure_days < 365 THEN '90 days to 1 year'
        WHEN tenure_days < 1095 THEN '1 to 3 years'
        WHEN tenure_days < 3650 THEN '3 to 10 years'
        ELSE 'Over 10 years'
    END AS user_tenure_bucket,
    CASE
        WHEN event_user_revision_count IS NULL THEN 'Undefined'
        WHEN event_user_revision_count < 5 THEN '1-4'
        WHEN event_user_revision_count < 100 THEN '5-99'
        WHEN event_user_revision_count < 1000 THEN '100-999'
        WHEN event_user_revision_count < 10000 THEN '1000-9999'
        ELSE '10000+'
    END AS user_edit_count_bucket,
    page_namespace_historical AS namespace_id,
    page_namespace_is_content_historical AS namespace_is_content,
    page_is_redirect AS is_redirect_currently,
    revision_parent_id = 0 AS creates_new_page,
    revision_is_deleted_by_page_deletion AS is_deleted,
    revision_is_identity_reverted AS is_reverted,
    revision_tags
FROM (
    SELECT
        *,
        date_diff('second', least(
            event_user_registration_timestamp,
            event_user_creation_timestamp,
            event_user_first_edit_timestamp
        ), event_timestamp) / 86400 AS tenure_days
    FROM $history
    WHERE event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL
)
