-- The tracker's input: the changes to each page that is busy enough to be listed. Pages are
-- tracked apart from each other, so leaving out the quiet ones changes no list.
--
-- Reads   events
-- $wiki, $since, $now; $day_ago and $min_edits choose the pages

WITH changes AS NOT MATERIALIZED (
    SELECT *, coalesce(page_id::VARCHAR, page_title) AS page
    FROM events
    WHERE wiki_db = $wiki AND event_dt BETWEEN $since AND $now
        AND event_kind IN ('create', 'edit', 'move', 'delete')
        -- An import is an old edit, however lately it arrived.
        AND (event_kind IN ('move', 'delete') OR coalesce(revision_dt > event_dt - INTERVAL 1 DAY, true))
),

busy AS (
    SELECT page FROM changes
    WHERE event_dt >= $day_ago AND page_is_content AND NOT coalesce(user_is_bot, false)
    GROUP BY page HAVING count(*) >= $min_edits
    -- Without ids, a moved page's edits stand under two titles.
    UNION ALL
    SELECT unnest([page_title, prior_page_title]) FROM changes
    WHERE event_kind = 'move' AND page_id IS NULL
)

SELECT
    epoch(event_dt),
    event_kind,
    page_id,
    page_title,
    page_url,
    coalesce(page_is_content, false),
    prior_page_title,
    user_text,
    coalesce(user_is_anonymous OR user_is_temporary, false),
    coalesce(user_is_bot, false),
    revert_evidence IS NOT NULL,
    revision_sha1,
    revision_parent_sha1
FROM changes
WHERE page IN (FROM busy) OR (event_kind = 'delete' AND page_id IS NULL)
ORDER BY event_dt, revision_id NULLS LAST, event_id
