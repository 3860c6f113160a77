-- When each page was last taken out of the articles, and when it was last moved or had a revision hidden.
-- A page stands under its id and under its title, since an event or a row may have only one of them.
-- With no id it also stands under '##' and its title, for any page that has had that title.
--
-- Reads   $events

WITH withdrawals AS (
    SELECT
        wiki_db, page_id, coalesce(prior_page_title, page_title) AS title, event_dt,
        event_kind = 'delete' OR NOT page_is_content AS is_gone
    FROM $events WHERE event_kind IN ('delete', 'move')
    UNION ALL
    SELECT
        wiki_db, coalesce(hiding.page_id, edit.page_id), coalesce(edit.page_title, hiding.page_title),
        hiding.event_dt, false
    FROM (FROM $events WHERE event_kind = 'visibility') AS hiding
    LEFT JOIN (FROM $events WHERE event_kind IN ('create', 'edit')) AS edit USING (wiki_db, revision_id)
)

SELECT wiki_db, page, max(event_dt) FILTER (is_gone) AS gone_dt, max(event_dt) AS withdrawn_dt
FROM withdrawals, unnest([coalesce('#' || page_id, '##' || title), title]) AS names (page)
GROUP BY ALL
