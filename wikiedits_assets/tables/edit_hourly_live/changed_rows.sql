-- The rows that differ from the stored ones: stored - before + after or, in $hours, after alone.
--
-- $before, $after: the counts of some edits, without and with the new events
-- $stored: those of all edits, without them
-- $hours: those of which $after has every edit, and $before none

WITH recounted AS (SELECT strftime(hour, '%Y-%m-%d %H:00:00.0') AS ts FROM $hours),

differences AS MATERIALIZED (
    SELECT
        key,
        coalesce(before.edit_count, 0) AS edits_before,
        coalesce(after.edit_count, 0) AS edits_after,
        before.text_bytes_diff AS bytes_before,
        after.text_bytes_diff AS bytes_after
    FROM $after AS after
    FULL JOIN $before AS before USING (key)
    WHERE edits_before != edits_after OR bytes_before IS DISTINCT FROM bytes_after
),

-- What is left of each stored row without those edits.
others AS (
    SELECT
        key, _file, _pos, edits_after, bytes_before, bytes_after,
        if(is_recounted, 0, coalesce(edit_count, 0) - edits_before) AS other_edits,
        if(other_edits > 0, text_bytes_diff - coalesce(bytes_before, 0), NULL) AS other_bytes
    FROM differences
    FULL JOIN (
        SELECT *, ts IN (FROM recounted) AS is_recounted
        FROM $stored WHERE ts IN (SELECT key.ts FROM differences UNION FROM recounted)
    ) USING (key)
    WHERE edits_after IS NOT NULL OR is_recounted
)

SELECT
    key, _file, _pos,
    other_edits + coalesce(edits_after, 0) AS edit_count,
    coalesce(other_bytes + bytes_after, other_bytes, bytes_after) AS text_bytes_diff,
    -- The other edits' sizes may add up to 0, or all be unknown.
    other_bytes = 0 AND bytes_before IS NOT NULL AND bytes_after IS NULL AS may_lack_sizes
FROM others
