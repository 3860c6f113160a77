-- Each prefix of a move's or merge's target that is no known namespace, and the namespace that it
-- stands for: 0 if it is a part of articles' titles, and null if nothing tells.
--
-- A dump spells a page's and an item's own title with today's prefix, but a target as it was typed.
-- So each target is looked for among those titles, both as an article and without its prefix.
--
-- $items: a log's; $revisions: the wiki's, from any dump
-- $name: an expression for a title without its prefix
-- $delay: the seconds by which an item may be logged after its revision
WITH targets AS (
    SELECT
        log_id, log_dt, new_name, namespace AS source,
        split_part(new_name, ':', 1) AS prefix,
        substring(new_name, strpos(new_name, ':') + 1) AS rest
    FROM $items
    -- A space after the colon is prose: MediaWiki puts none after a namespace.
    WHERE new_namespace = 0 AND regexp_matches(new_name, '^[^:]+:[^_]')
),

titles AS (
    SELECT namespace, name, max(seen) AS last_seen
    FROM (
        SELECT page_namespace_id AS namespace, $name AS name, revision_dt AS seen FROM $revisions
        UNION ALL
        SELECT namespace, name, log_dt FROM $items WHERE namespace IS NOT NULL
    )
    WHERE name IN (SELECT unnest([new_name, rest]) FROM targets)
    GROUP BY ALL
),

votes AS (
    SELECT prefix, namespace, source FROM targets JOIN titles ON namespace = 0 AND name = new_name
    UNION ALL
    -- A talk page moves along with its subject, and old versions saved no revision for a move.
    SELECT prefix, namespace, source
    FROM targets JOIN titles ON name = rest AND namespace > 0 AND namespace % 2 = source % 2
    WHERE (last_seen >= log_dt - to_seconds($delay) OR namespace = source)
        AND EXISTS (FROM $revisions)  -- Without pages, any article would seem to be missing.
),

winners AS (
    SELECT prefix, namespace, count(*) AS found FROM votes GROUP BY prefix, namespace
    QUALIFY row_number() OVER (
        PARTITION BY prefix
        ORDER BY found DESC, namespace != 0, count(*) FILTER (namespace = source) DESC, namespace
    ) = 1
)

SELECT prefix, namespace, count(*) AS moves
FROM targets LEFT JOIN winners USING (prefix)
GROUP BY ALL
