-- The latest $1 facets, newest first. One that was stored through SQL may lack any part.
SELECT memory_id, applied, jsonb_strip_nulls(jsonb_build_object(
    'session_id', session_id, 'timestamp', observed_at, 'user', external_id, 'underlying_goal', underlying_goal,
    'brief_summary', brief_summary, 'session_type', session_type, 'outcome', outcome, 'user_signals', user_signals,
    'agent_performance', agent_performance, 'proposed_adjustments', proposed_adjustments
)) AS facet
FROM user_evolution_config, get_recent_facets(external_id, $1)
