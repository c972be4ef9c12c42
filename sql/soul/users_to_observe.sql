-- The users with conversations that have not been looked at for a facet, or whose facets have not had their pass.
SELECT user_id FROM user_evolution_config owner
WHERE observes_by_itself AND (
    EXISTS (
        SELECT FROM evolution_trajectories
        WHERE user_id = owner.user_id AND observed_revision IS DISTINCT FROM revision AND status <> 'error'
    )
    OR EXISTS (SELECT FROM insight_facets WHERE user_id = owner.user_id AND NOT applied)
    OR EXISTS (SELECT FROM soul_states WHERE user_id = owner.user_id AND synthesis -> 'awaits_pass' = 'true')
)
