-- $6 milestones before event $5, newest first: from time $1 until $2, of kind $3 and category $4. Those may be null.
WITH page AS MATERIALIZED (
    SELECT event.id, skill_id, skill.name, coalesce(nullif(category, ''), 'other') AS category, event_type,
        event.description, event.created_at, skill.deleted_at IS NULL AND merged_into IS NULL AS is_listed,
        -- The event of a verdict against a candidate names the version that stays, so the candidate comes from the trial.
        CASE WHEN event_type IN ('rejected', 'discarded') THEN (
            SELECT max(version) FROM skill_trials WHERE skill_id = skill.id AND decided_at = event.created_at
        ) ELSE version_after END AS version
    FROM skill_evolution_events event
    JOIN user_skills skill ON skill.id = event.skill_id
    WHERE (event.created_at >= $1 AND event.created_at < $2 AND event_type = $3) IS NOT FALSE
        AND (coalesce(nullif(category, ''), 'other') = $4) IS NOT FALSE
        AND event.id < coalesce($5, 9223372036854775807)
    ORDER BY event.id DESC
    LIMIT $6
)
SELECT page.id, page.name AS skill, category, event_type, description, page.created_at, is_listed, page.version,
    coalesce(learned.lines, '{}') AS learned, sources.count AS conversation_count, sources.first AS conversations,
    event_type IN ('updated', 'promoted') AND coalesce(sources.weight, 0) >= $7 AS is_major
FROM page
-- The learned lines that this version has, and its parent has not.
CROSS JOIN LATERAL (
    SELECT array_agg(rule.id) AS ids,
        array_agg(rule.text ORDER BY rule.kind = 'trigger', strpos(made.files ->> 'SKILL.md', rule.text)) AS lines
    FROM skill_versions made
    LEFT JOIN skill_versions parent ON (parent.skill_id, parent.version) = (made.skill_id, made.parent)
    JOIN skill_rules rule ON rule.skill_id = made.skill_id AND rule.kind <> 'description'
    WHERE (made.skill_id, made.version) = (page.skill_id, page.version)
        AND event_type IN ('created', 'updated', 'staged', 'promoted', 'rejected', 'discarded', 'merged')
        AND (event_type <> 'merged' OR made.created_at = page.created_at)
        AND strpos(made.files ->> 'SKILL.md', rule.text) > 0
        AND strpos(coalesce(parent.files ->> 'SKILL.md', ''), rule.text) = 0
) learned
-- The conversations that had shown those lines by then.
CROSS JOIN LATERAL (
    SELECT count(*), max(weight) AS weight,
        coalesce(jsonb_agg(to_jsonb(source) ORDER BY place) FILTER (WHERE place <= 3), '[]') AS first
    FROM (
        SELECT conversation_id, (array_agg(intent ORDER BY position))[1] AS intent, min(position) AS message,
            max(weight) AS weight, row_number() OVER (ORDER BY count(*) DESC, conversation_id) AS place
        FROM rule_evidence evidence
        JOIN atoms atom ON atom.id = evidence.atom_id
        JOIN evolution_trajectories trajectory ON trajectory.id = evidence.trajectory_id
        WHERE rule_id = ANY(learned.ids) AND trajectory.created_at <= page.created_at
        GROUP BY conversation_id
    ) source
) sources
ORDER BY page.id DESC
