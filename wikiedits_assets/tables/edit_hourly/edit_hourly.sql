-- Edits by hour and dimension.
--
-- $edits: edits.sql, on one wiki's history-shaped rows
-- $labels: labels.sql
-- $wiki, $snapshot, $project
-- $since, $until: the hours to count, so that a long history can be taken in slices

WITH counted AS (
    SELECT
        hour, user_is_anonymous, user_is_temporary, user_is_permanent, user_is_imported,
        user_is_system, user_is_bot, user_is_bot_by_name,
        user_tenure_bucket, user_edit_count_bucket, namespace_id,
        namespace_is_content, is_redirect_currently, creates_new_page, is_deleted, is_reverted,
        list_sort(list_distinct(user_groups)) AS user_groups,
        list_sort(list_distinct(revision_tags)) AS revision_tags,
        count(*) AS edit_count,
        sum(text_bytes_diff) AS text_bytes_diff
    FROM $edits
    WHERE event_timestamp >= $since AND event_timestamp < $until
    GROUP BY ALL
)

SELECT *, $project AS project, $wiki AS wiki_db, $snapshot AS snapshot, $labels
FROM (SELECT * FROM counted ORDER BY hour) AS in_order  -- The labels would make the sort wider.
