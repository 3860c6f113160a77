-- Edits by hour and dimension. Where the source does not know a value, its dimension is null.
--
-- $history: one wiki's history-shaped rows
-- $wiki, $snapshot, $project
-- $since, $until: the hours to count, so that a long history can be taken in slices

WITH edits AS (
    SELECT
        *,
        date_diff('second', least(
            event_user_registration_timestamp,
            event_user_creation_timestamp,
            event_user_first_edit_timestamp
        ), event_timestamp) / 86400 AS tenure_days
    FROM $history
    WHERE event_entity = 'revision' AND event_type = 'create'
        AND event_timestamp >= $since AND event_timestamp < $until
),

counted AS (
    SELECT
        date_trunc('hour', event_timestamp) AS hour,
        event_user_is_anonymous AS user_is_anonymous,
        event_user_is_temporary AS user_is_temporary,
        list_contains(event_user_is_bot_by_historical, 'name') AS user_is_bot_by_name,
        list_sort(list_distinct(event_user_groups_historical)) AS user_groups,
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
        list_sort(list_distinct(revision_tags)) AS revision_tags,
        count(*) AS edit_count,
        sum(revision_text_bytes_diff) AS text_bytes_diff
    FROM edits
    GROUP BY ALL
)

SELECT
    *,
    strftime(hour, '%Y-%m-%d %H:00:00.0') AS ts,
    $project AS project,
    $wiki AS wiki_db,
    $snapshot AS snapshot,
    list_contains(user_groups, 'bot') AS user_is_bot,
    list_contains(user_groups, 'sysop') AS user_is_administrator,
    namespace_id % 2 = 1 AS namespace_is_talk,
    CASE namespace_id
        WHEN 0 THEN 'Main' WHEN 1 THEN 'Talk'
        WHEN 2 THEN 'User' WHEN 3 THEN 'User talk'
        WHEN 4 THEN 'Project' WHEN 5 THEN 'Project talk'
        WHEN 6 THEN 'File' WHEN 7 THEN 'File talk'
        WHEN 8 THEN 'MediaWiki' WHEN 9 THEN 'MediaWiki talk'
        WHEN 10 THEN 'Template' WHEN 11 THEN 'Template talk'
        WHEN 12 THEN 'Help' WHEN 13 THEN 'Help talk'
        WHEN 14 THEN 'Category' WHEN 15 THEN 'Category talk'
        WHEN 122 THEN 'Property' WHEN 123 THEN 'Property talk'
        ELSE if(namespace_id IS NULL, NULL, 'Other')
    END AS namespace_name,
    CASE
        WHEN list_contains(revision_tags, 'ios app edit') THEN 'iOS'
        WHEN list_contains(revision_tags, 'android app edit') THEN 'Android'
        WHEN list_contains(revision_tags, 'mobile web edit') THEN 'Mobile web'
        WHEN revision_tags IS NOT NULL THEN 'Other'
    END AS platform,
    CASE
        WHEN list_contains(revision_tags, 'visualeditor') THEN 'VisualEditor'
        WHEN list_contains(revision_tags, 'visualeditor-wikitext') THEN '2017 wikitext editor'
        WHEN list_contains(revision_tags, 'visualeditor-switched')
            THEN 'Switched from VisualEditor to wikitext editor'
        WHEN revision_tags IS NOT NULL THEN 'Other'
    END AS interface
FROM counted
ORDER BY hour
