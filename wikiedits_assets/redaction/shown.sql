-- The hidings that a source undoes, as it was certainly made after them and shows the same thing.
--
-- $hidden: the ledger's hidings
-- $revisions: revision_visibility.sql
-- $history, $log, $accounts: rows with their `source` and `shows_at`
-- $is_same: whether `revision` is the one that `hidden` is about
WITH items AS NOT MATERIALIZED (
    SELECT
        event_log_id AS log_id, event_timestamp AS event_dt, page_id, user_id, source, shows_at,
        coalesce(page_title_historical, user_text_historical, user_text) IS NOT NULL AS has_action,
        event_comment IS NOT NULL AS has_comment,
        coalesce(event_user_text, event_user_text_historical) IS NOT NULL AS has_user
    FROM $history WHERE event_entity != 'revision'
    UNION ALL
    SELECT
        log_id, log_dt, NULL, if(event_entity = 'user', subject_id, NULL), source, shows_at,
        name IS NOT NULL, comment IS NOT NULL, actor_text IS NOT NULL
    FROM $log
),

named_users AS NOT MATERIALIZED (
    SELECT user_id, source, shows_at FROM items WHERE has_action
    UNION ALL SELECT user_id, source, shows_at FROM $revisions WHERE has_user AND hides_user IS NOT true
    UNION ALL SELECT user_id, source, shows_at FROM $accounts
),

said AS (
    SELECT hidden.*, revision.source AS shown_by, shows_at
    FROM $hidden AS hidden JOIN $revisions AS revision USING (revision_id)
    WHERE entity = 'revision' AND $is_same AND CASE part
        WHEN 'text' THEN has_text AND hides_text IS NOT true
        WHEN 'comment' THEN has_comment AND hides_comment IS NOT true
        WHEN 'user' THEN has_user AND hides_user IS NOT true
    END
    UNION ALL
    -- A page that has only later revisions is another with the same id.
    SELECT hidden.*, revision.source, shows_at
    FROM (FROM $hidden WHERE entity = 'page') AS hidden JOIN $revisions AS revision USING (page_id)
    WHERE has_page AND coalesce(revision_dt <= as_of, true)
    UNION ALL
    SELECT hidden.*, item.source, shows_at
    FROM (FROM $hidden WHERE entity = 'log') AS hidden JOIN items AS item USING (event_dt)
    WHERE coalesce(hidden.log_id = item.log_id, hidden.page_id = item.page_id, hidden.user_id = item.user_id)
        AND CASE part WHEN 'action' THEN has_action WHEN 'comment' THEN has_comment ELSE has_user END
    UNION ALL
    SELECT hidden.*, named.source, shows_at
    FROM (FROM $hidden WHERE entity = 'user') AS hidden JOIN named_users AS named USING (user_id)
)

SELECT * EXCLUDE (shown_by, shows_at) REPLACE (false AS is_hidden, shows_at AS as_of, shown_by AS source)
FROM said WHERE shows_at > as_of
