-- The pages whose Wikidata item was edited in more than one language, and often enough for a list.
--
-- Reads   $events, $items
-- $day_ago, $now, $min_edits

WITH edits AS (
    SELECT wiki_db, coalesce('#' || page_id, page_title) AS page, count(*) AS edits
    FROM $events
    WHERE event_dt BETWEEN $day_ago AND $now AND event_kind IN ('create', 'edit')
        AND NOT coalesce(user_is_bot, false)
    GROUP BY ALL
)

SELECT wiki_db, page, wikidata_item
FROM edits JOIN $items USING (wiki_db, page)
WHERE wikidata_item IS NOT NULL
WINDOW story AS (PARTITION BY wikidata_item)
QUALIFY count(DISTINCT wiki_db) OVER story > 1 AND sum(edits) OVER story >= $min_edits
