-- The first entries of each list of articles that need work, with the list's length.
--
-- $links: the view wmf_content.links
-- $pages: one wiki's rows of content_current; $namespaces: likewise
-- $wiki, $at_most

WITH content AS (
    SELECT 0 AS id UNION SELECT namespace_id FROM $namespaces WHERE namespace_is_content
),

pages AS MATERIALIZED (
    SELECT page_id, page_namespace_id, page_title, page_redirect_target, revision_dt, revision_size
    FROM $pages
),

articles AS (
    FROM pages WHERE page_namespace_id IN (FROM content) AND page_redirect_target IS NULL
),

-- Templates are not expanded, so a navigation box's links count as the template's own.
links AS NOT MATERIALIZED (
    SELECT page_id, target_namespace_id, target, target_page_id
    FROM $links
    WHERE wiki_id = $wiki AND kind = 'page' AND page_id IN (
        SELECT page_id FROM pages
        WHERE page_namespace_id IN (FROM content UNION SELECT 10) AND page_redirect_target IS NULL
    )
),

listed AS (
    SELECT 'orphans' AS list, page_id, page_title AS title, revision_size AS amount
    FROM articles
    WHERE NOT EXISTS (
        FROM links WHERE target_page_id = articles.page_id AND links.page_id != articles.page_id
    )
    UNION ALL
    SELECT 'wanted', NULL, target, count(*)
    FROM links
    WHERE target_page_id IS NULL AND target_namespace_id IN (FROM content)
    GROUP BY target
    UNION ALL
    SELECT 'untouched', page_id, page_title, date_diff('day', revision_dt, newest)
    FROM articles, (SELECT max(revision_dt) AS newest FROM pages)
    WHERE revision_dt < newest - INTERVAL 1 YEAR
)

SELECT list, count(*), min_by((page_id, title, amount), (-coalesce(amount, 0), title), $at_most)
FROM listed
GROUP BY list
