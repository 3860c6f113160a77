-- The pages whose Wikidata item is to be asked for, the busiest first: those whose events lack it.
--
-- Reads   $events; $items, the answers so far
-- $wikis, $since, $now

WITH pages AS (
    SELECT
        wiki_db,
        page,
        any_value(page_id) AS page_id,
        max_by(page_title, event_dt) AS title,
        count(*) FILTER (event_kind IN ('create', 'edit') AND NOT is_automated) AS edits,
        max(event_dt) AS last_dt,
        count(page_wikidata_item) > 0 AS is_stated
    FROM $events
    WHERE list_contains($wikis, wiki_db) AND event_dt BETWEEN $since AND $now
        AND page_title IS NOT NULL AND event_kind IN ('create', 'edit', 'move', 'delete', 'undelete')
    GROUP BY ALL
    HAVING edits > 0 AND max_by(
        page_is_content AND page_is_redirect IS NOT true AND event_kind != 'delete', event_dt
    )
),

-- A name is spelt alike in many languages, so single edits to it can add up to a story.
counted AS (SELECT *, sum(edits) OVER (PARTITION BY title) AS edits_to_title FROM pages)

SELECT wiki_db, counted.page_id, counted.title, edits_to_title > 1 AS is_busy
FROM counted LEFT JOIN $items USING (wiki_db, page)
WHERE NOT is_stated AND (
    asked_dt IS NULL
    OR last_dt > asked_dt + INTERVAL 1 DAY
    -- A new page gets its item some minutes after it is written.
    OR wikidata_item IS NULL AND asked_dt < least($now - INTERVAL 10 MINUTE, last_dt + INTERVAL 1 HOUR)
)
ORDER BY edits_to_title DESC, last_dt DESC, wiki_db, page
