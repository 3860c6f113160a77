-- The arrived events that are stored already: under their own id or, where catching up meets
-- the stream, as the same revision from the other source.
--
-- Reads   arrived, recent
-- $polled: how the ids from recent changes start

SELECT event_id FROM recent SEMI JOIN arrived USING (event_id)
UNION
SELECT arrived.event_id
FROM arrived
JOIN (
    SELECT wiki_db, revision_id, event_kind, event_id FROM recent
    UNION ALL
    SELECT wiki_db, revision_id, event_kind, event_id FROM arrived WHERE NOT starts_with(event_id, $polled)
) AS other USING (wiki_db, revision_id, event_kind)
WHERE event_kind IN ('create', 'edit', 'move')
    AND starts_with(arrived.event_id, $polled) != starts_with(other.event_id, $polled)
