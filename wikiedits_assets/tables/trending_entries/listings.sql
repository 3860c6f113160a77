-- Each entry's stay on its list, and its pages.
--
-- Reads   $entries
-- $names, $since

WITH records AS NOT MATERIALIZED (
    FROM $entries WHERE list_contains($names, list_name) AND entered_dt >= $since
),

stays AS (
    SELECT
        list_name,
        period_hours,
        entry_id,
        min(entered_dt),
        min_by(rank, entered_dt),
        min_by(edits, entered_dt),
        min_by(editors, entered_dt),
        min(coalesce(first_edit_dt, entered_dt)),
        max(entered_dt),
        min(rank),
        min_by(entered_dt, (rank, entered_dt))
    FROM records GROUP BY ALL
),

pages AS (
    SELECT entry_id, list((wiki_db, page_id, title, last_dt) ORDER BY last_dt DESC, page_rank)
    FROM (
        SELECT
            entry_id, wiki_db, page_id, if(page_id IS NULL, title, NULL) AS title,
            max(entered_dt) AS last_dt, max_by(page_rank, entered_dt) AS page_rank
        FROM records GROUP BY ALL
    )
    GROUP BY entry_id
)

FROM stays JOIN pages USING (entry_id)
