-- The suite of skill $1. A case from a conversation that version $2 has learned from is no test of it, and is left out.
SELECT jsonb_build_object('produces_documents', produces_documents, 'cases', coalesce((
    SELECT jsonb_agg(body ORDER BY position)
    FROM eval_cases each_case
    WHERE skill_id = $1 AND NOT EXISTS (
        SELECT FROM skill_trajectory_links link
        WHERE link.skill_id = $1 AND link.trajectory_id = each_case.trajectory_id AND drafted_in <= $2
    )
), '[]'))
FROM eval_suites
WHERE skill_id = $1
