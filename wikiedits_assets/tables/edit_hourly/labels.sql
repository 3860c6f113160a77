-- The dimensions that follow from those of edits.sql, as a list of columns. edit_hourly works them
-- out after grouping, when there are fewer rows.

strftime(hour, '%Y-%m-%d %H:00:00.0') AS ts,
list_contains(user_groups, 'sysop') AS user_is_administrator,
namespace_id % 2 = 1 AS namespace_is_talk,
CASE namespace_id
    WHEN 0 THEN 'Main' WHEN 1 THEN 'Talk'
    WHEN 2 THEN 'User' WHEN 3 THEN 'User talk'
    WHEN 4 THEN 'Project' WHEN 5 THEN 'Project talk'
    WHEN 6 THEN 'File' WHEN 7 THEN 'File talk'
    WHEN 8 THEN 'MediaWiki' WHEN 9 THEN 'MediaWiki talk'
    WHEN 10 THEN 'Template' WHEN 11 THEN 'Template talk'
    WHEN 12 THEN 'Help' WHEN 13 THEN 'Help talk'
    WHEN 14 THEN 'Category' WHEN 15 THEN 'Category talk'
    WHEN 122 THEN 'Property' WHEN 123 THEN 'Property talk'
    ELSE if(namespace_id IS NULL, NULL, 'Other')
END AS namespace_name,
CASE
    WHEN list_contains(revision_tags, 'ios app edit') THEN 'iOS'
    WHEN list_contains(revision_tags, 'android app edit') THEN 'Android'
    WHEN list_contains(revision_tags, 'mobile web edit') THEN 'Mobile web'
    WHEN revision_tags IS NOT NULL THEN 'Other'
END AS platform,
CASE
    WHEN list_contains(revision_tags, 'visualeditor') THEN 'VisualEditor'
    WHEN list_contains(revision_tags, 'visualeditor-wikitext') THEN '2017 wikitext editor'
    WHEN list_contains(revision_tags, 'visualeditor-switched')
        THEN 'Switched from VisualEditor to wikitext editor'
    WHEN revision_tags IS NOT NULL THEN 'Other'
END AS interface
