-- The tracker's input: the changes to each page that could be listed. Pages are tracked apart from
-- each other, so leaving out the quiet ones changes no list.
--
-- Reads   $events; $wikis, each with its min_edits; $shared, the pages of stories across languages
-- $since, $now; the edits since $day_ago choose the pages

WITH changes AS NOT MATERIALIZED (
    SELECT *, coalesce('#' || page_id, page_title) AS page
    FROM $events JOIN $wikis USING (wiki_db)
    -- A suppressed page's events have lost their title.
    WHERE event_dt BETWEEN $since AND $now AND page_title IS NOT NULL AND (
        event_kind IN ('move', 'delete', 'undelete')
        -- An import is an old edit, however lately it arrived.
        OR event_kind IN ('create', 'edit') AND coalesce(revision_dt > event_dt - INTERVAL 1 DAY, true)
    )
),

wanted AS (
    SELECT wiki_db, page FROM changes
    WHERE event_dt >= $day_ago AND page_is_content AND NOT coalesce(user_is_bot, false)
    GROUP BY wiki_db, page, min_edits HAVING count(*) >= min_edits
    UNION ALL
    SELECT wiki_db, page FROM $shared
    -- Without ids, a moved page's edits stand under two titles.
    UNION ALL
    SELECT wiki_db, unnest([page_title, prior_page_title]) FROM changes
    WHERE event_kind = 'move' AND page_id IS NULL
    -- After a history merge, one title's edits stand under two ids.
    UNION ALL
    SELECT wiki_db, page FROM changes
    SEMI JOIN (FROM changes WHERE event_kind = 'undelete') USING (wiki_db, page_title)
)

SELECT
    wiki_db,
    epoch(event_dt),
    event_kind,
    page_id,
    page_title,
    page_url,
    coalesce(page_is_content, false),
    prior_page_title,
    event_kind = 'create' OR coalesce(prior_page_namespace_id != page_namespace_id, false),
    user_text,
    coalesce(user_is_anonymous OR user_is_temporary, false),
    coalesce(user_is_bot, false),
    revision_id,
    revision_parent_id,
    revision_comment,
    revert_evidence IS NOT NULL,
    reverted_oldest_id,
    reverted_newest_id,
    revision_sha1,
    revision_parent_sha1
FROM changes LEFT JOIN (SELECT DISTINCT *, true AS is_wanted FROM wanted) USING (wiki_db, page)
WHERE is_wanted OR (event_kind = 'delete' AND page_id IS NULL AND page_is_content)
-- A move over a redirect deletes it first, in the same second.
ORDER BY
    wiki_db, event_dt, coalesce(list_position(['delete', 'move', 'undelete'], event_kind), 0),
    revision_id NULLS LAST, event_id
