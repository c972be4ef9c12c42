-- Whether another transaction may still see rows that were deleted before transaction $1.
SELECT EXISTS (
    SELECT FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'
        AND greatest(age(backend_xmin), age(backend_xid)) > age($1::text::xid)
)
