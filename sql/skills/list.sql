-- $1 searches names, tags, descriptions and text. $2 to $4 filter, and $5 lists those deleted within $10 days instead.
-- $6 and $7 sort. Any but $5 and $7 may be null.
WITH listed AS (
    SELECT name, description, state, coalesce(version, 0) AS version, project, category, tags, created_at, updated_at,
        deleted_at, idle_since,
        (SELECT version FROM skill_trials WHERE skill_id = skill.id AND verdict IS NULL) AS candidate,
        (SELECT count(DISTINCT conversation_id) FROM skill_uses WHERE skill_id = skill.id) AS use_count,
        (SELECT count(DISTINCT trajectory_id) FROM skill_trajectory_links WHERE skill_id = skill.id) AS conversations
    FROM user_skills skill
    WHERE merged_into IS NULL AND (deleted_at IS NOT NULL) = $5 AND (deleted_at > now() - make_interval(days => $10)) IS NOT FALSE
        AND ($2::text IS NULL OR lower($2) = ANY(tags))
        AND ($3::text IS NULL OR state = $3)
        AND ($4::text IS NULL OR coalesce(nullif(category, ''), 'other') = $4)
        AND ($1::text IS NULL OR strpos(lower(concat_ws(' ', name, description, array_to_string(tags, ' '), (
            SELECT files ->> 'SKILL.md' FROM skill_versions WHERE (skill_id, version) = (skill.id, skill.version)
        ))), lower($1)) > 0)
), ranked AS (
    SELECT *, row_number() OVER (ORDER BY
        CASE WHEN $6::text IS NULL THEN state = 'baby' END,
        CASE coalesce($6, 'conversations') WHEN 'conversations' THEN conversations WHEN 'uses' THEN use_count END DESC,
        CASE $6 WHEN 'created' THEN created_at WHEN 'updated' THEN updated_at END DESC,
        name
    ) AS rank
    FROM listed
)
SELECT * FROM ranked ORDER BY CASE WHEN $7 THEN -rank ELSE rank END LIMIT $8 OFFSET $9
