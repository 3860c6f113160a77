-- What each revision's place among those of its page and its editor says of it.
--
-- Reads   $revisions: one row each
-- $names_parents: whether a revision with no parent id is known to have no parent
-- $is_whole: false for a part of a wiki, where any editor might look like a newcomer

WITH in_page_order AS (
    SELECT
        page_id, revision_id, revision_dt, revision_sha1, revision_size,
        coalesce(revision_parent_id, if($names_parents, 0, lag(revision_id) OVER by_page), 0)
            AS parent_id,
        row_number() OVER by_page AS position,
        lag(revision_dt) OVER by_page AS previous_dt
    FROM $revisions AS revisions
    WINDOW by_page AS (PARTITION BY page_id ORDER BY revision_dt NULLS LAST, revision_id)
),

against_parents AS (
    SELECT
        child.*,
        child.revision_size
            - CASE WHEN child.parent_id = 0 THEN 0 ELSE parent.revision_size END AS bytes_diff,
        CASE WHEN child.revision_sha1 IS NOT NULL THEN lag(child.position) OVER (
            PARTITION BY child.page_id, child.revision_sha1 ORDER BY child.position
        ) END AS last_alike,
        child.revision_sha1 IS DISTINCT FROM parent.revision_sha1 AS changes_text
    FROM in_page_order AS child
    LEFT JOIN in_page_order AS parent ON child.parent_id = parent.revision_id
),

-- What lies between two revisions with one hash is undone by the next revert to that hash. So is
-- the second of them, if it changed nothing.
gaps AS (
    SELECT
        page_id, last_alike, if(changes_text, position, position + 1) AS gap_end,
        min(CASE WHEN changes_text THEN position END) OVER (
            PARTITION BY page_id, revision_sha1 ORDER BY position DESC
        ) AS revert_position
    FROM against_parents
    WHERE last_alike IS NOT NULL
),

-- Gaps overlap, so listing their positions would be quadratic. As in a segment tree, each is cut
-- into blocks of 2^level positions that start at a multiple of their size: two a level at most.
levels AS (
    SELECT *, unnest(range(0, floor(log2(gap_end - last_alike))::INT + 1)) AS level
    FROM gaps
    WHERE gap_end > last_alike + 1 AND revert_position IS NOT NULL
),

inner_blocks AS (
    SELECT
        page_id, level, revert_position,
        (last_alike >> level::INT) + 1 AS first_block,
        (gap_end >> level::INT) - 1 AS last_block
    FROM levels
),

-- A block that pairs up with its neighbour is covered by the level above.
blocks AS (
    SELECT page_id, level, block, min(revert_position) AS revert_position
    FROM (
        SELECT page_id, level, first_block AS block, revert_position
        FROM inner_blocks WHERE first_block <= last_block AND first_block % 2 = 1
        UNION ALL
        SELECT page_id, level, last_block, revert_position
        FROM inner_blocks WHERE first_block <= last_block AND last_block % 2 = 0
    ) AS ends
    GROUP BY page_id, level, block
),

reverted AS (
    SELECT revision_id, min(revert_position) AS revert_position
    FROM (
        SELECT revision_id, page_id, level, position >> level::INT AS block
        FROM in_page_order
        JOIN (SELECT DISTINCT page_id, level FROM blocks) AS used USING (page_id)
    ) AS placed
    JOIN blocks USING (page_id, level, block)
    GROUP BY revision_id
),

in_user_order AS (
    SELECT
        revision_id,
        row_number() OVER by_user AS user_position,
        lag(revision_dt) OVER by_user AS user_previous_dt
    FROM $revisions AS revisions
    WHERE $is_whole AND user_id > 0
    WINDOW by_user AS (PARTITION BY user_id ORDER BY revision_dt NULLS LAST, revision_id)
)

SELECT
    edit.revision_id,
    edit.parent_id,
    edit.position,
    edit.previous_dt,
    edit.bytes_diff,
    edit.last_alike IS NOT NULL AND edit.changes_text AS is_revert,
    revert.revision_id AS revert_id,
    revert.revision_dt AS revert_dt,
    user_position,
    user_previous_dt
FROM against_parents AS edit
LEFT JOIN reverted ON edit.revision_id = reverted.revision_id
LEFT JOIN in_page_order AS revert
    ON edit.page_id = revert.page_id AND revert_position = revert.position
LEFT JOIN in_user_order ON edit.revision_id = in_user_order.revision_id
