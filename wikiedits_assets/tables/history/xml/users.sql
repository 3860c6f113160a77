-- One row for each account that the list of accounts, the log or a revision names.
--
-- Reads   $accounts, $log, $user_states, $revisions
-- $has_accounts: without that list, a user whom the rights log never names is in no group
-- $has_groups: false if there is neither list nor log, and so nothing to add to a revision

WITH sign_ups AS (
    SELECT subject_id, coalesce(user_text, name) AS user_text, log_dt, created_by
    FROM $log AS log LEFT JOIN $user_states AS states USING (log_id)
    WHERE event_entity = 'user' AND event_type = 'create'
),

sightings AS (
    SELECT user_id, user_text, 0 AS doubt FROM $accounts AS accounts
    UNION ALL
    SELECT DISTINCT actor_id, actor_text, 1 FROM $log AS log
    UNION ALL
    SELECT DISTINCT user_id, user_text, 2 FROM $revisions AS revisions WHERE $has_groups
    UNION ALL
    SELECT subject_id, user_text, 3 FROM sign_ups
),

named AS (
    SELECT user_id, user_text, doubt FROM sightings
    WHERE user_id > 0 AND user_text IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY doubt, user_text) = 1
),

holders AS (
    SELECT user_id, user_text FROM named
    QUALIFY row_number() OVER (PARTITION BY user_text ORDER BY doubt, user_id DESC) = 1
),

creations AS (
    SELECT
        coalesce(subject_id, user_id) AS user_id,
        min(log_dt) AS creation_dt,
        min_by(created_by, log_dt) AS created_by
    FROM sign_ups LEFT JOIN holders USING (user_text)
    GROUP BY 1
)

SELECT
    named.user_id,
    named.user_text,
    holders.user_id IS NOT NULL AS holds_name,
    coalesce(registration_dt, creation_dt) AS registration_dt,
    creation_dt,
    created_by,
    coalesce(user_groups, CASE WHEN NOT $has_accounts THEN [] END) AS user_groups
FROM named
LEFT JOIN holders ON named.user_id = holders.user_id
LEFT JOIN creations ON named.user_id = creations.user_id
LEFT JOIN $accounts AS accounts ON named.user_id = accounts.user_id
