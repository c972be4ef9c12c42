-- Of the jobs that the workers $1 hold and that are not among $2, hands back those in $3, and gives the others.
WITH stray AS (
    SELECT id FROM apalis.jobs WHERE lock_by = ANY($1) AND status IN ('Queued', 'Running') AND id <> ALL($2)
), released AS (
    UPDATE apalis.jobs SET status = 'Pending', lock_by = NULL, lock_at = NULL
    WHERE id = ANY($3) AND id IN (TABLE stray) AND status IN ('Queued', 'Running')
)
SELECT id FROM stray WHERE id <> ALL($3)
