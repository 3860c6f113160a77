-- The views pages, pages_at and revisions: the main slot's text, and the page's address.
--
-- $urls: a map from each wiki to the address of its pages; $title: page_title, escaped for that

SELECT
    * EXCLUDE (revision_content_slots),
    revision_content_slots['main'].content_model AS content_model,
    revision_content_slots['main'].content_body AS text,
    replace($urls[wiki_id], '$1', $title) AS url,
    -- The edit tables' spellings, to join on.
    wiki_id AS wiki_db,
    if(page_namespace_id = 0, page_title, regexp_replace(page_title, '^[^:]*:', '')) AS page_name
FROM $revisions
