-- The views wmf_content.links and links_at: links, with the page at which each arrives.
-- Two redirects are followed, as a move leaves double ones until somebody mends them.
--
-- $links: the rows of link_history that hold at one time
-- $pages: revisions of the pages that exist then, with their redirects

WITH pages AS (
    SELECT
        wiki_id, page_title, max(page_id) AS page_id,
        arg_max_null(page_redirect_target, page_id) AS redirect
    FROM $pages
    GROUP BY ALL
),

arrivals AS (
    SELECT
        named.wiki_id,
        named.page_title AS target,
        CASE
            WHEN named.redirect IS NULL THEN named.page_id
            WHEN second.redirect IS NULL THEN second.page_id
            WHEN third.redirect IS NULL THEN third.page_id
        END AS target_page_id
    FROM pages AS named
    LEFT JOIN pages AS second ON named.wiki_id = second.wiki_id AND named.redirect = second.page_title
    LEFT JOIN pages AS third ON named.wiki_id = third.wiki_id AND second.redirect = third.page_title
)

SELECT
    links.wiki_id, page_id, kind, target_namespace_id, links.target,
    if(target_namespace_id IS NULL, NULL, target_page_id) AS target_page_id,
    domain, is_in_reference, added_revision_id, added_dt, links.wiki_id AS wiki_db
FROM $links AS links
LEFT JOIN arrivals USING (wiki_id, target)
