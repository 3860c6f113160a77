-- Each editor's totals, the busiest editor first, so that a top list reads one row group.
--
-- $history: one wiki's rows
-- $wiki, $snapshot
-- $is_listed_bot: an expression, from listed_editors.py
-- $editor_name, $is_system_account, $is_imported, $is_bot_before_signs, $editor_kind: from mediawiki/editors.py

-- Edits are counted first, so that the rules on names run once for each editor.
WITH by_signs AS (
    SELECT
        $editor_name AS event_user_text,
        event_user_is_anonymous,
        event_user_is_temporary AS user_is_temporary,
        list_contains(event_user_groups_historical, 'bot') AS is_bot_by_group,
        list_contains(event_user_is_bot_by_historical, 'name') AS is_named_like_a_bot,
        max(nullif(event_user_id, 0)) AS user_id,
        count(*) AS edits,
        count(CASE WHEN page_namespace_is_content_historical THEN 1 END) AS content_edits,
        count(CASE WHEN revision_is_identity_reverted THEN 1 END) AS reverted_edits,
        count(revision_is_identity_reverted) AS judged_edits,
        sum(revision_text_bytes_diff) AS net_bytes,
        min(event_timestamp) AS first_edit_dt,
        max(event_timestamp) AS last_edit_dt
    FROM $history
    WHERE event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL
    GROUP BY 1, 2, 3, 4, 5
),

flagged AS (
    SELECT
        *,
        event_user_is_anonymous AS user_is_anonymous,
        $is_imported AS user_is_imported,
        $is_system_account AS user_is_system,
        is_bot_by_group AND $is_listed_bot IS NOT FALSE AS user_is_bot,
        coalesce($is_bot_before_signs, is_named_like_a_bot) AS user_is_bot_by_name
    FROM (SELECT *, NULL::VARCHAR AS event_user_text_historical FROM by_signs)
),

by_kind AS (
    SELECT *, CASE WHEN event_user_text IS NOT NULL THEN $editor_kind END AS kind FROM flagged
)

SELECT
    $wiki AS wiki_db,
    event_user_text AS user_text,
    max(CASE WHEN event_user_text IS NOT NULL THEN user_id END) AS user_id,
    arg_max(kind, last_edit_dt) AS editor_kind,
    sum(CASE WHEN kind = 'person' THEN edits ELSE 0 END) AS person_edits,
    sum(edits) AS edits,
    sum(content_edits) AS content_edits,
    sum(reverted_edits) AS reverted_edits,
    sum(judged_edits) AS judged_edits,
    sum(net_bytes) AS net_bytes,
    min(first_edit_dt) AS first_edit_dt,
    max(last_edit_dt) AS last_edit_dt,
    $snapshot AS snapshot
FROM by_kind
GROUP BY event_user_text
ORDER BY edits DESC, user_text
