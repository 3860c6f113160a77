-- A source's pages, with their namespace prefixes spelt as the stored titles spell them.
--
-- $pages, $stored

WITH stored_pages AS (
    SELECT page_id, page_namespace_id, page_title, split_part(page_title, ':', 1) AS prefix
    FROM $stored
    WHERE page_namespace_id != 0
    QUALIFY row_number() OVER (PARTITION BY page_id ORDER BY page_title) = 1
),

stored_prefixes AS (
    SELECT page_namespace_id, prefix, count(*) AS uses FROM stored_pages GROUP BY 1, 2
),

new_prefixes AS (
    SELECT DISTINCT page_namespace_id, split_part(page_title, ':', 1) AS prefix FROM $pages
    WHERE page_namespace_id != 0 AND strpos(page_title, ':') > 0
    EXCEPT
    SELECT page_namespace_id, prefix FROM stored_prefixes
),

respellings AS (
    SELECT new.page_namespace_id, new.prefix, old.prefix AS spelling
    FROM new_prefixes AS new
    JOIN stored_prefixes AS old ON old.page_namespace_id = new.page_namespace_id
    QUALIFY row_number() OVER (PARTITION BY new.prefix ORDER BY uses DESC, old.prefix) = 1
)

SELECT
    pages.* EXCLUDE (page_title, page_redirect_target),
    CASE
        -- A user's own prefix can differ from the commonest, by gender.
        WHEN own.prefix || substr(pages.page_title, strpos(pages.page_title, ':')) = own.page_title
            THEN own.page_title
        ELSE coalesce(
            title.spelling || substr(pages.page_title, length(title.prefix) + 1), pages.page_title
        )
    END AS page_title,
    coalesce(
        target.spelling || substr(page_redirect_target, length(target.prefix) + 1),
        page_redirect_target
    ) AS page_redirect_target
FROM $pages AS pages
LEFT JOIN stored_pages AS own
    ON own.page_id = pages.page_id AND own.page_namespace_id = pages.page_namespace_id
LEFT JOIN respellings AS title
    ON title.page_namespace_id = pages.page_namespace_id
        AND title.prefix = split_part(pages.page_title, ':', 1)
LEFT JOIN respellings AS target
    ON target.prefix || ':' = left(page_redirect_target, strpos(page_redirect_target, ':'))
