-- When each was last hidden, and a second row if it has been shown since. Of two sources with one
-- date, the one that hides wins.
--
-- $hidden: hidden.sql
-- $revisions: visibility.sql
-- $oldest: each has a word at least as new as this, so older sources need not be read
WITH revisions AS NOT MATERIALIZED (FROM $revisions WHERE shows_at > $oldest),
shown AS (
    SELECT revision_id, NULL AS page_id, part, shows_at
    FROM revisions JOIN (SELECT DISTINCT revision_id, part FROM $hidden) USING (revision_id)
    WHERE CASE part
        WHEN 'text' THEN has_text AND hides_text IS NOT true
        WHEN 'comment' THEN has_comment AND hides_comment IS NOT true
        WHEN 'user' THEN has_user AND hides_user IS NOT true
    END
    UNION ALL
    SELECT NULL, page_id, 'page', shows_at
    FROM revisions SEMI JOIN $hidden USING (page_id) WHERE has_page
)
SELECT
    revision_id, page_id, part, is_hidden,
    max(said.as_of) AS as_of,
    max(title_hash) AS title_hash
FROM (
    FROM $hidden
    UNION ALL
    SELECT revision_id, page_id, part, false, shows_at, NULL FROM shown
) AS said
GROUP BY revision_id, page_id, part, is_hidden
QUALIFY is_hidden OR row_number() OVER (
    PARTITION BY revision_id, page_id, part ORDER BY max(said.as_of) DESC, is_hidden DESC
) = 1
