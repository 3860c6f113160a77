-- The new values of the rows that a redaction changes. A hidden editor's other rows would name
-- them: by the seconds since their previous edit, by their first edit's time, by the gap in
-- their count, and by their account's creation if that edit dates it. So those become what they
-- would be had the edit never been theirs.
--
-- $rows: one snapshot, addressed; $found: the _file, _pos and _parts of rows that show something
WITH edits AS NOT MATERIALIZED (
    SELECT
        _file, _pos, revision_id, event_user_id AS author, event_timestamp AS saved,
        event_user_revision_count AS count,
        saved - to_seconds(event_user_seconds_since_previous_revision) AS previous,
        event_user_first_edit_timestamp AS first,
        coalesce(list_contains(list_concat(revision_deleted_parts, _parts), 'user'), false) AS is_hidden
    FROM $rows LEFT JOIN $found USING (_file, _pos) WHERE event_entity = 'revision'
),

hidden AS MATERIALIZED (SELECT author, saved FROM edits WHERE is_hidden AND saved IS NOT NULL),

visible AS NOT MATERIALIZED (FROM edits WHERE author > 0 AND NOT is_hidden),

-- The name may have gone in an earlier redaction, and left these.
pointers AS (
    SELECT DISTINCT author, saved FROM (
        SELECT author, previous AS saved FROM visible
        UNION ALL SELECT event_user_id, event_user_first_edit_timestamp FROM $rows
        UNION ALL SELECT user_id, user_first_edit_timestamp FROM $rows
    ) SEMI JOIN hidden USING (saved)
),

authors AS MATERIALIZED (
    SELECT author FROM hidden UNION SELECT author FROM pointers ANTI JOIN visible USING (author, saved)
),

beside_previous AS (
    SELECT
        *,
        lag(saved) OVER by_author AS last_visible,
        coalesce(lag(count) OVER by_author, if(first IN (SELECT saved FROM hidden), 0, count - 2))
            AS last_count
    FROM visible SEMI JOIN authors USING (author)
    WINDOW by_author AS (PARTITION BY author ORDER BY saved, revision_id)
),

in_order AS MATERIALIZED (
    SELECT
        *,
        previous IN (SELECT saved FROM hidden)
            AND coalesce(count - last_count != 1, previous IS DISTINCT FROM last_visible)
            AS follows_hidden
    FROM beside_previous
),

renumbered AS (
    SELECT
        _file, _pos, follows_hidden, date_diff('second', last_visible, saved) AS seconds,
        sum(if(follows_hidden, count - last_count - 1, 0))
            OVER (PARTITION BY author ORDER BY saved, revision_id) AS skipped
    FROM in_order
    QUALIFY follows_hidden OR skipped > 0
),

firsts AS MATERIALIZED (
    SELECT author, was, first
    FROM (SELECT DISTINCT author, saved AS was FROM pointers SEMI JOIN authors USING (author))
    LEFT JOIN (SELECT author, min(saved) AS first FROM in_order GROUP BY author) USING (author)
    WHERE was IS DISTINCT FROM first
)

SELECT
    _file, _pos,
    event_entity = 'user' AND event_type = 'create' AND event_timestamp = subject.was AS _is_redated,
    least(user_registration_timestamp, user_creation_timestamp, subject.first) AS _began,
    _is_redated AND _began IS NULL AS _is_forgotten,  -- Only the hidden edit told of the account.
    list_concat(coalesce(_parts, []), if(_is_forgotten, ['subject'], [])) AS _parts,
    if(_is_redated, _began, event_timestamp) AS event_timestamp,
    if(_is_forgotten, NULL, user_id) AS user_id,
    if(event_entity = 'revision' AND _parts IS NOT NULL, list_filter(
        ['text', 'comment', 'user'], lambda part: list_contains(list_concat(revision_deleted_parts, _parts), part)
    ), revision_deleted_parts) AS revision_deleted_parts,
    event_user_revision_count - coalesce(skipped, 0)::BIGINT AS event_user_revision_count,
    if(follows_hidden, seconds, event_user_seconds_since_previous_revision)
        AS event_user_seconds_since_previous_revision,
    if(actor.was IS NULL, event_user_first_edit_timestamp, actor.first)
        AS event_user_first_edit_timestamp,
    if(subject.was IS NULL, user_first_edit_timestamp, subject.first) AS user_first_edit_timestamp
FROM $rows
LEFT JOIN $found USING (_file, _pos)
LEFT JOIN renumbered USING (_file, _pos)
LEFT JOIN firsts AS actor ON event_user_id = actor.author AND event_user_first_edit_timestamp = actor.was
LEFT JOIN firsts AS subject ON user_id = subject.author AND user_first_edit_timestamp = subject.was
WHERE _parts IS NOT NULL OR follows_hidden OR skipped > 0 OR coalesce(actor.was, subject.was) IS NOT NULL
