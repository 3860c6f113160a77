-- The arrived events that are stored already: under their own id, or as the same revision from
-- another kind of source, as where catching up meets the stream.
--
-- $arrived, $recent
-- $polled: how the ids from a wiki's own API start

WITH revisions AS (
    SELECT
        event_id, wiki_db, revision_id, event_kind, is_stored,
        -- Best first: page_change, the API, a recording of recentchange.
        CASE WHEN starts_with(event_id, $polled) THEN 2 WHEN page_id IS NULL THEN 3 ELSE 1 END AS source
    FROM (
        SELECT *, true AS is_stored FROM $recent UNION ALL BY NAME SELECT *, false AS is_stored FROM $arrived
    )
    WHERE event_kind IN ('create', 'edit', 'move') AND revision_id IS NOT NULL
)

SELECT event_id FROM $recent SEMI JOIN $arrived USING (event_id)
UNION
SELECT new.event_id
FROM revisions AS new
JOIN revisions AS other USING (wiki_db, revision_id, event_kind)
WHERE NOT new.is_stored AND if(other.is_stored, other.source != new.source, other.source < new.source)
