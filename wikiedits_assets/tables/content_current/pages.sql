-- The view wmf_content.pages: content_current with the main slot's text as a plain column.

SELECT
    * EXCLUDE (revision_content_slots),
    revision_content_slots['main'].content_model AS content_model,
    revision_content_slots['main'].content_body AS text
FROM $current
