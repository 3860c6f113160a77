-- The log items that only repeat an earlier one of the same second, as when a form is sent twice.
-- A page's id is not compared, since the second item may lack it, and a dump never has it.
--
-- Reads   $log

SELECT log_id
FROM $log AS log
WHERE event_entity IS NOT NULL
QUALIFY row_number() OVER (
    PARTITION BY log_dt, hash(
        log_kind, actor_text, comment, revision_id, namespace, name, new_namespace, new_name,
        left_redirect, merged_since, merged_until, groups_before, groups_after, group_expiries,
        block_id, block_flags, block_expiry
    )
    ORDER BY log_id
) > 1
