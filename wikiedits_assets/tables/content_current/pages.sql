-- The view wmf_content.pages: content_current with the main slot's text as a plain column.

SELECT
    * EXCLUDE (revision_content_slots),
    revision_content_slots['main'].content_model AS content_model,
    revision_content_slots['main'].content_body AS text,
    -- The edit tables' spellings, to join on.
    wiki_id AS wiki_db,
    if(page_namespace_id = 0, page_title, regexp_replace(page_title, '^[^:]*:', '')) AS page_name
FROM $current
