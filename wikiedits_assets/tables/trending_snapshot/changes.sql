-- The tracker's input: the changes to each page that could be listed, and to the $also pages.
-- Stories are tracked apart from each other, so leaving out the quiet ones changes no list.
--
-- Reads   $events; $wikis, each with min_edits and is_joined; $items, from the API; $also
-- $since, $now; the edits since $day_ago choose the pages; the $also pages are followed from $oldest

WITH changes AS NOT MATERIALIZED (
    SELECT changes.*, min_edits, if(is_joined, coalesce(page_wikidata_item, wikidata_item), NULL) AS item
    FROM $events AS changes JOIN $wikis USING (wiki_db) LEFT JOIN $items USING (wiki_db, page)
    -- A suppressed page's events have lost their title.
    WHERE event_dt BETWEEN $oldest AND $now AND page_title IS NOT NULL AND (
        event_kind IN ('move', 'delete', 'undelete')
        -- An import is an old edit, however lately it arrived.
        OR event_kind IN ('create', 'edit') AND coalesce(revision_dt > event_dt - INTERVAL 1 DAY, true)
    )
),

edited AS (
    SELECT wiki_db, page, min_edits, count(*) AS edits, max_by(item, event_dt) AS item FROM changes
    WHERE event_dt >= $day_ago AND page_is_content AND NOT is_automated
    GROUP BY ALL
),

-- The pages whose edits stand under more than one key.
renamed AS (
    -- Without ids, a moved page has two titles.
    SELECT wiki_db, unnest([page_title, prior_page_title]) AS page, event_dt FROM changes
    WHERE event_kind = 'move' AND page_id IS NULL
    UNION ALL
    -- After a history merge, one title has two ids.
    SELECT wiki_db, page, restored.event_dt FROM changes
    JOIN (SELECT wiki_db, page_title, event_dt FROM changes WHERE event_kind = 'undelete') AS restored
        USING (wiki_db, page_title)
),

wanted AS (
    SELECT wiki_db, page, bool_or(is_tracked) AS is_tracked FROM (
        SELECT wiki_db, page, true AS is_tracked FROM edited WHERE edits >= min_edits
        UNION ALL
        SELECT wiki_db, page, true FROM edited SEMI JOIN (
            SELECT item FROM edited GROUP BY item HAVING sum(edits) >= min(min_edits)
        ) USING (item)
        UNION ALL
        SELECT wiki_db, page, event_dt >= $since FROM renamed
        UNION ALL
        SELECT wiki_db, page, false FROM $also
    )
    GROUP BY ALL
),

-- What is read only for the $also pages must add no edit and no item to any list.
chosen AS (
    SELECT
        * REPLACE (if(is_tracked AND event_dt < $since, NULL, item) AS item),
        event_kind IN ('create', 'edit') AND NOT (is_tracked AND event_dt >= $since) AS is_sighting
    FROM changes LEFT JOIN wanted USING (wiki_db, page)
    WHERE is_tracked IS NOT NULL OR (event_kind = 'delete' AND page_id IS NULL AND page_is_content)
)

SELECT
    wiki_db,
    epoch(event_dt),
    if(is_sighting, 'sighting', event_kind),
    page_id,
    page_title,
    page_url,
    coalesce(page_is_content, false),
    prior_page_title,
    event_kind = 'create' OR coalesce(prior_page_namespace_id != page_namespace_id, false),
    user_text,
    coalesce(user_is_anonymous OR user_is_temporary, false),
    is_automated,
    revision_id,
    revision_parent_id,
    revision_comment,
    revert_evidence IS NOT NULL,
    reverted_oldest_id,
    reverted_newest_id,
    revision_sha1,
    revision_parent_sha1,
    item,
    coalesce(page_is_redirect, false)
FROM (
    FROM chosen WHERE NOT is_sighting OR page_id IS NULL
    UNION ALL (
        FROM chosen WHERE is_sighting AND page_id IS NOT NULL
        QUALIFY row_number() OVER (
            PARTITION BY wiki_db, page, item ORDER BY event_dt DESC, revision_id DESC
        ) = 1
    )
)
-- A move over a redirect deletes it first, in the same second.
ORDER BY
    wiki_db, event_dt, coalesce(list_position(['delete', 'move', 'undelete'], event_kind), 0),
    revision_id NULLS LAST, event_id
